package ticket

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"billet/schema"
)

// Migrate creates or upgrades the schema on each server, and records whether it
// counts odd or even. It is safe to repeat. It returns one line of text about
// each server.
func Migrate(ctx context.Context, cfg MySQLConfig, log *slog.Logger) (report []string, err error) {
	counters, err := openCounters(cfg, log)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closeCounters(counters)) }()
	// Every server is checked before any is changed. Otherwise, with the flags in the
	// wrong order, a new server would be recorded with the same offset as the old one.
	for _, c := range counters {
		if err := c.checkBeforeMigrating(ctx); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	for _, c := range counters {
		if err := c.migrate(ctx); err != nil {
			return nil, c.explain(err)
		}
		report = append(report, fmt.Sprintf("%s counts %s tickets, at schema version %d", c, parity(c.offset), schema.MySQL.Version()))
	}
	return report, nil
}

// migrationTimeout is far more than making two small tables takes.
const migrationTimeout = time.Minute

// checkBeforeMigrating has a deadline, because a server, or a proxy before it, may accept a connection and then say nothing.
func (c *counter) checkBeforeMigrating(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*mysqlTimeout)
	defer cancel()
	_, err := c.schemaVersion(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s does not answer: %w", c, err)
	}
	return err
}

func (c *counter) migrate(ctx context.Context) error {
	if errorNumber(c.db.PingContext(ctx)) == errNoDatabase {
		if err := c.createDatabase(ctx); err != nil {
			return err
		}
	}
	version, err := c.schemaVersion(ctx)
	if err != nil {
		return err
	}
	for _, migration := range schema.MySQL.After(version) {
		recordVersion := fmt.Sprintf(`INSERT INTO ticket_server (id, ticket_offset, schema_version) VALUES (1, %d, %d)
			ON DUPLICATE KEY UPDATE schema_version = %[2]d`, c.offset, migration.Version)
		for _, statement := range append(migration.Statements, recordVersion) {
			if _, err := c.db.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("%s: migration %d: %w", c, migration.Version, err)
			}
		}
	}
	return nil
}

func (c *counter) createDatabase(ctx context.Context) error {
	withoutDatabase := c.cfg.Clone()
	withoutDatabase.DBName = ""
	db, err := openDB(withoutDatabase)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS `"+strings.ReplaceAll(c.cfg.DBName, "`", "``")+"`")
	return errors.Join(err, db.Close())
}
