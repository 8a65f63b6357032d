-- The unknown keys that visitors asked one redirector for most, on one day. It overwrites its own row, and rows expire.
CREATE TABLE IF NOT EXISTS missed_keys (
    day int,
    writer bigint,
    visits frozen<map<text, bigint>>,
    PRIMARY KEY (day, writer)
) WITH gc_grace_seconds = 10800 AND speculative_retry = '50ms';
