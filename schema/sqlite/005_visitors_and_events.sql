-- The secret with which a day's visitors are told apart. It is deleted after its day.
CREATE TABLE visitor_keys (
    day INTEGER PRIMARY KEY,
    key BLOB NOT NULL
) STRICT;

-- The log of events. "at" is in Unix microseconds, and rises with each row.
CREATE TABLE events (
    at INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    body BLOB NOT NULL
) STRICT;

CREATE INDEX events_by_owner ON events (owner, at);
