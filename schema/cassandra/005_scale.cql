-- A copy of the domains and blocks in "records", for redirectors, which must not read
-- the tokens and secrets there. An empty body marks a record that was removed.
CREATE TABLE IF NOT EXISTS site_records (
    kind text,
    shard int,
    name text,
    body text,
    PRIMARY KEY ((kind, shard), name)
) WITH speculative_retry = '50ms' AND compaction = {'class': 'LeveledCompactionStrategy'};

-- Entries of rare terms, kept in the directory so that they need no partition in link_index.
-- The key is an entry's time and id, and the value its domain and key.
ALTER TABLE link_index_minutes ADD IF NOT EXISTS inline_entries map<blob, text>;

-- These are read far more often than written, and their rows are overwritten. Leveled
-- compaction keeps a read to about one file, and soon drops what a purge has erased.
ALTER TABLE links WITH compaction = {'class': 'LeveledCompactionStrategy'};
ALTER TABLE claims WITH compaction = {'class': 'LeveledCompactionStrategy'};
ALTER TABLE records WITH compaction = {'class': 'LeveledCompactionStrategy'};
ALTER TABLE click_sums WITH compaction = {'class': 'LeveledCompactionStrategy'};

-- A create reads these several times, and would wait this long each time for one slow replica.
ALTER TABLE links WITH speculative_retry = '15ms';
ALTER TABLE claims WITH speculative_retry = '15ms';

-- Notices only expire, so a whole file can be dropped at once.
ALTER TABLE changes WITH compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'MINUTES', 'compaction_window_size': 20};

-- The other tables are mostly written, and keep size-tiered compaction, which rewrites the
-- least. Time windows would not suit those of clicks, whose timestamps are not times.

-- A purge can delete more of a year's minutes than a read may skip. One that comes back
-- from a node that missed the delete is harmless, so tombstones last only as long as hints.
ALTER TABLE link_index_minutes WITH gc_grace_seconds = 10800;
