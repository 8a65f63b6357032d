package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"billet/creator/upgrade"
	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/schema"
	"billet/ticket"
)

// Migrate is the job that creates and upgrades a cluster's schemas.
type Migrate struct {
	Cassandra   cassandra.Config      `embed:""`
	Replication cassandra.Replication `env:"BILLET_REPLICATION" placeholder:"DC=N,..." help:"Replicas in each datacenter of a new keyspace (default: up to 3 in the local one)."`
	MySQL       ticket.MySQLConfig    `embed:""`
	Wait        time.Duration         `env:"BILLET_MIGRATE_WAIT" default:"5m" help:"How long to keep trying while a database does not answer."`
	Log         LogConfig             `embed:""`
}

// Start migrates each database that was named, and says what it is now.
func (c Migrate) Start(ctx context.Context, stdout, stderr io.Writer) error {
	if c.Cassandra.Hosts == "" && len(c.MySQL.DSNs) == 0 {
		return link.Misconfigured("give --cassandra, --mysql or both; SQLite migrates by itself")
	}
	log, giveUp := c.Log.logger(stderr), time.Now().Add(c.Wait)
	// withRetries stops retrying once --wait has passed, but never interrupts a migration.
	withRetries := func(what string, migrate func() error) error {
		return retryUntilUp(ctx, log, what, func() error {
			err := migrate()
			_, misconfigured := errors.AsType[link.SetupError](err)
			if err != nil && !misconfigured && time.Now().After(giveUp) {
				return link.Misconfigured("gave up on %s after %s: %v", what, c.Wait, err)
			}
			return err
		})
	}
	if c.Cassandra.Hosts != "" {
		err := withRetries("Cassandra", func() error {
			replication, err := cassandra.Migrate(ctx, c.Cassandra, c.Replication, func(s *cassandra.Store) error { return upgrade.Run(ctx, s, log) }, log)
			if err == nil {
				fmt.Fprintf(stdout, "Cassandra keyspace %s has the replication %s, at schema version %d\n", c.Cassandra.Keyspace, replication, schema.Cassandra.Version())
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if len(c.MySQL.DSNs) == 0 {
		return nil
	}
	return withRetries("MySQL", func() error {
		report, err := ticket.Migrate(ctx, c.MySQL, log)
		for _, line := range report {
			fmt.Fprintln(stdout, line)
		}
		return err
	})
}
