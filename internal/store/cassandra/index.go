package cassandra

import (
	"context"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/store"
)

// firstYear is where the walk back through a term's directory ends.
const firstYear = 2026

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func yearOf(t time.Time) int { return max(firstYear, t.UTC().Year()) }

// Index implements store.Store.
func (s *Store) Index(ctx context.Context, e store.Entry, terms []store.Term) error {
	minute := minuteOf(e.At)
	var rows []partitionRows
	for _, t := range terms {
		rows = append(rows, oneRow(cql(`INSERT INTO link_index (scope, term, minute, at, id, domain, key) VALUES (?,?,?,?,?,?,?)`,
			t.Scope, t.Text, minute, e.At, e.ID[:], e.Domain, e.Key), len(e.Domain)+len(e.Key)))
		if !s.minutes.has(minute, t) {
			rows = append(rows, oneRow(cql(`INSERT INTO link_index_minutes (scope, term, year, minute) VALUES (?,?,?,?)`,
				t.Scope, t.Text, yearOf(e.At), minute), 0))
		}
	}
	if err := s.writeAll(ctx, rows); err != nil {
		return err
	}
	s.minutes.add(minute, terms...)
	return nil
}

// Entries implements store.Store.
func (s *Store) Entries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
	var entries []store.Entry
	// A cursor from the far future must not cost a query for each year until then.
	year, below := min(yearOf(before.At), yearOf(time.Now())+1), minuteOf(before.At)+1
	// A busy term fills a page from one minute and a quiet one needs a minute
	// for each entry, so the minutes are read in waves that grow.
	for wave := 1; year >= firstYear && len(entries) < limit; wave = min(4*wave, parallelQueries) {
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
