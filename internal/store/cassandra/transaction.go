package cassandra

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gocql/gocql"

	"billet/internal/backoff"
	"billet/internal/store"
)

// serial is the consistency level of a read that first finishes any transaction under way.
const serial = gocql.Consistency(gocql.Serial)

// transact runs a lightweight transaction, and repeats it until its outcome is known.
//
// An attempt that timed out may still have been applied, and the repeat then finds
// its condition false. So applied == false does not mean that the write is absent:
// the caller must read the row to see whose write is there.
func (s *Store) transact(ctx context.Context, write statement) (applied bool, err error) {
	err = s.retry(ctx, kindTransaction, func(ctx context.Context, session *session) (err error) {
		applied, err = session.Query(write.cql, write.values...).WithContext(ctx).MapScanCAS(map[string]any{})
		return err
	})
	return applied, err
}

// waitForWinner follows a transaction that was not applied. It calls read until a
// read at LOCAL_QUORUM sees the write that won.
//
// The winner is already decided, but it may not yet have reached the local quorum,
// which is what redirectors read. A caller who was told of it sooner could be handed
// a link that does not redirect yet.
func waitForWinner(ctx context.Context, read func(gocql.Consistency) (sawWinner bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		sawWinner, err := read(gocql.LocalQuorum)
		readFailed := err != nil && !errors.Is(err, store.ErrNotFound)
		if sawWinner || readFailed {
			return err
		}
		// A serial read finishes the winner's transaction. If it succeeds and sees no
		// winner, there is none to wait for: the row is missing, or at an older version.
		sawWinner, err = read(serial)
		if !sawWinner {
			return err
		}
		if err := backoff.Pause(ctx, attempt); err != nil {
			return fmt.Errorf("confirm a transaction: %w", err)
		}
	}
}

// insertIfNotExists returns the CQL of a transaction that adds a row. The server
// does less work for it than for an UPDATE on condition of a null version.
func insertIfNotExists(table, columns string) string {
	morePlaceholders := strings.Repeat(",?", strings.Count(columns, ","))
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) IF NOT EXISTS", table, columns, morePlaceholders)
}

// assignments turns "a, b" into "a = ?, b = ?".
func assignments(columns string) string { return strings.ReplaceAll(columns, ",", " = ?,") + " = ?" }
