-- Tables that are read set speculative_retry. By default a table with no read
-- history waits for a replica that has just died, past every deadline.

CREATE TABLE IF NOT EXISTS schema_versions (
    component text,
    version int,
    PRIMARY KEY (component, version)
) WITH speculative_retry = '50ms';

-- Written by transactions only. Expiry is a column: a TTL would free the key.
CREATE TABLE IF NOT EXISTS links (
    domain text,
    key text,
    id blob,
    version bigint,
    stamp blob,
    request blob,
    url text,
    title text,
    tags frozen<list<text>>,
    status int,
    forward_query boolean,
    starts_at timestamp,
    expires_at timestamp,
    custom boolean,
    disabled_by text,
    deleted boolean,
    owner text,
    created_by text,
    created_at timestamp,
    updated_at timestamp,
    PRIMARY KEY ((domain, key))
) WITH speculative_retry = '50ms';

-- Written by transactions only. The rows of Idempotency-Keys have a TTL.
CREATE TABLE IF NOT EXISTS claims (
    name blob PRIMARY KEY,
    version bigint,
    request blob,
    key text,
    link_id blob,
    settled boolean,
    expires_at timestamp
) WITH speculative_retry = '50ms';

-- Hints for lists and search, a partition for each minute of each term.
CREATE TABLE IF NOT EXISTS link_index (
    scope text,
    term text,
    minute bigint,
    at timestamp,
    id blob,
    domain text,
    key text,
    PRIMARY KEY ((scope, term, minute), at, id)
) WITH CLUSTERING ORDER BY (at DESC, id DESC) AND speculative_retry = '50ms';

-- The minutes in which a term has hints.
CREATE TABLE IF NOT EXISTS link_index_minutes (
    scope text,
    term text,
    year int,
    minute bigint,
    PRIMARY KEY ((scope, term, year), minute)
) WITH CLUSTERING ORDER BY (minute DESC) AND speculative_retry = '50ms';

-- Notices of edits. Rows are only ever added and only expire, so their
-- tombstones need last no longer than the three hours that hints do.
CREATE TABLE IF NOT EXISTS changes (
    minute bigint,
    at timestamp,
    id blob,
    subject text,
    name text,
    version bigint,
    PRIMARY KEY (minute, at, id)
) WITH gc_grace_seconds = 10800 AND speculative_retry = '50ms';

-- Tokens, domains, blocks and secrets, as JSON. Written by transactions only.
CREATE TABLE IF NOT EXISTS records (
    kind text,
    shard int,
    name text,
    body text,
    PRIMARY KEY ((kind, shard), name)
) WITH speculative_retry = '50ms';

-- Each writer's running totals for a link and a day, until the day is summed. A
-- write's timestamp is its number of visits, so a late retry cannot undo a newer one.
CREATE TABLE IF NOT EXISTS click_rows (
    day int,
    shard int,
    link_id blob,
    writer bigint,
    clicks bigint,
    bots bigint,
    detail blob,
    PRIMARY KEY ((day, shard), link_id, writer)
) WITH speculative_retry = '50ms';

-- The directory of click_rows. The partition of day 0 lists the open days, and
-- that of each of those its shards in use.
CREATE TABLE IF NOT EXISTS click_directory (
    day int,
    entry int,
    PRIMARY KEY (day, entry)
) WITH speculative_retry = '50ms';

-- A link's clicks by day, by month and in all. A write's timestamp is its "through".
CREATE TABLE IF NOT EXISTS click_sums (
    link_id blob,
    period text,
    start int,
    through int,
    clicks bigint,
    bots bigint,
    detail blob,
    PRIMARY KEY (link_id, period, start)
) WITH speculative_retry = '50ms';

-- Each writer's totals and top links for an owner, or the site, and a day. Rows expire.
CREATE TABLE IF NOT EXISTS click_boards (
    scope text,
    day int,
    writer bigint,
    clicks bigint,
    bots bigint,
    top blob,
    PRIMARY KEY ((scope, day), writer)
) WITH speculative_retry = '50ms';
