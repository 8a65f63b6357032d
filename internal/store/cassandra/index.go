package cassandra

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// The index has three tables:
//
//   - link_index holds the entries, in a partition for each term and minute.
//   - link_index_minutes lists the minutes in which a term has entries, in a
//     partition for each year.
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

// AddToIndex implements store.Index.
func (s *Store) AddToIndex(ctx context.Context, l link.Link, terms []store.Term) error {
	entry := store.EntryOf(l)
	minute, year := minuteOf(entry.At), yearOf(entry.At)
	var rows []partitionRows
	var newYears []scopeYear
	for _, term := range terms {
		yearRow := scopeYear{term.Scope, year}
		if year < firstYear && !s.listedYears.has(onlyPeriod, yearRow) && !slices.Contains(newYears, yearRow) {
			newYears = append(newYears, yearRow)
			listYear := cql(`INSERT INTO link_index_years (scope, year) VALUES (?,?)`, yearsPartition(term.Scope), year)
			rows = append(rows, oneRow(listYear, 0))
		}

		if term.Text == store.AllLinks {
			rows = append(rows, oneRow(summaryWrite(term.Scope, entry, encodeSummary(l), summaryTimestamp(l.Version))))
		} else {
			addEntry := cql(`INSERT INTO link_index (scope, term, minute, at, id, domain, key) VALUES (?,?,?,?,?,?,?)`,
				term.Scope, term.Text, minute, entry.At, entry.ID[:], entry.Domain, entry.Key)
			rows = append(rows, oneRow(addEntry, len(entry.Domain)+len(entry.Key)))
		}

		if !s.listedMinutes.has(minute, term) {
			listMinute := cql(`INSERT INTO link_index_minutes (scope, term, year, minute) VALUES (?,?,?,?)`,
				term.Scope, term.Text, year, minute)
			rows = append(rows, oneRow(listMinute, 0))
		}
	}
	if err := s.writeAll(ctx, parallelQueries, rows); err != nil {
		return err
	}
	s.listedMinutes.add(minute, terms...)
	s.listedYears.add(onlyPeriod, newYears...)
	return nil
}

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
			beforeMinute = minutes[len(minutes)-1]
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
func (s *Store) minutesInUse(ctx context.Context, term store.Term, year int, beforeMinute int64, limit int) ([]int64, error) {
	return readAll(ctx, s,
		cql(`SELECT minute FROM link_index_minutes WHERE scope = ? AND term = ? AND year = ? AND minute < ? LIMIT ?`,
			term.Scope, term.Text, year, beforeMinute, limit),
		func(iter *gocql.Iter, minute *int64) bool { return iter.Scan(minute) })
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
func (s *Store) entriesInMinutes(ctx context.Context, term store.Term, minutes []int64, before store.Position, limit int) ([]store.Entry, error) {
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
	return slices.Concat(byGroup...), nil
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
	if len(entries) <= limit || len(minutes) == 1 {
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
