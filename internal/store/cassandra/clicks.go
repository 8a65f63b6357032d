package cassandra

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	// clickShards spreads a day's rows. With fewer, a busy site's partitions would
	// be too large; with more, a flush's batches would be too small.
	clickShards = 1024
	// listOfDays is the partition of click_directory that names the others.
	listOfDays link.Day = 0
)

// clickShard takes the end of an id, which is random.
func clickShard(id link.ID) int { return int(binary.BigEndian.Uint16(id[14:])) % clickShards }

// PutClicks implements store.ClickWriter.
func (s *Store) PutClicks(ctx context.Context, rows []link.ClickRow) error {
	type place struct {
		day   link.Day
		shard int
	}
	var partitions []partitionRows
	filling, unlisted := map[place]int{}, map[link.Day][]int{}
	for i := range rows {
		r := &rows[i]
		at := place{r.Day, clickShard(r.Link)}
		n, seen := filling[at]
		if !seen && !s.shards.has(int64(at.day), at.shard) {
			unlisted[at.day] = append(unlisted[at.day], at.shard)
		}
		if !seen || partitions[n].bytes > maxPartitionBatch {
			n, partitions = len(partitions), append(partitions, partitionRows{})
			filling[at] = n
		}
		partitions[n].add(cql(`INSERT INTO click_rows (day, shard, link_id, writer, clicks, bots, detail) VALUES (?,?,?,?,?,?,?) USING TIMESTAMP ?`,
			int(r.Day), at.shard, r.Link[:], r.Writer, r.Clicks, r.Bots, r.Detail, r.Visits()), len(r.Detail))
	}
	// The directory comes first, so that no row is left where summing cannot find it.
	for day, shards := range unlisted {
		const enter = `INSERT INTO click_directory (day, entry) VALUES (?,?)`
		var ofDay partitionRows
		for _, shard := range shards {
			ofDay.add(cql(enter, day, shard), 0)
		}
		if err := s.writeAll(ctx, parallelFlush, []partitionRows{oneRow(cql(enter, listOfDays, day), 0), ofDay}); err != nil {
			return err
		}
		s.shards.add(int64(day), shards...)
	}
	return s.writeAll(ctx, parallelFlush, partitions)
}

// PutOverviewRows implements store.ClickWriter.
func (s *Store) PutOverviewRows(ctx context.Context, rows []link.OverviewRow) error {
	const ttl = (store.OverviewDays + 1) * 24 * 60 * 60
	var partitions []partitionRows
	for _, r := range rows {
		partitions = append(partitions, oneRow(cql(`INSERT INTO click_boards (scope, day, writer, clicks, bots, top) VALUES (?,?,?,?,?,?) USING TIMESTAMP ? AND TTL ?`,
			r.Scope, r.Day, r.Writer, r.Clicks, r.Bots, r.Top, r.Visits(), ttl), len(r.Top)))
	}
	return s.writeAll(ctx, parallelFlush, partitions)
}

func directory[T link.Day | int](ctx context.Context, s *Store, day link.Day) ([]T, error) {
	return readAll(ctx, s, cql(`SELECT entry FROM click_directory WHERE day = ?`, day),
		func(iter *gocql.Iter, entry *T) bool { return iter.Scan(entry) })
}

// OpenDays implements store.Clicks.
func (s *Store) OpenDays(ctx context.Context) ([]link.Day, error) {
	return directory[link.Day](ctx, s, listOfDays)
}

