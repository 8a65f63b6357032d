-- The unknown keys that visitors asked one redirector for most, on one day. "visits" is a JSON object.
CREATE TABLE missed_keys (
    day INTEGER NOT NULL,
    writer INTEGER NOT NULL,
    visits TEXT NOT NULL,
    PRIMARY KEY (day, writer)
) STRICT;
