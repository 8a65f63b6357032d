package cassandra

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/store"
)

// firstYear is the first in which Billet made links. The walk back through a
// term's directory takes every year down to it, and then those that are listed.
const firstYear = 2026

type scopeYear struct {
	scope string
	year  int
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func yearOf(t time.Time) int { return t.UTC().Year() }

// AddToIndex implements store.Store.
func (s *Store) AddToIndex(ctx context.Context, e store.Entry, terms []store.Term) error {
	minute := minuteOf(e.At)
	var rows []partitionRows
	var years []scopeYear
	for _, t := range terms {
		if y := (scopeYear{t.Scope, yearOf(e.At)}); y.year < firstYear && !s.years.has(0, y) && !slices.Contains(years, y) {
			years = append(years, y)
			rows = append(rows, oneRow(cql(`INSERT INTO link_index_years (scope, year) VALUES (?,?)`, "/"+y.scope, y.year), 0))
		}
		rows = append(rows, oneRow(cql(`INSERT INTO link_index (scope, term, minute, at, id, domain, key) VALUES (?,?,?,?,?,?,?)`,
			t.Scope, t.Text, minute, e.At, e.ID[:], e.Domain, e.Key), len(e.Domain)+len(e.Key)))
		if !s.minutes.has(minute, t) {
			rows = append(rows, oneRow(cql(`INSERT INTO link_index_minutes (scope, term, year, minute) VALUES (?,?,?,?)`,
				t.Scope, t.Text, yearOf(e.At), minute), 0))
		}
	}
	if err := s.writeAll(ctx, parallelQueries, rows); err != nil {
		return err
	}
	s.minutes.add(minute, terms...)
	s.years.add(0, years...)
	return nil
}

// IndexEntries implements store.Store.
func (s *Store) IndexEntries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
	var entries []store.Entry
	// A cursor from the far future must not cost a query for each year until then.
	year, below := min(yearOf(before.At), yearOf(time.Now())+1), minuteOf(before.At)+1
	// A busy term fills a page from one minute and a quiet one needs a minute
	// for each entry, so the minutes are read in waves that grow.
	for wave := 1; year > 0 && len(entries) < limit; wave = min(4*wave, parallelQueries) {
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
			if year, err = s.yearBefore(ctx, term.Scope, year); err != nil {
				return nil, err
			}
		}
	}
	return entries[:min(limit, len(entries))], nil
}

// yearBefore is 0 if the scope has nothing earlier.
func (s *Store) yearBefore(ctx context.Context, scope string, year int) (before int, err error) {
	if year > firstYear {
		return year - 1, nil
	}
	err = s.readRow(ctx, gocql.LocalQuorum, cql(`SELECT year FROM link_index_years WHERE scope = ? AND year < ? LIMIT 1`, "/"+scope, year), &before)
	if errors.Is(err, store.ErrNotFound) {
		return 0, nil
	}
	return before, err
}

func (s *Store) entriesIn(ctx context.Context, term store.Term, minute int64, before store.Position, limit int) ([]store.Entry, error) {
	return readAll(ctx, s,
		cql(`SELECT at, id, domain, key FROM link_index WHERE scope = ? AND term = ? AND minute = ? AND (at, id) < (?, ?) LIMIT ?`,
			term.Scope, term.Text, minute, before.At, before.ID[:], limit),
		func(iter *gocql.Iter, e *store.Entry) bool {
			return iter.Scan(&e.At, (*blob16)(&e.ID), &e.Domain, &e.Key)
		})
}
