package cassandra

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra/index"
)

// The write timestamp of an entry, and of its removal, comes from the version that brought it. So if one edit removes
// a tag and the next adds it again, the entry stays with the later summary, whichever write is late or repeated.

const (
	// A minute is busy until it is this old. Its row in the directory is then
	// remembered rather than written with each entry, and is never removed.
	busyMinuteAge = 3 * time.Minute
	// directoryMargin is more than the time between a request's writes of an entry and of its
	// directory row, and the clocks' difference. The removal of such a row is dated back by it.
	directoryMargin = 20 * time.Second
)

// entryRows returns the rows that add a link to some lists, and a function to call once they are written.
func (s *Store) entryRows(l *link.Link, terms []index.Term) (rows []groupedRow, remember func()) {
	entry := index.EntryOf(l)
	summarized := entry
	summarized.Summary = index.SummaryOf(l)
	minute, year := minuteOf(entry.At), yearOf(entry.At)
	isBusy := time.Since(entry.At).Abs() < busyMinuteAge/2
	var newYears []scopeYear
	var newlyListed []index.Term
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
				statement: cql(`INSERT INTO list_minutes (scope, term, year, minute) VALUES (?,?,?,?)`, term.Scope, term.Text, year, minute),
			})
		}
		if term.HasSummaries() {
			rows = append(rows, entryRow(term, summarized, timestampOf(l.Version)))
		} else {
			rows = append(rows, entryRow(term, entry, timestampOf(l.Version)))
		}
	}
	return rows, func() {
		if isBusy {
			s.listedMinutes.add(minute, newlyListed...)
		}
		s.listedYears.add(onlyPeriod, newYears...)
	}
}

func directoryPartition(term index.Term, at time.Time) partitionKey {
	return partitionKey{"minutes", term.Scope, term.Text, int64(yearOf(at))}
}

func entryPartition(term index.Term, e index.Entry) partitionKey {
	return partitionKey{"entries", term.Scope, term.Text, minuteOf(e.At)}
}

// timestampOf leaves room for doubtRows between two versions.
func timestampOf(version int64) int64 { return 2 * version }

func entryRow(term index.Term, e index.Entry, timestamp int64) groupedRow {
	return groupedRow{
		partition: entryPartition(term, e), valueBytes: len(e.Domain) + len(e.Key) + len(e.Summary),
		statement: cql(`INSERT INTO list_entries (scope, term, minute, at, id, body) VALUES (?,?,?,?,?,?) USING TIMESTAMP ?`,
			term.Scope, term.Text, minuteOf(e.At), e.At, e.ID[:], e.String()+"\t"+e.Summary, timestamp),
	}
}

// doubtRows erase the summaries in the lists that a link is about to leave, so that readers check its row.
// If the change's last step came only after a purge, nothing would tell any more which lists those were.
func doubtRows(c store.Change, left []index.Term) (rows []groupedRow) {
	for _, term := range left {
		if term.HasSummaries() {
			rows = append(rows, entryRow(term, index.EntryOf(&c.Before), timestampOf(c.After.Version)-1))
		}
	}
	return rows
}

// removalRows take a change's Before out of some lists, in which it is known not to belong at some time.
func removalRows(c store.Change, terms []index.Term, at time.Time) (rows []groupedRow) {
	e := index.EntryOf(&c.Before)
	for _, term := range terms {
		rows = append(rows, groupedRow{
			partition: entryPartition(term, e),
			statement: cql(`DELETE FROM list_entries USING TIMESTAMP ? WHERE scope = ? AND term = ? AND minute = ? AND at = ? AND id = ?`,
				timestampOf(c.After.Version), term.Scope, term.Text, minuteOf(e.At), e.At, e.ID[:]),
		})
		if term.IsRare() {
			// The key's next link may have an earlier time, from another clock.
			rows = append(rows, inlineRemoval(term, e, link.Later(at, c.Before.UpdatedAt.Add(time.Millisecond))))
		}
	}
	return rows
}

