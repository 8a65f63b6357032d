ALTER TABLE links ADD IF NOT EXISTS (imported boolean, imported_clicks bigint, listed_at timestamp);

-- The years before 2026 in which a scope has hints. Only imported links are
-- that old. A slash comes before the scope, since a partition key cannot be empty.
CREATE TABLE IF NOT EXISTS link_index_years (
    scope text,
    year int,
    PRIMARY KEY (scope, year)
) WITH CLUSTERING ORDER BY (year DESC) AND speculative_retry = '50ms';
