-- The changes to links that are under way, as JSON, by the minute in which they began. A finished one has an empty body. Rows only expire.
CREATE TABLE IF NOT EXISTS intents (
    minute bigint,
    at timestamp,
    write_id blob,
    body text,
    PRIMARY KEY (minute, at, write_id)
) WITH gc_grace_seconds = 10800 AND speculative_retry = '50ms'
    AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 8};

-- The id of the write that made the version, by which an intent is known to have won. Missing or zero if it is not known.
ALTER TABLE link_history ADD IF NOT EXISTS write_id blob;

DROP TABLE IF EXISTS logged_changes;

-- From here on, the domains and blocks are in site_records alone, and are written by transactions only.
--
-- Redirectors of the release before go on running during an upgrade, so these are left for the next
-- release to drop: the table click_boards, the column changes.summarized, and the domains and blocks in "records".
