package cassandra

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/store"
	"billet/internal/units"
)

// An entry's place in the log is the time at which its write began. A reader must not pass
// that place before the write has landed. So readers stay behind the present, and a writer
// whose write took too long writes the entry again, at a later place.
const (
	maxAppendTime = 2 * time.Second
	// readersLag also allows for the difference between two machines' clocks.
	readersLag = maxAppendTime + 2*time.Second
	eventTTL   = int((store.EventLifetime + store.EventGrace) / time.Second)
)

// AppendEvents implements store.EventWriter.
func (s *Store) AppendEvents(ctx context.Context, entries []store.NewEntry) error {
	return s.appendEvents(ctx, entries, nil)
}

// appendEvents sends some other rows in the same round trip.
func (s *Store) appendEvents(ctx context.Context, entries []store.NewEntry, alongside []groupedRow) error {
	giveUpAt := time.Now().Add(retryTimeout)
	for {
		err := s.appendInTime(ctx, entries, slices.Clip(alongside))
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || time.Now().After(giveUpAt) {
			return err
		}
	}
}

func (s *Store) appendInTime(ctx context.Context, entries []store.NewEntry, rows []groupedRow) error {
	now := time.Now()
	ctx, cancel := context.WithDeadline(ctx, now.Add(maxAppendTime))
	defer cancel()
	second, day, writer := now.Unix(), units.DayOf(now), rand.Int64N(1<<62)
	var newlyListed []string
	for i, entry := range entries {
		for _, scope := range [2]string{entry.Owner, ""} {
			rows = append(rows, eventRow(scope, store.LogEntry{LogPosition: store.LogPosition{At: now.UnixMicro(), Writer: writer + int64(i)}, Body: entry.Body}, eventTTL))
			if s.listedSeconds.has(second, scope) {
				continue
			}
			newlyListed = append(newlyListed, scope)
			rows = append(rows, groupedRow{
				partition: partitionKey{table: "event seconds", scope: scope, period: int64(day)}, sameAs: second,
				statement: cql(`INSERT INTO event_seconds (scope, day, second) VALUES (?,?,?) USING TTL ?`, scope, day, second, eventTTL+1),
			})
		}
	}
	if err := s.groupedWrites.write(ctx, s, rows); err != nil {
		return err
	}
	s.listedSeconds.add(second, newlyListed...)
	// A process that was frozen can find its write done and its time up at once.
	if time.Since(now) > maxAppendTime {
		return context.DeadlineExceeded
	}
	return nil
}

func eventRow(scope string, e store.LogEntry, ttl int) groupedRow {
	second := e.Time().Unix()
	return groupedRow{
		partition: partitionKey{table: "events", scope: scope, period: second}, valueBytes: len(e.Body),
		statement: cql(`INSERT INTO events (scope, second, at, writer, body) VALUES (?,?,?,?,?) USING TTL ?`, scope, second, e.At, e.Writer, e.Body, ttl),
	}
}

// EventsFrom implements store.Events. It asks a quorum in every datacenter, since an entry is
// written to one in its own. While a datacenter is cut off, readers wait rather than skip its events.
func (s *Store) EventsFrom(ctx context.Context, scope string, from store.LogPosition) (store.LogPage, error) {
	end := time.Now().Add(-readersLag)
	lastPage := store.LogPage{Next: store.LogPositionAt(end), CompleteTo: end}
	if from.At >= lastPage.Next.At {
		lastPage.Next = from
		return lastPage, nil
	}
	seconds, err := s.secondsWithEvents(ctx, scope, from.Time(), end)
	if err != nil || len(seconds) == 0 {
		return lastPage, err
	}
	// The server reads the partitions in the order of their seconds.
	query := cql(`SELECT at, writer, body, writetime(body) FROM events WHERE scope = ? AND second IN ? AND (at, writer) >= (?, ?) AND (at) < (?) LIMIT ?`,
		scope, seconds, from.At, from.Writer, end.UnixMicro(), store.EntriesPerPage)
	copies, err := readEverywhere(ctx, s, query, func(iter *gocql.Iter, c *entryCopy) bool { return iter.Scan(&c.At, &c.Writer, &c.Body, &c.writtenAt) })
	entries := firstPageOf(copies)
	afterLastSecond := time.Unix(seconds[len(seconds)-1]+1, 0)
	switch {
	case len(entries) == store.EntriesPerPage:
		return store.LogPage{Entries: entries, Next: entries[len(entries)-1].Next()}, err
	case len(seconds) == partitionsPerQuery && afterLastSecond.Before(end):
		return store.LogPage{Entries: entries, Next: store.LogPositionAt(afterLastSecond)}, err
	}
	lastPage.Entries = entries
	return lastPage, err
}

