-- One row: whether this server counts odd (1) or even (2), and its schema version.
CREATE TABLE IF NOT EXISTS ticket_server (
    id TINYINT NOT NULL PRIMARY KEY,
    ticket_offset TINYINT NOT NULL,
    schema_version INT NOT NULL
) ENGINE = InnoDB;

-- Only the counter matters. Rows are pruned, all but the top one, from which
-- older servers rebuild the counter when they start.
CREATE TABLE IF NOT EXISTS tickets (
    id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY
) ENGINE = InnoDB;
