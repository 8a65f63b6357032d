package cassandra

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/tracing"
)

const (
	// attemptTimeout bounds one attempt, so that a frozen node leaves time to try another.
	attemptTimeout = 2500 * time.Millisecond
	// retryTimeout ends the retries even if the caller set no deadline.
	retryTimeout = 15 * time.Second
	// maxUnavailable ends them sooner while too few nodes are up. Such an attempt
	// fails at once, and the nodes will not be back within milliseconds.
	maxUnavailable = 3
)

// queryKind labels a query in metrics and errors.
type queryKind string

const (
	kindRead        queryKind = "read"
	kindWrite       queryKind = "write"
	kindTransaction queryKind = "transaction"
)

// statement is CQL with its values. Every statement in this package is safe to repeat.
type statement struct {
	cql     string
	values  []any
	unpaged bool // its result is small enough to come in one piece
}

func cql(text string, values ...any) statement { return statement{cql: text, values: values} }

// retry calls run until it succeeds, pausing for a random time after each failure
// that may be temporary. gocql's own retry policies are not used, because they
// cannot tell a transaction from a read.
func (s *Store) retry(ctx context.Context, kind queryKind, run func(context.Context, *session) error) error {
	giveUpAt := time.Now().Add(retryTimeout)
	timesUnavailable := 0
	for attempt := 0; ; attempt++ {
		start := time.Now()
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := run(attemptCtx, s.session.Load())
		cancel()
		tracing.Observe(ctx, s.latency.WithLabelValues(string(kind)), time.Since(start).Seconds())
		if err == nil || errors.Is(err, store.ErrNotFound) {
			return err
		}
		s.failures.WithLabelValues(string(kind)).Inc()
		if isUnavailable(err) {
			timesUnavailable++
		}

		giveUp := timesUnavailable == maxUnavailable || isPermanent(err) || start.After(giveUpAt)
		if !giveUp {
			giveUp = backoff.Pause(ctx, attempt) != nil // the caller's context ended
		}
		if giveUp {
			return fmt.Errorf("cassandra %s: %w", kind, explainDenied(err))
		}
	}
}

// isUnavailable reports whether too few nodes were up to attempt the query.
func isUnavailable(err error) bool {
	_, tooFewReplicas := errors.AsType[*gocql.RequestErrUnavailable](err)
	return tooFewReplicas || errors.Is(err, gocql.ErrNoConnections)
}

// isPermanent reports whether a retry would only get the same error.
func isPermanent(err error) bool {
	reply, ok := errors.AsType[gocql.RequestError](err)
	if !ok {
		return false
	}
	code := reply.Code()
	return code == gocql.ErrCodeSyntax || code == gocql.ErrCodeInvalid || code == gocql.ErrCodeUnauthorized
}

// read runs a query and passes its result to scan. A retry calls scan again, from the first row.
func (s *Store) read(ctx context.Context, level gocql.Consistency, st statement, scan func(*gocql.Iter) error) error {
	return s.retry(ctx, kindRead, func(ctx context.Context, session *session) error {
		// gocql speculates only on a query marked idempotent. A serial read is not
		// marked, because its copies would compete with each other as rounds of Paxos.
		query := session.Query(st.cql, st.values...).WithContext(ctx).Consistency(level).Idempotent(level != serial).
			SetSpeculativeExecutionPolicy(session.policy.speculation())
		if st.unpaged {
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
	st.unpaged = true
	return s.read(ctx, level, st, func(iter *gocql.Iter) error {
		if !iter.Scan(columns...) {
			return store.ErrNotFound
		}
		return nil
	})
}

// readAll reads at LOCAL_QUORUM, and returns a value for each row. The scan
// function fills in one value, and returns false when there are no more rows.
func readAll[T any](ctx context.Context, s *Store, st statement, scan func(*gocql.Iter, *T) bool) ([]T, error) {
	return readAllAt(ctx, s, gocql.LocalQuorum, st, scan)
}

func readAllAt[T any](ctx context.Context, s *Store, level gocql.Consistency, st statement, scan func(*gocql.Iter, *T) bool) ([]T, error) {
	var values []T
	err := s.read(ctx, level, st, func(iter *gocql.Iter) error {
		values = nil // drops what a failed attempt had read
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

// partitionsPerQuery is how many partitions one query names with IN. Each costs the
// server far less than a query of its own, yet one node should not have to gather too many.
const partitionsPerQuery = 25

// readEach is readAll for several small queries, of which some run at once. The values are in no order.
func readEach[T any](ctx context.Context, s *Store, queries []statement, scan func(*gocql.Iter, *T) bool) ([]T, error) {
	results := make([][]T, len(queries))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelQueries)
	for i, query := range queries {
		query.unpaged = true // with paging, the server reads the partitions one after another
		reads.Go(func() (err error) {
			results[i], err = readAll(ctx, s, query, scan)
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(results...), err
}

// inOrderOf returns the value of each key, which is zero if none was found.
func inOrderOf[K comparable, V any](keys []K, found map[K]V) []V {
	values := make([]V, len(keys))
	for i, key := range keys {
		values[i] = found[key]
	}
	return values
}

// blobsOf turns ids or digests into the values of an IN.
func blobsOf[T link.ID | link.Digest](ids []T) [][]byte {
	blobs := make([][]byte, len(ids))
	for i, id := range ids {
		blob := [16]byte(id)
		blobs[i] = blob[:]
	}
	return blobs
}

// blob16 scans a blob column into a link.ID or a link.Digest.
type blob16 [16]byte

// UnmarshalCQL implements gocql.Unmarshaler.
func (b *blob16) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	if len(data) != len(b) {
		return fmt.Errorf("an id is stored as %d bytes", len(data))
	}
	*b = blob16(data)
	return nil
}
