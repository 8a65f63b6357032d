// npm's client for Bitly, against the Billet that clients_test.go starts.
import assert from 'node:assert/strict';
import https from 'node:https';
import { test } from 'node:test';

import { BitlyClient } from 'bitly';

const { BILLET_SERVER, BILLET_TOKEN, SHORT_URL } = process.env;
const { hostname, port } = new URL(BILLET_SERVER);
assert.equal(hostname, '127.0.0.1');

// The client takes a host but no port, and only root may listen on 443.
https.globalAgent = new https.Agent({ host: hostname, port });
const clientWith = (token) => new BitlyClient(token, { apiUrl: hostname });
const bitly = clientWith(BILLET_TOKEN);

test('shorten, expand and read', async () => {
  const made = await bitly.shorten('https://example.com/autumn');
  assert.equal(made.link, `https://${made.id}`);
  assert.match(made.created_at, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+0000$/);
  assert.deepEqual(await bitly.shorten(made.long_url), made);
  assert.deepEqual(await bitly.getBitlink(made.link), made);
  assert.deepEqual(await bitly.expand(made.id), { created_at: made.created_at, id: made.id, link: made.link, long_url: made.long_url });
});

test('errors', async () => {
  await assert.rejects(clientWith('wrong').shorten('https://example.com/'), { message: 'FORBIDDEN' });
  await assert.rejects(bitly.shorten('javascript:alert(1)'), { message: 'INVALID_ARG_LONG_URL' });
  await assert.rejects(bitly.shorten(SHORT_URL), { message: 'ALREADY_A_BITLY_LINK' });
  await assert.rejects(bitly.expand('missing'), { message: 'NOT_FOUND', resource: 'bitlinks' });
  await assert.rejects(bitly.clicksByMinute(SHORT_URL), { message: 'INVALID_ARG_UNIT' });
});

test('create, update, list and delete', async () => {
  const made = await bitly.bitlyRequest('bitlinks', { long_url: 'https://example.com/winter', title: 'Winter', tags: ['cold'] });
  assert.deepEqual(await bitly.bitlyRequest(`bitlinks/${made.id}`, { archived: true }, 'PATCH'), { ...made, archived: true });

  const { default_group_guid: guid } = await bitly.bitlyRequest('user', {}, 'GET');
  assert.equal((await bitly.bitlyRequest('groups', {}, 'GET')).groups[0].guid, guid);
  const { links } = await bitly.bitlyRequest(`groups/${guid}/bitlinks`, { archived: 'on' }, 'GET');
  assert.deepEqual(links.map(({ id }) => id), [made.id]);

  assert.deepEqual(await bitly.bitlyRequest(`bitlinks/${made.id}`, {}, 'DELETE'), { links_deleted: [{ id: made.id }] });
  await assert.rejects(bitly.getBitlink(made.id), { message: 'NOT_FOUND' });
});

test('clicks', async () => {
  const sum = (counts) => counts.reduce((total, { clicks }) => total + clicks, 0);
  assert.equal(sum((await bitly.clicksByDay(SHORT_URL)).link_clicks), 2);
  assert.equal((await bitly.clicks(SHORT_URL, 'week', 3)).link_clicks.length, 3);
  assert.equal(sum((await bitly.referrers(SHORT_URL)).metrics), 2);
  assert.equal(sum((await bitly.countries(SHORT_URL)).metrics), 2);
  const { id } = await bitly.info(SHORT_URL);
  assert.equal((await bitly.bitlyRequest(`bitlinks/${id}/clicks/summary`, {}, 'GET')).total_clicks, 2);
});