// removePurged makes sure that a link has left its lists, while its row still tells which they are.
func (s *Store) removePurged(ctx context.Context, c store.Change) error {
	terms := index.TermsBeforePurge(c.Before)
	if err := s.groupedWrites.write(ctx, s, removalRows(c, terms, c.After.UpdatedAt)); err != nil {
		return err
	}
	return s.unlist(ctx, index.EntryOf(&c.Before), terms)
}

// unlistEarlierTerms is for a link that a purge is about to mark, while its history is there. A
// tag or a host that it lost in its first minutes, when the directory is left alone, is still named there.
func (s *Store) unlistEarlierTerms(ctx context.Context, l link.Link) error {
	const firstVersions = 100
	revisions, err := s.Revisions(ctx, l.HistoryID(), min(l.Version, l.Earlier.LastVersion+firstVersions), firstVersions)
	present, earlier := index.TermsBeforePurge(l), map[index.Term]bool{}
	for _, r := range revisions {
		l.Settings, l.Owner = r.Settings, r.Owner
		for _, term := range index.TermsBeforePurge(l) {
			earlier[term] = true
		}
	}
	terms := slices.DeleteFunc(slices.Collect(maps.Keys(earlier)), func(t index.Term) bool { return slices.Contains(present, t) })
	return cmp.Or(err, s.unlist(ctx, index.EntryOf(&l), terms))
}

// Reindex implements store.Reindexer.
func (s *Store) Reindex(ctx context.Context, links []link.Link) error {
	sums, err := s.AllTimeSums(ctx, link.IDsOf(links))
	if err != nil {
		return err
	}
	var rows []groupedRow
	for i, l := range links {
		entries, _ := s.entryRows(&l, index.TermsOf(&l))
		rows = append(append(rows, entries...), spellingRows(store.Change{After: l}.NewSpellings())...)
		if sums[i].Through > 0 {
			rows = append(rows, allTimeRow(l.ID, sums[i]))
		}
	}
	return s.writeAll(ctx, parallelQueries, byPartition(rows))
}

// unlistInBackground waits only if many are under way. A failure leaves a gap, which lists pass over.
func (s *Store) unlistInBackground(ctx context.Context, l *link.Link, terms []index.Term) {
	if len(terms) == 0 {
		return
	}
	select {
	case s.unlisting <- struct{}{}:
		s.background.Go(func() {
			defer func() { <-s.unlisting }()
			_ = s.unlist(context.WithoutCancel(ctx), index.EntryOf(l), terms)
		})
	case <-ctx.Done():
	}
}

// unlist follows the removal of an entry. A directory's partition is named after its term, and so would keep a word of the link.
func (s *Store) unlist(ctx context.Context, e index.Entry, terms []index.Term) error {
	if time.Since(e.At) < busyMinuteAge {
		return nil
	}
	var unlisting errgroup.Group
	unlisting.SetLimit(parallelQueries)
	for _, term := range terms {
		unlisting.Go(func() error { return s.unlistIfEmpty(ctx, term, e.At) })
	}
	return unlisting.Wait()
}

// unlistIfEmpty removes a minute from a term's directory. If another request adds an
// entry to it meanwhile, that request's directory row has the later timestamp, and stays.
func (s *Store) unlistIfEmpty(ctx context.Context, term index.Term, at time.Time) error {
	timestamp := time.Now().Add(-directoryMargin).UnixMicro()
	var inline map[string]string
	err := s.readRow(ctx, gocql.LocalQuorum, cql(`SELECT inline_entries FROM list_minutes WHERE scope = ? AND term = ? AND year = ? AND minute = ?`,
		term.Scope, term.Text, yearOf(at), minuteOf(at)), &inline)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || len(inline) > 0 {
		return err
	}
	anyEntry := cql(`SELECT at FROM list_entries WHERE scope = ? AND term = ? AND minute = ? LIMIT 1`, term.Scope, term.Text, minuteOf(at))
	if err := s.readRow(ctx, gocql.LocalQuorum, anyEntry, new(time.Time)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.groupedWrites.write(ctx, s, []groupedRow{{
		partition: directoryPartition(term, at),
		statement: cql(`DELETE FROM list_minutes USING TIMESTAMP ? WHERE scope = ? AND term = ? AND year = ? AND minute = ?`,
			timestamp, term.Scope, term.Text, yearOf(at), minuteOf(at)),
	}})
}
