// Shlink's own JavaScript client, against the Billet that clients_test.go starts.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ShlinkApiClient } from '@shlinkio/shlink-js-sdk';
import { ErrorType } from '@shlinkio/shlink-js-sdk/api-contract';
import { FetchHttpClient } from '@shlinkio/shlink-js-sdk/fetch';

const { BILLET_SERVER: baseUrl, BILLET_TOKEN: apiKey, BILLET_ADMIN_TOKEN: adminKey, SHORT_URL } = process.env;
assert.equal(new URL(baseUrl).hostname, '127.0.0.1');

const clientWith = (apiKey) => new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey });
const shlink = clientWith(apiKey);
const codesOf = ({ data }) => data.map(({ shortCode }) => shortCode);

test('health and a wrong key', async () => {
  assert.equal((await shlink.health()).status, 'pass');
  await assert.rejects(clientWith('wrong').listShortUrls(), { status: 401, type: ErrorType.INVALID_API_KEY });
  await assert.rejects(shlink.mercureInfo(), { type: ErrorType.MERCURE_NOT_CONFIGURED });
});

test('a short URL from its making to its end', async () => {
  const longUrl = 'https://example.com/spring';
  const made = await shlink.createShortUrl({ longUrl, customSlug: 'spring', title: 'Spring', validUntil: '2090-01-01T01:00:00+01:00', maxVisits: 5 });
  assert.deepEqual(made.meta, { validSince: null, validUntil: '2090-01-01T00:00:00+00:00', maxVisits: 5 });
  assert.equal(made.domain, null);
  assert.deepEqual(await shlink.getShortUrl(made), made);
  await assert.rejects(shlink.createShortUrl({ longUrl, customSlug: 'spring' }), { status: 400, type: ErrorType.INVALID_SLUG });
  await assert.rejects(shlink.createShortUrl({ longUrl: 'javascript:alert(1)' }), { type: ErrorType.INVALID_ARGUMENT, invalidElements: ['longUrl'] });

  const edited = await shlink.updateShortUrl(made, { title: null, maxVisits: null, forwardQuery: false });
  assert.deepEqual(edited, { ...made, title: null, forwardQuery: false, meta: { ...made.meta, maxVisits: null } });
  await shlink.deleteShortUrl(made);
  await assert.rejects(shlink.getShortUrl(made), { status: 404, type: ErrorType.INVALID_SHORTCODE });
});

test('findIfExists', async () => {
  const longUrl = 'https://example.com/twice';
  const [first, second] = [await shlink.createShortUrl({ longUrl }), await shlink.createShortUrl({ longUrl })];
  assert.notEqual(first.shortCode, second.shortCode);
  assert.equal((await shlink.createShortUrl({ longUrl, findIfExists: true })).shortCode, second.shortCode);
});

test('lists', async () => {
  for (const [customSlug, tag] of [['b', 'red'], ['c', 'green'], ['a', 'blue']]) {
    await shlink.createShortUrl({ longUrl: `https://example.com/paint/${customSlug}`, customSlug, tags: [tag] });
  }
  const last = await shlink.listShortUrls({ searchTerm: 'paint', itemsPerPage: 2, page: '2' });
  assert.deepEqual(codesOf(last), ['b']);
  assert.deepEqual(last.pagination, { currentPage: 2, pagesCount: 2, itemsPerPage: 2, itemsInCurrentPage: 1, totalItems: 3 });
  assert.deepEqual(codesOf(await shlink.listShortUrls({ tags: ['red', 'blue'], orderBy: { field: 'shortCode', dir: 'DESC' } })), ['b', 'a']);
});

test('tags', async () => {
  await shlink.editTag({ oldName: 'red', newName: 'pink' });
  await assert.rejects(shlink.editTag({ oldName: 'red', newName: 'rose' }), { status: 404, type: ErrorType.TAG_NOT_FOUND });
  await assert.rejects(shlink.editTag({ oldName: 'pink', newName: 'blue' }), { status: 409, type: ErrorType.TAG_CONFLICT });
  await shlink.deleteTags(['green', 'blue']);
  assert.deepEqual((await shlink.listTags()).data, ['pink', 'visited']);
  assert.deepEqual((await shlink.tagsStats()).data[1], { tag: 'visited', shortUrlsCount: 1, visitsSummary: { total: 3, nonBots: 2, bots: 1 } });
});

test('redirect rules', async () => {
  const made = await shlink.createShortUrl({ longUrl: 'https://example.com/app' });
  const rule = {
    longUrl: 'https://example.com/de',
    conditions: [{ type: 'language', matchKey: null, matchValue: 'de' }, { type: 'query-param', matchKey: 'from', matchValue: 'mail' }],
  };
  await shlink.setShortUrlRedirectRules(made, { redirectRules: [rule] });
  assert.deepEqual(await shlink.getShortUrlRedirectRules(made), { defaultLongUrl: made.longUrl, redirectRules: [{ ...rule, priority: 1 }] });
  const visit = await fetch(`${made.shortUrl}?from=mail`, { method: 'HEAD', redirect: 'manual', headers: { 'Accept-Language': 'de' } });
  assert.equal(visit.headers.get('Location'), 'https://example.com/de?from=mail');
});

test('domains', async () => {
  const change = { domain: '127.0.0.1', baseUrlRedirect: 'https://example.com/' };
  await assert.rejects(shlink.editDomainRedirects(change), { status: 403 });
  const redirects = await clientWith(adminKey).editDomainRedirects(change);
  assert.equal(redirects.baseUrlRedirect, change.baseUrlRedirect);
  assert.deepEqual((await shlink.listDomains()).data, [{ domain: '127.0.0.1', isDefault: true, redirects }]);
});

test('visits', async () => {
  const visited = { shortCode: new URL(SHORT_URL).pathname.slice(1) };
  assert.deepEqual((await shlink.getShortUrl(visited)).visitsSummary, { total: 3, nonBots: 2, bots: 1 });
  assert.equal((await shlink.getVisitsOverview()).nonOrphanVisits.nonBots, 2);
  await assert.rejects(shlink.getShortUrlVisits(visited), { status: 501 });
});
