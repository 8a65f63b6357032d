-- Who wrote the link's present version, and how, as JSON. Empty if the rest of the row says it.
ALTER TABLE links ADD COLUMN last_change TEXT NOT NULL DEFAULT '';

-- The versions of a link that have been written over, as JSON.
CREATE TABLE link_history (
    link_id BLOB NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (link_id, version)
) STRICT;

-- The changes to tokens, domains, blocks and webhooks, as JSON. Ids rise with time.
CREATE TABLE site_history (
    id BLOB PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;
