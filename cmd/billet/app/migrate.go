package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator/bulk"
	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/schema"
	"billet/ticket"
)

// Migrate is the job that creates and upgrades a cluster's schemas.
type Migrate struct {
	Cassandra     cassandra.Config      `embed:""`
	Replication   cassandra.Replication `env:"BILLET_REPLICATION" placeholder:"DC=N,..." help:"Replicas in each datacenter of a new keyspace (default: up to 3 in the local one)."`
	MySQL         ticket.MySQLConfig    `embed:""`
	Wait          time.Duration         `env:"BILLET_MIGRATE_WAIT" default:"5m" help:"How long to keep trying while a database does not answer."`
	FinishUpgrade bool                  `help:"Say that no creator of the first release will run again. Their last keys then answer in any case, and newer creators, once restarted, write a cheaper index."`
	Log           LogConfig             `embed:""`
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
			replication, err := cassandra.Migrate(ctx, c.Cassandra, c.Replication, log)
			if err == nil && c.FinishUpgrade {
				err = cassandra.FinishUpgrade(ctx, c.Cassandra, log)
			}
			if err == nil {
				fmt.Fprintf(stdout, "Cassandra keyspace %s has the replication %s, at schema version %d\n", c.Cassandra.Keyspace, replication, schema.Cassandra.Version())
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if len(c.MySQL.DSNs) > 0 {
		err := withRetries("MySQL", func() error {
			report, err := ticket.Migrate(ctx, c.MySQL, log)
			for _, line := range report {
				fmt.Fprintln(stdout, line)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if c.Cassandra.Hosts == "" {
		return nil
	}
	// This comes last, because it can take long, and new processes may start meanwhile.
	return withRetries("Cassandra", func() error { return c.recordSpellings(ctx, log) })
}

// recordSpellings does its work a second time at the end of an upgrade, for the links that older creators made during it.
func (c Migrate) recordSpellings(ctx context.Context, log *slog.Logger) error {
	s, err := cassandra.Open(ctx, c.Cassandra, log, prometheus.NewRegistry())
	if err != nil {
		return err
	}
	return errors.Join(bulk.RecordSpellings(ctx, s, c.FinishUpgrade, log), s.Close())
}
