package cassandra

import (
	"context"
	"errors"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// The write timestamp of an entry, and of its removal, is the UpdatedAt of the version
// that brought it. That rises with each version, so if one edit removes a tag and the
// next adds it again, the entry stays, whatever the clocks say and whichever write is late.

const (
	// A minute is busy until it is this old. Its row in the directory is then
	// remembered rather than written with each entry, and is never removed.
	busyMinuteAge = 3 * time.Minute
	// directoryMargin is more than the time between a request's writes of an entry and of its
	// directory row, and the clocks' difference. The removal of such a row is dated back by it.
	directoryMargin = 20 * time.Second
)

// entryRows returns the rows that add a link to some lists, and a function to call once they are written.
func (s *Store) entryRows(l link.Link, terms []store.Term) (rows []groupedRow, remember func()) {
	entry := store.EntryOf(l)
	minute, year := minuteOf(entry.At), yearOf(entry.At)
	isBusy := time.Since(entry.At).Abs() < busyMinuteAge/2
	var newYears []scopeYear
	var newlyListed []store.Term
	for _, term := range terms {
		if yearRow := (scopeYear{term.Scope, year}); year < firstYear && !s.listedYears.has(onlyPeriod, yearRow) {
			newYears = append(newYears, yearRow)
			rows = append(rows, groupedRow{
				partition: partitionKey{table: "years", scope: term.Scope}, sameAs: int64(year),
				statement: cql(`INSERT INTO link_index_years (scope, year) VALUES (?,?)`, yearsPartition(term.Scope), year),
			})
		}
		if s.goesInline(term) {
			rows = append(rows, inlineRow(term, l))
			continue
		}
		if !isBusy || !s.listedMinutes.has(minute, term) {
			newlyListed = append(newlyListed, term)
			rows = append(rows, groupedRow{
				partition: directoryPartition(term, entry.At), sameAs: minute,
				statement: cql(`INSERT INTO link_index_minutes (scope, term, year, minute) VALUES (?,?,?,?)`, term.Scope, term.Text, year, minute),
			})
		}
		rows = append(rows, entryRow(term, l))
	}
	return rows, func() {
		if isBusy {
			s.listedMinutes.add(minute, newlyListed...)
		}
		s.listedYears.add(onlyPeriod, newYears...)
	}
}

func directoryPartition(term store.Term, at time.Time) partitionKey {
	return partitionKey{"minutes", term.Scope, term.Text, int64(yearOf(at))}
}

func entryPartition(term store.Term, e store.Entry) partitionKey {
	return partitionKey{"entries", term.Scope, term.Text, minuteOf(e.At)}
}

func entryRow(term store.Term, l link.Link) groupedRow {
	e := store.EntryOf(l)
	if term.Text == store.AllLinks && !l.IsAsCreated() {
		// A rival may win this version, so the summary is left for the winner to write.
		return summaryRow(term.Scope, e, "", summaryTimestamp(l.Version)-1)
	}
	if term.Text == store.AllLinks {
		return summaryRow(term.Scope, e, encodeSummary(l), summaryTimestamp(l.Version))
	}
	return groupedRow{
		partition: entryPartition(term, e), valueBytes: len(e.Domain) + len(e.Key),
		statement: cql(`INSERT INTO link_index (scope, term, minute, at, id, domain, key) VALUES (?,?,?,?,?,?,?) USING TIMESTAMP ?`,
			term.Scope, term.Text, minuteOf(e.At), e.At, e.ID[:], e.Domain, e.Key, l.UpdatedAt.UnixMicro()),
	}
}

// removalRows returns the rows that take a change's Before out of some lists.
func removalRows(c store.Change, terms []store.Term) (rows []groupedRow) {
	l, e := c.Before, store.EntryOf(c.Before)
	// The key's next link may have an earlier time, from another clock.
	l.UpdatedAt = link.Later(c.After.UpdatedAt, l.UpdatedAt.Add(time.Millisecond))
	for _, term := range terms {
		rows = append(rows, groupedRow{
			partition: entryPartition(term, e),
			statement: cql(`DELETE FROM link_index USING TIMESTAMP ? WHERE scope = ? AND term = ? AND minute = ? AND at = ? AND id = ?`,
				l.UpdatedAt.UnixMicro(), term.Scope, term.Text, minuteOf(e.At), e.At, e.ID[:]),
		})
		if term.Rare {
			rows = append(rows, inlineRemoval(term, l))
		}
	}
	return rows
}

func (s *Store) removeEntriesNow(ctx context.Context, c store.Change) error {
	terms := c.TermsLost()
	if err := s.groupedWrites.write(ctx, s, removalRows(c, terms)); err != nil {
		return err
	}
	return s.unlist(ctx, store.EntryOf(c.Before), terms)
}

// unlistInBackground waits only if many are under way. A failure leaves a gap, which lists pass over.
func (s *Store) unlistInBackground(ctx context.Context, l link.Link, terms []store.Term) {
	if len(terms) == 0 {
		return
	}
	select {
	case s.unlisting <- struct{}{}:
		s.background.Go(func() {
			defer func() { <-s.unlisting }()
			_ = s.unlist(context.WithoutCancel(ctx), store.EntryOf(l), terms)
		})
	case <-ctx.Done():
	}
}

// unlist follows the removal of an entry. A directory's partition is named after its term, and so would keep a word of the link.
func (s *Store) unlist(ctx context.Context, e store.Entry, terms []store.Term) error {
	if time.Since(e.At) < busyMinuteAge {
		return nil
	}
	var unlisting errgroup.Group
	unlisting.SetLimit(parallelQueries)
	for _, term := range terms {
		if term.Text != store.AllLinks {
			unlisting.Go(func() error { return s.unlistIfEmpty(ctx, term, e.At) })
		}
	}
	return unlisting.Wait()
}

// unlistIfEmpty removes a minute from a term's directory. If another request adds an
// entry to it meanwhile, that request's directory row has the later timestamp, and stays.
func (s *Store) unlistIfEmpty(ctx context.Context, term store.Term, at time.Time) error {
	timestamp := time.Now().Add(-directoryMargin).UnixMicro()
	var inline map[string]string
	err := s.readRow(ctx, gocql.LocalQuorum, cql(`SELECT inline_entries FROM link_index_minutes WHERE scope = ? AND term = ? AND year = ? AND minute = ?`,
		term.Scope, term.Text, yearOf(at), minuteOf(at)), &inline)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || len(inline) > 0 {
		return err
	}
	anyEntry := cql(`SELECT at FROM link_index WHERE scope = ? AND term = ? AND minute = ? LIMIT 1`, term.Scope, term.Text, minuteOf(at))
	if err := s.readRow(ctx, gocql.LocalQuorum, anyEntry, new(time.Time)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.groupedWrites.write(ctx, s, []groupedRow{{
		partition: directoryPartition(term, at),
		statement: cql(`DELETE FROM link_index_minutes USING TIMESTAMP ? WHERE scope = ? AND term = ? AND year = ? AND minute = ?`,
			timestamp, term.Scope, term.Text, yearOf(at), minuteOf(at)),
	}})
}
