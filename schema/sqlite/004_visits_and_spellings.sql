-- The visits that each link with a limit has admitted.
CREATE TABLE visit_counts (
    link_id BLOB PRIMARY KEY,
    spent INTEGER NOT NULL,
    receipts BLOB
) WITHOUT ROWID;

-- The chosen keys that have capitals, by their form without.
CREATE TABLE key_spellings (
    domain TEXT NOT NULL,
    caseless TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (domain, caseless, key)
) WITHOUT ROWID;
