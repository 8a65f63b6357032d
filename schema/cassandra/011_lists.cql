-- The index starts afresh in these tables, which migrate fills from the links. Last of all, it drops link_index and link_index_minutes.

-- The entries of lists, a partition for each minute of each term. A write's timestamp comes from the link's version.
-- The body is the domain and key, a tab, and in some lists a summary: a copy of the fields that queries look at.
-- They share a column, because a read pays for each cell.
CREATE TABLE IF NOT EXISTS list_entries (
    scope text,
    term text,
    minute bigint,
    at timestamp,
    id blob,
    body blob,
    PRIMARY KEY ((scope, term, minute), at, id)
) WITH CLUSTERING ORDER BY (at DESC, id DESC) AND speculative_retry = '50ms';

-- The minutes in which a term has entries. Those of rare terms are kept here, so that they need no partition
-- of their own: the map's key is an entry's time and id, and its value the domain and key.
--
-- A purge can delete more of a year's minutes than a read may skip. One that comes back
-- from a node that missed the delete is harmless, so tombstones last only as long as hints.
CREATE TABLE IF NOT EXISTS list_minutes (
    scope text,
    term text,
    year int,
    minute bigint,
    inline_entries map<blob, text>,
    PRIMARY KEY ((scope, term, year), minute)
) WITH CLUSTERING ORDER BY (minute DESC) AND speculative_retry = '50ms' AND gc_grace_seconds = 10800;

-- The links that have visits, by the ten minutes in which their ids were made. "through", "clicks" and "bots" copy
-- the link's all-time sum, and last_day is the latest that has rows. Each write's timestamp is its day.
CREATE TABLE IF NOT EXISTS visited_links (
    period bigint,
    link_id blob,
    last_day int,
    through int,
    clicks bigint,
    bots bigint,
    PRIMARY KEY (period, link_id)
) WITH speculative_retry = '50ms' AND compaction = {'class': 'LeveledCompactionStrategy'};
