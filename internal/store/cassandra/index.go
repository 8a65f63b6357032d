package cassandra

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/store"
)

const (
	// Past 10 partitions or 5 KiB in a batch, the server logs a warning.
	maxBatchRows  = 10
	maxBatchBytes = 4 << 10

	// firstYear is where the walk back through a term's directory ends.
	firstYear = 2026
	// parallelReads bounds the queries that one call has in flight.
	parallelReads = 16
)

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func yearOf(t time.Time) int { return max(firstYear, t.UTC().Year()) }

// Index implements store.Store.
func (s *Store) Index(ctx context.Context, e store.Entry, terms []store.Term) error {
	minute := minuteOf(e.At)
	var rows []statement
	rowBytes := 0
	for _, t := range terms {
		rowBytes = max(rowBytes, 64+len(t.Scope)+len(t.Text)+len(e.Domain)+len(e.Key))
		rows = append(rows, cql(`INSERT INTO link_index (scope, term, minute, at, id, domain, key) VALUES (?,?,?,?,?,?,?)`,
			t.Scope, t.Text, minute, e.At, e.ID[:], e.Domain, e.Key))
		if !s.minutes.has(minute, t) {
			rows = append(rows, cql(`INSERT INTO link_index_minutes (scope, term, year, minute) VALUES (?,?,?,?)`,
				t.Scope, t.Text, yearOf(e.At), minute))
		}
	}
	var group errgroup.Group
	for batch := range slices.Chunk(rows, min(maxBatchRows, max(1, maxBatchBytes/max(1, rowBytes)))) {
		group.Go(func() error { return s.writeBatch(ctx, batch) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.minutes.add(minute, terms)
	return nil
}

func (s *Store) writeBatch(ctx context.Context, rows []statement) error {
	return s.retry(ctx, kindWrite, func(ctx context.Context, session *session) error {
		batch := session.NewBatch(gocql.UnloggedBatch).WithContext(ctx)
		for _, row := range rows {
			batch.Query(row.cql, row.values...)
		}
		return session.ExecuteBatch(batch)
	})
}

// Entries implements store.Store.
func (s *Store) Entries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
	var entries []store.Entry
	// A cursor from the far future must not cost a query for each year until then.
	year, below := min(yearOf(before.At), yearOf(time.Now())+1), minuteOf(before.At)+1
	// A busy term fills a page from one minute and a quiet one needs a minute
	// for each entry, so the minutes are read in waves that grow.
	for wave := 1; year >= firstYear && len(entries) < limit; wave = min(4*wave, parallelReads) {
		minutes, err := readAll(ctx, s,
			cql(`SELECT minute FROM link_index_minutes WHERE scope = ? AND term = ? AND year = ? AND minute < ? LIMIT ?`,
				term.Scope, term.Text, year, below, wave),
			func(iter *gocql.Iter, minute *int64) bool { return iter.Scan(minute) })
		if err != nil {
			return nil, err
		}
		found := make([][]store.Entry, len(minutes))
		var group errgroup.Group
		for i, minute := range minutes {
			below = minute
			group.Go(func() (err error) {
				found[i], err = s.entriesIn(ctx, term, minute, before, limit-len(entries))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		entries = append(entries, slices.Concat(found...)...)
		if len(minutes) < wave {
			year--
		}
	}
	return entries[:min(limit, len(entries))], nil
}

func (s *Store) entriesIn(ctx context.Context, term store.Term, minute int64, before store.Position, limit int) ([]store.Entry, error) {
	return readAll(ctx, s,
		cql(`SELECT at, id, domain, key FROM link_index WHERE scope = ? AND term = ? AND minute = ? AND (at, id) < (?, ?) LIMIT ?`,
			term.Scope, term.Text, minute, before.At, before.ID[:], limit),
		func(iter *gocql.Iter, e *store.Entry) bool {
			return iter.Scan(&e.At, (*blob16)(&e.ID), &e.Domain, &e.Key)
		})
}

// knownMinutes remembers which terms this process has entered in the directory
// for the latest minute, so that a busy term is entered once and not each time.
type knownMinutes struct {
	mu     sync.Mutex
	minute int64
	terms  map[store.Term]bool
}

func (k *knownMinutes) has(minute int64, term store.Term) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return minute == k.minute && k.terms[term]
}

func (k *knownMinutes) add(minute int64, terms []store.Term) {
	const maxTerms = 10_000
	k.mu.Lock()
	defer k.mu.Unlock()
	if minute < k.minute {
		return
	}
	if minute > k.minute || len(k.terms) > maxTerms {
		k.minute, k.terms = minute, map[store.Term]bool{}
	}
	for _, term := range terms {
		k.terms[term] = true
	}
}