// ClickRows implements store.Clicks.
func (s *Store) ClickRows(ctx context.Context, id link.ID, days []link.Day, withDetail bool) ([]link.ClickRow, error) {
	var all []link.ClickRow
	for some := range slices.Chunk(days, parallelQueries) {
		rows, err := s.clickRows(ctx, withDetail, `day IN ? AND shard = ? AND link_id = ?`, some, clickShard(id), id[:])
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

func (s *Store) clickRows(ctx context.Context, withDetail bool, where string, values ...any) ([]link.ClickRow, error) {
	columns := "day, link_id, writer, clicks, bots"
	if withDetail {
		columns += ", detail"
	}
	return readAll(ctx, s, cql(`SELECT `+columns+` FROM click_rows WHERE `+where, values...), func(iter *gocql.Iter, r *link.ClickRow) bool {
		into := []any{&r.Day, (*blob16)(&r.Link), &r.Writer, &r.Clicks, &r.Bots, &r.Detail}
		return iter.Scan(into[:len(iter.Columns())]...)
	})
}

// EachClickedLink implements store.Clicks.
func (s *Store) EachClickedLink(ctx context.Context, day link.Day, visit func([]link.ClickRow) error) error {
	shards, err := directory[int](ctx, s, day)
	// Creators that sum one day at once then mostly find each other's work done.
	rand.Shuffle(len(shards), func(i, j int) { shards[i], shards[j] = shards[j], shards[i] })
	for i := 0; i < len(shards) && err == nil; i++ {
		err = store.VisitByLink(ctx, visit, func(after link.ClickRow, limit int) ([]link.ClickRow, error) {
			return s.clickRows(ctx, true, `day = ? AND shard = ? AND (link_id, writer) > (?, ?) LIMIT ?`, day, shards[i], after.Link[:], after.Writer, limit)
		})
	}
	return err
}

// CloseDay implements store.Clicks. Each step keeps what finds the one before,
// so that a repeat finishes the job.
func (s *Store) CloseDay(ctx context.Context, day link.Day) error {
	shards, err := directory[int](ctx, s, day)
	if err != nil {
		return err
	}
	var deletes []partitionRows
	for _, shard := range shards {
		deletes = append(deletes, oneRow(cql(`DELETE FROM click_rows WHERE day = ? AND shard = ?`, day, shard), 0))
	}
	if err := s.writeAll(ctx, parallelQueries, deletes); err != nil {
		return err
	}
	if err := s.writeBatch(ctx, []statement{cql(`DELETE FROM click_directory WHERE day = ?`, day)}); err != nil {
		return err
	}
	return s.writeBatch(ctx, []statement{cql(`DELETE FROM click_directory WHERE day = ? AND entry = ?`, listOfDays, day)})
}

// Sums implements store.Clicks.
func (s *Store) Sums(ctx context.Context, id link.ID, period link.Period, from, to link.Day) ([]link.ClickSum, error) {
	return readAll(ctx, s,
		cql(`SELECT start, through, clicks, bots, detail FROM click_sums WHERE link_id = ? AND period = ? AND start >= ? AND start <= ?`, id[:], period, from, to),
		func(iter *gocql.Iter, c *link.ClickSum) bool {
			c.Period = period
			return iter.Scan(&c.Start, &c.Through, &c.Clicks, &c.Bots, &c.Detail)
		})
}

// PutSums implements store.Clicks.
func (s *Store) PutSums(ctx context.Context, id link.ID, sums []link.ClickSum) error {
	var rows []statement
	for _, c := range sums {
		rows = append(rows, cql(`INSERT INTO click_sums (link_id, period, start, through, clicks, bots, detail) VALUES (?,?,?,?,?,?,?) USING TIMESTAMP ?`,
			id[:], c.Period, c.Start, c.Through, c.Clicks, c.Bots, c.Detail, int64(c.Through)))
	}
	return s.writeBatch(ctx, rows)
}

// EraseClicks implements store.Clicks. A tombstone's timestamp is the present,
// which is later than that of any row or sum.
func (s *Store) EraseClicks(ctx context.Context, id link.ID, days []link.Day) error {
	deletes := []partitionRows{oneRow(cql(`DELETE FROM click_sums WHERE link_id = ?`, id[:]), 0)}
	for _, day := range days {
		deletes = append(deletes, oneRow(cql(`DELETE FROM click_rows WHERE day = ? AND shard = ? AND link_id = ?`, day, clickShard(id), id[:]), 0))
	}
	return s.writeAll(ctx, parallelQueries, deletes)
}

// OverviewRows implements store.Clicks.
func (s *Store) OverviewRows(ctx context.Context, scope string, day link.Day) ([]link.OverviewRow, error) {
	return readAll(ctx, s, cql(`SELECT writer, clicks, bots, top FROM click_boards WHERE scope = ? AND day = ?`, scope, day),
		func(iter *gocql.Iter, r *link.OverviewRow) bool {
			r.Scope, r.Day = scope, day
			return iter.Scan(&r.Writer, &r.Clicks, &r.Bots, &r.Top)
		})
}