// entryCopy is an entry as one datacenter has it.
type entryCopy struct {
	store.LogEntry
	writtenAt int64
}

// firstPageOf takes the latest copy of each entry, so that what a purge erased stays erased.
func firstPageOf(copies []entryCopy) (entries []store.LogEntry) {
	slices.SortFunc(copies, func(a, b entryCopy) int {
		return cmp.Or(a.Compare(b.LogPosition), cmp.Compare(b.writtenAt, a.writtenAt))
	})
	copies = slices.CompactFunc(copies, func(a, b entryCopy) bool { return a.LogPosition == b.LogPosition })
	for _, c := range copies[:min(len(copies), store.EntriesPerPage)] {
		entries = append(entries, c.LogEntry)
	}
	return entries
}

// secondsWithEvents returns the seconds between two times that have entries, up to as many as one query can name.
func (s *Store) secondsWithEvents(ctx context.Context, scope string, from, to time.Time) ([]int64, error) {
	var days []units.Day
	for day := units.DayOf(from); day <= units.DayOf(to); day++ {
		days = append(days, day)
	}
	query := cql(`SELECT second FROM event_seconds WHERE scope = ? AND day IN ? AND second >= ? AND second <= ? LIMIT ?`, scope, days, from.Unix(), to.Unix(), partitionsPerQuery)
	seconds, err := readEverywhere(ctx, s, query, scanSecond)
	slices.Sort(seconds)
	seconds = slices.Compact(seconds)
	return seconds[:min(len(seconds), partitionsPerQuery)], err
}

func scanLogEntry(iter *gocql.Iter, e *store.LogEntry) bool {
	return iter.Scan(&e.At, &e.Writer, &e.Body)
}

func scanSecond(iter *gocql.Iter, second *int64) bool { return iter.Scan(second) }

// EventsBefore implements store.Events. Each second has a query of its own, because
// the server would read all the partitions of an IN whole before it sorted them.
func (s *Store) EventsBefore(ctx context.Context, scope string, before store.LogPosition) (page store.OlderPage, err error) {
	seconds, err := s.latestSecondsWithEvents(ctx, scope, before)
	if err != nil {
		return page, err
	}
	if len(seconds) == partitionsPerQuery {
		page.Next = store.LogPositionAt(time.Unix(seconds[len(seconds)-1], 0))
	}
	// One second of a busy log fills the page, so more are read at once only as the log proves quiet.
	for atOnce := 1; len(seconds) > 0; atOnce *= 2 {
		queries := make([]statement, min(atOnce, len(seconds)))
		for i := range queries {
			queries[i] = cql(`SELECT at, writer, body FROM events WHERE scope = ? AND second = ? AND (at, writer) < (?, ?) ORDER BY at DESC, writer DESC LIMIT ?`,
				scope, seconds[i], before.At, before.Writer, store.EntriesPerPage-len(page.Entries))
		}
		entries, err := readEach(ctx, s, queries, scanLogEntry)
		if err != nil {
			return store.OlderPage{}, err
		}
		slices.SortFunc(entries, func(a, b store.LogEntry) int { return b.Compare(a.LogPosition) })
		page.Entries, seconds = append(page.Entries, entries...), seconds[len(queries):]
		if len(page.Entries) >= store.EntriesPerPage {
			page.Entries = page.Entries[:store.EntriesPerPage]
			page.Next = page.Entries[store.EntriesPerPage-1].LogPosition
			break
		}
	}
	return page, nil
}

// latestSecondsWithEvents returns up to partitionsPerQuery seconds that may have entries before a position, newest first.
func (s *Store) latestSecondsWithEvents(ctx context.Context, scope string, before store.LogPosition) (seconds []int64, err error) {
	oldest, newest := time.Now().Add(-store.EventLifetime), before.Time()
	if before.Writer == 0 {
		newest = newest.Add(-time.Microsecond)
	}
	for day := units.DayOf(newest); day >= units.DayOf(oldest) && len(seconds) < partitionsPerQuery; day-- {
		some, err := readAll(ctx, s, cql(`SELECT second FROM event_seconds WHERE scope = ? AND day = ? AND second >= ? AND second <= ? ORDER BY second DESC LIMIT ?`,
			scope, day, oldest.Unix(), newest.Unix(), partitionsPerQuery-len(seconds)), scanSecond)
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, some...)
	}
	return seconds, nil
}

// ReplaceEntry implements store.Events. The entry expires when it would have.
func (s *Store) ReplaceEntry(ctx context.Context, owner string, entry store.LogEntry) error {
	ttl := max(1, eventTTL-int(time.Since(entry.Time()).Seconds()))
	return s.groupedWrites.write(ctx, s, []groupedRow{eventRow(owner, entry, ttl), eventRow("", entry, ttl)})
}
