-- The secret with which redirectors tell a day's visitors apart. Written by transactions only. Rows expire.
CREATE TABLE IF NOT EXISTS visitor_keys (
    day int PRIMARY KEY,
    key blob
) WITH gc_grace_seconds = 10800 AND speculative_retry = '50ms';

-- The log of events, for an owner or the whole site. Each second has a partition of its own,
-- so a busy log moves round the ring. "at" is in microseconds. Rows only expire.
CREATE TABLE IF NOT EXISTS events (
    scope text,
    second bigint,
    at bigint,
    writer bigint,
    body blob,
    PRIMARY KEY ((scope, second), at, writer)
) WITH gc_grace_seconds = 10800 AND speculative_retry = '50ms'
    AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 8};

-- The seconds in which a scope has events.
CREATE TABLE IF NOT EXISTS event_seconds (
    scope text,
    day int,
    second bigint,
    PRIMARY KEY ((scope, day), second)
) WITH gc_grace_seconds = 10800 AND speculative_retry = '50ms'
    AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 8};

-- The changes whose events are safely in the log, by the minute of the change.
CREATE TABLE IF NOT EXISTS logged_changes (
    minute bigint,
    id blob,
    PRIMARY KEY (minute, id)
) WITH gc_grace_seconds = 10800 AND speculative_retry = '15ms'
    AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 8};
