package ticket

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"billet/schema"
)

// Migrate creates or upgrades the schema on each server, and records whether it
// counts odd or even. It is safe to repeat. It returns a line on each server.
func Migrate(ctx context.Context, cfg MySQLConfig, log *slog.Logger) (report []string, err error) {
	counters, err := openCounters(cfg, log)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closeCounters(counters)) }()
	// Checking all first keeps flags in the wrong order from marking a new server.
	for _, c := range counters {
		if _, err := c.version(ctx); err != nil {
			return nil, err
		}
	}
	for _, c := range counters {
		if err := c.migrate(ctx); err != nil {
			return nil, c.explain(err)
		}
		report = append(report, fmt.Sprintf("%s counts %s tickets, at schema version %d", c, parity(c.offset), schema.MySQL.Version()))
	}
	return report, nil
}

func (c *counter) migrate(ctx context.Context) error {
	if errorNumber(c.db.PingContext(ctx)) == errNoDatabase {
		if err := c.createDatabase(ctx); err != nil {
			return err
		}
	}
	version, err := c.version(ctx)
	if err != nil {
		return err
	}
	for _, m := range schema.MySQL.After(version) {
		record := fmt.Sprintf(`INSERT INTO ticket_server (id, ticket_offset, schema_version) VALUES (1, %d, %d)
			ON DUPLICATE KEY UPDATE schema_version = %[2]d`, c.offset, m.Version)
		for _, statement := range append(m.Statements, record) {
			if _, err := c.db.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("%s: migration %d: %w", c, m.Version, err)
			}
		}
	}
	return nil
}

func (c *counter) createDatabase(ctx context.Context) error {
	server := c.cfg.Clone()
	server.DBName = ""
	db, err := openDB(server)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS `"+strings.ReplaceAll(c.cfg.DBName, "`", "``")+"`")
	return errors.Join(err, db.Close())
}
