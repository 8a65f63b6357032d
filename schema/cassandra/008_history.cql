-- Who wrote the link's present version, and how, as JSON.
ALTER TABLE links ADD IF NOT EXISTS last_change text;

-- The versions of a link that have been written over, as JSON. A partition has 1,000 versions.
CREATE TABLE IF NOT EXISTS link_history (
    link_id blob,
    thousand bigint,
    version bigint,
    body text,
    PRIMARY KEY ((link_id, thousand), version)
) WITH CLUSTERING ORDER BY (version DESC) AND speculative_retry = '50ms' AND compaction = {'class': 'LeveledCompactionStrategy'};

-- The changes to tokens, domains, blocks and webhooks, as JSON. Ids rise with time.
CREATE TABLE IF NOT EXISTS site_history (
    hour bigint,
    id blob,
    body text,
    PRIMARY KEY (hour, id)
) WITH CLUSTERING ORDER BY (id DESC) AND speculative_retry = '50ms';

-- The hours that have such changes. It is one partition, which a century fills to 30 MB.
CREATE TABLE IF NOT EXISTS site_history_hours (
    shard int,
    hour bigint,
    PRIMARY KEY (shard, hour)
) WITH CLUSTERING ORDER BY (hour DESC) AND speculative_retry = '50ms';
