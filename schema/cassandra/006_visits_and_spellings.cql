-- The visits that each link with a limit has admitted. Redirectors write it, by transactions only.
CREATE TABLE IF NOT EXISTS visit_counts (
    link_id blob PRIMARY KEY,
    spent bigint,
    receipts blob
) WITH speculative_retry = '15ms' AND compaction = {'class': 'LeveledCompactionStrategy'};

-- The chosen keys that have capitals, by their form without.
CREATE TABLE IF NOT EXISTS key_spellings (
    domain text,
    caseless text,
    key text,
    PRIMARY KEY ((domain, caseless), key)
) WITH speculative_retry = '15ms' AND compaction = {'class': 'LeveledCompactionStrategy'};
