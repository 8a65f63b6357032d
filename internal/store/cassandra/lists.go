package cassandra

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra/index"
)

// The lists that package index reads have three tables:
//
//   - list_entries holds the entries, in a partition for each term and minute.
//   - list_minutes lists the minutes in which a term has entries, in a
//     partition for each year. It also holds some entries itself (inline.go).
//   - link_index_years lists the years before firstYear in which a scope has entries.

// firstYear is the first year in which Billet made links, so only imported links
// are older. A reader tries every year back to firstYear, and then only the listed ones.
const firstYear = 2026

// minutesPerQuery is how many partitions of list_entries one query names. An owner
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

// Entries implements index.Tables. It goes back through the minutes in which the term has entries, until it has enough.
func (s *Store) Entries(ctx context.Context, term index.Term, before store.Position, notOlder time.Time, limit int) ([]index.Entry, error) {
	// A busy term fills a page from one minute, and a quiet one needs a minute for
	// each entry. So the first round reads one minute, and later rounds go by what was found.
	minutesPerRound, minutesRead := 1, 0
	var entries []index.Entry
	for directory := s.newDirectory(term, before.At, notOlder); !directory.hasEnded() && len(entries) < limit; {
		minutes, err := directory.next(ctx, minutesPerRound)
		if err != nil {
			return nil, err
		}
		found, err := s.entriesInMinutes(ctx, term, minutes, before, limit-len(entries))
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
		minutesRead += len(minutes)
		likelyNeeded := (limit-len(entries))*(minutesRead+1)/(len(entries)+1) + 1
		minutesPerRound = min(likelyNeeded, 16*(minutesRead+1), parallelQueries*minutesPerQuery)
	}
	return slices.DeleteFunc(entries[:min(limit, len(entries))], func(e index.Entry) bool { return e.At.Before(notOlder) }), nil
}

// directoryReader goes back through the minutes in which a term has entries.
type directoryReader struct {
	*Store
	term           index.Term
	year           int
	newest, oldest int64 // minutes that are yet to be read
}

func (s *Store) newDirectory(term index.Term, newest, oldest time.Time) *directoryReader {
	return &directoryReader{Store: s, term: term, year: yearOf(newest), newest: minuteOf(newest), oldest: minuteOf(oldest)}
}

func (d *directoryReader) hasEnded() bool { return d.year < yearOf(time.Unix(60*d.oldest, 0)) }

// next returns some minutes of one year, newest first. It may return none and not have ended.
func (d *directoryReader) next(ctx context.Context, limit int) ([]listedMinute, error) {
	minutes, err := readAll(ctx, d.Store,
		cql(`SELECT minute, inline_entries FROM list_minutes WHERE scope = ? AND term = ? AND year = ? AND minute <= ? AND minute >= ? LIMIT ?`,
			d.term.Scope, d.term.Text, d.year, d.newest, d.oldest, limit),
		func(iter *gocql.Iter, m *listedMinute) bool { return iter.Scan(&m.minute, &m.inline) })
	if len(minutes) > 0 {
		d.newest = minutes[len(minutes)-1].minute - 1
	}
	if err == nil && len(minutes) < limit {
		d.year, err = d.previousYear(ctx, d.term.Scope, d.year)
	}
	return minutes, err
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
func (s *Store) entriesInMinutes(ctx context.Context, term index.Term, listed []listedMinute, before store.Position, limit int) ([]index.Entry, error) {
	var minutes []int64
	var inline []index.Entry
	hasInline := map[int64]bool{}
	for _, m := range listed {
		minutes, inline = append(minutes, m.minute), append(inline, m.entriesBefore(before)...)
		hasInline[m.minute] = len(m.inline) > 0
	}
	// The server gives each query one thread, so even a few dozen minutes are shared among several.
	groups := slices.Collect(slices.Chunk(minutes, min(max(len(minutes)/4, 16), minutesPerQuery)))
	byGroup := make([][]index.Entry, len(groups))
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
	entries = append(slices.DeleteFunc(entries, func(e index.Entry) bool { return e.IsGap() && hasInline[minuteOf(e.At)] }), inline...)
	// A write that was repeated may have put an entry in both places.
	return index.NewestFirst(entries), nil
}

// entriesInGroup returns the newest entries of a few minutes, up to limit.
func (s *Store) entriesInGroup(ctx context.Context, term index.Term, minutes []int64, before store.Position, limit int) ([]index.Entry, error) {
	query := cql(`SELECT at, id, body FROM list_entries WHERE scope = ? AND term = ? AND minute IN ? AND (at, id) < (?, ?) LIMIT ?`,
		term.Scope, term.Text, minutes, before.At, before.ID[:], limit+1)
	query.unpaged = true
	entries, err := readAll(ctx, s, query, func(iter *gocql.Iter, e *index.Entry) bool {
		scanned := iter.Scan(&e.At, (*blob16)(&e.ID), &e.Summary)
		name, summary, _ := strings.Cut(e.Summary, "\t")
		e.Ref, e.Summary = link.ParseRef(name), summary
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
		entries = index.NewestFirst(entries)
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
func gapsIn(minutes []int64, entries []index.Entry, before store.Position) (gaps []index.Entry) {
	inUse := map[int64]bool{minuteOf(before.At): true} // whose entries may only have been read already
	for _, e := range entries {
		inUse[minuteOf(e.At)] = true
	}
	for _, minute := range minutes {
		if !inUse[minute] {
			gaps = append(gaps, index.Gap(time.Unix(minute*60, 0).UTC()))
		}
	}
	return gaps
}
