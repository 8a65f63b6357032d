package cassandra

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/backoff"
	"billet/internal/store"
)

const (
	// attemptTimeout bounds one try, so that a frozen node leaves time for another.
	attemptTimeout = 2500 * time.Millisecond
	// patience bounds all the tries of a caller that set no deadline.
	patience = 15 * time.Second
)

type kind string

const (
	kindRead        kind = "read"
	kindWrite       kind = "write"
	kindTransaction kind = "transaction"
)

// statement is CQL with its values. Each one here is safe to repeat.
type statement struct {
	cql    string
	values []any
	oneRow bool // it can give no more
}

func cql(text string, values ...any) statement { return statement{cql: text, values: values} }

// retry repeats attempt, with jitter, while it fails in a way that may pass.
// gocql's own retry policies cannot tell a transaction from a read.
func (s *Store) retry(ctx context.Context, k kind, attempt func(context.Context, *session) error) error {
	giveUp := time.Now().Add(patience)
	for failure, refusals := 0, 0; ; failure++ {
		start := time.Now()
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded, s.session.Load())
		cancel()
		s.latency.WithLabelValues(string(k)).Observe(time.Since(start).Seconds())
		if err == nil || errors.Is(err, store.ErrNotFound) {
			return err
		}
		s.failures.WithLabelValues(string(k)).Inc()
		// A missing quorum is reported at once, and will not be back in milliseconds.
		if unavailable(err) {
			refusals++
		}
		if refusals == 3 || permanent(err) || start.After(giveUp) || backoff.Pause(ctx, failure) != nil {
			return fmt.Errorf("cassandra %s: %w", k, plainRefusal(err))
		}
	}
}

func unavailable(err error) bool {
	_, tooFewReplicas := errors.AsType[*gocql.RequestErrUnavailable](err)
	return tooFewReplicas || errors.Is(err, gocql.ErrNoConnections)
}

func permanent(err error) bool {
	e, ok := errors.AsType[gocql.RequestError](err)
	return ok && (e.Code() == gocql.ErrCodeSyntax || e.Code() == gocql.ErrCodeInvalid || e.Code() == gocql.ErrCodeUnauthorized)
}

// read hands scan the result of a query, afresh on each attempt.
func (s *Store) read(ctx context.Context, level gocql.Consistency, st statement, scan func(*gocql.Iter) error) error {
	return s.retry(ctx, kindRead, func(ctx context.Context, session *session) error {
		// Speculative serial reads would be rival rounds of Paxos.
		query := session.Query(st.cql, st.values...).WithContext(ctx).Consistency(level).Idempotent(level != serial).
			SetSpeculativeExecutionPolicy(session.policy.speculation())
		if st.oneRow {
			query.PageSize(0) // paging costs the server 6% of such a read
		}
		iter := query.Iter()
		scanErr := scan(iter)
		if err := iter.Close(); err != nil {
			return err
		}
		return scanErr
	})
}

// readRow scans the one row of a query, or returns store.ErrNotFound.
func (s *Store) readRow(ctx context.Context, level gocql.Consistency, st statement, columns ...any) error {
	st.oneRow = true
	return s.read(ctx, level, st, func(iter *gocql.Iter) error {
		if !iter.Scan(columns...) {
			return store.ErrNotFound
		}
		return nil
	})
}

// readAll returns a value for each row of a quorum read.
func readAll[T any](ctx context.Context, s *Store, st statement, scan func(*gocql.Iter, *T) bool) ([]T, error) {
	var values []T
	err := s.read(ctx, gocql.LocalQuorum, st, func(iter *gocql.Iter) error {
		values = nil
		for {
			var v T
			if !scan(iter, &v) {
				return nil
			}
			values = append(values, v)
		}
	})
	return values, err
}

// serial is the level of a read that first finishes any transaction under way.
const serial = gocql.Consistency(gocql.Serial)

// transact runs a lightweight transaction until its outcome is known. After a
// timeout the repeat may lose to the first try, so false does not mean that the
// write is absent: the caller must look for it in the row.
func (s *Store) transact(ctx context.Context, st statement) (applied bool, err error) {
	err = s.retry(ctx, kindTransaction, func(ctx context.Context, session *session) (err error) {
		applied, err = session.Query(st.cql, st.values...).WithContext(ctx).MapScanCAS(map[string]any{})
		return err
	})
	return applied, err
}

// confirm reads the row that a transaction lost to. That row is decided, yet may
// not have reached the local quorum that redirectors read, and nobody may be told
// of it until it has. The read function reports whether it saw the row.
func confirm(ctx context.Context, read func(gocql.Consistency) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for failure := 0; ; failure++ {
		if seen, err := read(gocql.LocalQuorum); seen || err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if seen, err := read(serial); !seen {
			return err
		}
		if err := backoff.Pause(ctx, failure); err != nil {
			return fmt.Errorf("confirm a transaction: %w", err)
		}
	}
}

// blob16 is an id or a digest as a blob column.
type blob16 [16]byte

func (b *blob16) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	if len(data) != len(b) {
		return fmt.Errorf("an id is stored as %d bytes", len(data))
	}
	*b = blob16(data)
	return nil
}
