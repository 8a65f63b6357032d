-- Times are Unix milliseconds, and 0 is none.

CREATE TABLE links (
    domain TEXT NOT NULL,
    key TEXT NOT NULL,
    id BLOB NOT NULL,
    version INTEGER NOT NULL,
    stamp BLOB NOT NULL,
    request BLOB NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    tags TEXT NOT NULL, -- JSON
    status INTEGER NOT NULL,
    forward_query INTEGER NOT NULL,
    starts_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    custom INTEGER NOT NULL,
    disabled_by TEXT NOT NULL,
    deleted INTEGER NOT NULL,
    owner TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (domain, key)
) STRICT;

CREATE TABLE claims (
    name BLOB PRIMARY KEY,
    version INTEGER NOT NULL,
    request BLOB NOT NULL,
    key TEXT NOT NULL,
    link_id BLOB NOT NULL,
    settled INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX claims_by_expiry ON claims (expires_at) WHERE expires_at > 0;

CREATE TABLE link_index (
    scope TEXT NOT NULL,
    term TEXT NOT NULL,
    at INTEGER NOT NULL,
    id BLOB NOT NULL,
    domain TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (scope, term, at, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE changes (
    at INTEGER NOT NULL,
    id BLOB NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (at, id)
) STRICT, WITHOUT ROWID;

-- Tokens, domains, blocks and secrets.
CREATE TABLE records (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL, -- JSON
    PRIMARY KEY (kind, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE tickets (last INTEGER NOT NULL) STRICT;

INSERT INTO tickets VALUES (0);

-- Each writer's running totals for a link and a day, until the day is summed.
CREATE TABLE click_rows (
    day INTEGER NOT NULL,
    link_id BLOB NOT NULL,
    writer INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    bots INTEGER NOT NULL,
    detail BLOB,
    PRIMARY KEY (day, link_id, writer)
) STRICT, WITHOUT ROWID;

CREATE TABLE click_sums (
    link_id BLOB NOT NULL,
    period TEXT NOT NULL,
    start INTEGER NOT NULL,
    through INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    bots INTEGER NOT NULL,
    detail BLOB,
    PRIMARY KEY (link_id, period, start)
) STRICT;

CREATE TABLE click_boards (
    day INTEGER NOT NULL,
    scope TEXT NOT NULL,
    writer INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    bots INTEGER NOT NULL,
    top BLOB,
    PRIMARY KEY (day, scope, writer)
) STRICT;
