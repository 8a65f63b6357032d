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

// The index has three tables:
//
//   - link_index holds the entries, in a partition for each term and minute.
//   - link_index_minutes lists the minutes in which a term has entries, in a
//     partition for each year. It also holds some entries itself (inline.go).
//   - link_index_years lists the years before firstYear in which a scope has entries.

// firstYear is the first year in which Billet made links, so only imported links
// are older. A reader tries every year back to firstYear, and then only the listed ones.
const firstYear = 2026

// minutesPerQuery is how many partitions of link_index one query names. An owner
// who makes a few links a day has a partition for each, and a search reads thousands.
const minutesPerQuery = 100

// scopeYear is a row of link_index_years.
type scopeYear struct {
	scope string
	year  int
}

// yearsPartition is a scope's key in link_index_years. The site's scope is empty,
// which a partition key cannot be.
func yearsPartition(scope string) string { return "/" + scope }

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func yearOf(t time.Time) int { return t.UTC().Year() }

// IndexEntries implements store.Index. It goes back through the minutes in which
// the term has entries, until it has enough.
func (s *Store) IndexEntries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
	// A cursor from the far future must not cost a query for each year until then.
	year := min(yearOf(before.At), yearOf(time.Now())+1)
	beforeMinute := minuteOf(before.At) + 1
	// A busy term fills a page from one minute, and a quiet one needs a minute for
	// each entry. So the first round reads one minute, and later rounds go by what was found.
	minutesPerRound, minutesRead := 1, 0

	var entries []store.Entry
	for year > 0 && len(entries) < limit {
		minutes, err := s.minutesInUse(ctx, term, year, beforeMinute, minutesPerRound)
		if err != nil {
			return nil, err
		}
		found, err := s.entriesInMinutes(ctx, term, minutes, before, limit-len(entries))
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)

		if len(minutes) > 0 {
			beforeMinute = minutes[len(minutes)-1].minute
		}
		yearIsFinished := len(minutes) < minutesPerRound
		if yearIsFinished {
			year, err = s.previousYear(ctx, term.Scope, year)
			if err != nil {
				return nil, err
			}
		}
		minutesRead += len(minutes)
		likelyNeeded := (limit-len(entries))*(minutesRead+1)/(len(entries)+1) + 1
		minutesPerRound = min(likelyNeeded, 16*(minutesRead+1), parallelQueries*minutesPerQuery)
	}
	return entries[:min(limit, len(entries))], nil
}

// minutesInUse returns minutes of one year in which a term has entries, newest first.
func (s *Store) minutesInUse(ctx context.Context, term store.Term, year int, beforeMinute int64, limit int) ([]listedMinute, error) {
	return readAll(ctx, s,
		cql(`SELECT minute, inline_entries FROM link_index_minutes WHERE scope = ? AND term = ? AND year = ? AND minute < ? LIMIT ?`,
			term.Scope, term.Text, year, beforeMinute, limit),
		func(iter *gocql.Iter, m *listedMinute) bool { return iter.Scan(&m.minute, &m.inline) })
}

// previousYear returns the next older year in which a scope may have entries, or 0 if there is none.
func (s *Store) previousYear(ctx context.Context, scope string, year int) (int, error) {
	if year > firstYear {
		return year - 1, nil
	}
	var previous int
	query := cql(`SELECT year FROM link_index_years WHERE scope = ? AND year < ? LIMIT 1`, yearsPartition(scope), year)
	err := s.readRow(ctx, gocql.LocalQuorum, query, &previous)
	if errors.Is(err, store.ErrNotFound) {
		return 0, nil
	}
	return previous, err
}

// entriesInMinutes takes minutes newest first. It returns their newest entries, in
// order: all of them, or at least limit.
func (s *Store) entriesInMinutes(ctx context.Context, term store.Term, listed []listedMinute, before store.Position, limit int) ([]store.Entry, error) {
	var minutes []int64
	var inline []store.Entry
	hasInline := map[int64]bool{}
	for _, m := range listed {
		minutes, inline = append(minutes, m.minute), append(inline, m.entriesBefore(before)...)
		hasInline[m.minute] = len(m.inline) > 0
	}
	groups := slices.Collect(slices.Chunk(minutes, minutesPerQuery))
	byGroup := make([][]store.Entry, len(groups))
	var reads errgroup.Group
	for i, group := range groups {
		reads.Go(func() (err error) {
			byGroup[i], err = s.entriesInGroup(ctx, term, group, before, limit)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	entries := slices.Concat(byGroup...)
	if inline == nil {
		return entries, nil
	}
	entries = append(slices.DeleteFunc(entries, func(e store.Entry) bool { return e.IsGap() && hasInline[minuteOf(e.At)] }), inline...)
	slices.SortFunc(entries, func(a, b store.Entry) int { return b.Compare(a.Position) })
	// A write that was repeated may have put an entry in both places.
	return slices.CompactFunc(entries, func(a, b store.Entry) bool { return a.Compare(b.Position) == 0 }), nil
}

// entriesInGroup returns the newest entries of a few minutes, up to limit.
func (s *Store) entriesInGroup(ctx context.Context, term store.Term, minutes []int64, before store.Position, limit int) ([]store.Entry, error) {
	query := cql(`SELECT at, id, domain, key, summary FROM link_index WHERE scope = ? AND term = ? AND minute IN ? AND (at, id) < (?, ?) LIMIT ?`,
		term.Scope, term.Text, minutes, before.At, before.ID[:], limit+1)
	query.unpaged = true
	var summary string
	entries, err := readAll(ctx, s, query, func(iter *gocql.Iter, e *store.Entry) bool {
		scanned := iter.Scan(&e.At, (*blob16)(&e.ID), &e.Domain, &e.Key, &summary)
		e.Summary = decodeSummary(summary)
		return scanned
	})
	if err != nil {
		return nil, err
	}
	hasAll := len(entries) <= limit
	if hasAll {
		entries = append(entries, gapsIn(minutes, entries, before)...)
	}
	if hasAll || len(minutes) == 1 {
		slices.SortFunc(entries, func(a, b store.Entry) int { return b.Compare(a.Position) })
		return entries[:min(limit, len(entries))], nil
	}

	// Cassandra takes the partitions in an order of its own, so its limit may have cut off the newest.
	half := len(minutes) / 2
	newer, err := s.entriesInGroup(ctx, term, minutes[:half], before, limit)
	if err != nil || len(newer) == limit {
		return newer, err
	}
	older, err := s.entriesInGroup(ctx, term, minutes[half:], before, limit-len(newer))
	return append(newer, older...), err
}

// gapsIn returns a gap for each of the minutes whose entries have all been removed.
func gapsIn(minutes []int64, entries []store.Entry, before store.Position) (gaps []store.Entry) {
	inUse := map[int64]bool{minuteOf(before.At): true} // whose entries may only have been read already
	for _, e := range entries {
		inUse[minuteOf(e.At)] = true
	}
	for _, minute := range minutes {
		if !inUse[minute] {
			gaps = append(gaps, store.Gap(time.Unix(minute*60, 0).UTC()))
		}
	}
	return gaps
}
