package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator/bulk"
	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/internal/store/sqlite"
	"billet/internal/units"
	"billet/ticket"
)

// Purge is the job that erases the links that expired or were deleted long ago. It works on the store itself.
type Purge struct {
	ExpiredFor units.Span         `required:"" env:"BILLET_EXPIRED_FOR" placeholder:"SPAN" help:"How long a link must have been expired or deleted, such as 30d."`
	DryRun     bool               `help:"Count the links, and erase nothing."`
	Data       DataDir            `embed:""`
	Cassandra  cassandra.Config   `embed:""`
	MySQL      ticket.MySQLConfig `embed:"" hidden:""` // unused, and taken so that serve's store flags can be pasted
	Log        LogConfig          `embed:""`
}

// PurgeSummary counts what a Purge has done so far.
type PurgeSummary = bulk.PurgeSummary

// Start walks every link once. It does not wait for a store that is away: the next run will do.
func (c Purge) Start(ctx context.Context, stderr io.Writer, progress func(PurgeSummary)) (PurgeSummary, error) {
	// An unset variable in a crontab must not erase what expired a moment ago.
	if c.ExpiredFor.IsZero() {
		return PurgeSummary{}, link.Misconfigured("--expired-for must be more than nothing, such as 30d, or 1s for all that has expired")
	}
	s, err := c.open(ctx, stderr)
	if err != nil {
		return PurgeSummary{}, err
	}
	sum, err := bulk.Purge(ctx, s, bulk.PurgeOptions{EndedBefore: c.ExpiredFor.Before(time.Now()), Name: fmt.Sprint(c.ExpiredFor), DryRun: c.DryRun}, progress)
	if file, onSQLite := s.(*sqlite.Store); onSQLite && err == nil && !c.DryRun {
		err = file.Scrub(ctx)
	}
	return sum, errors.Join(err, s.Close())
}

type closingStore interface {
	bulk.PurgeStore
	io.Closer
}

func (c Purge) open(ctx context.Context, stderr io.Writer) (closingStore, error) {
	if c.Cassandra.Hosts != "" {
		return cassandra.Open(ctx, c.Cassandra, c.Log.logger(stderr), prometheus.NewRegistry())
	}
	path := filepath.Join(c.Data.Path, databaseFile)
	if _, err := os.Stat(path); err != nil {
		return nil, link.Misconfigured("there is no store to purge: %v; name it with --data or --cassandra", err)
	}
	return sqlite.OpenAsGuest(ctx, path)
}
