package clicks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"billet/internal/backoff"
	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// sumReader is store.Clicks' Sums.
type sumReader interface {
	Sums(ctx context.Context, ids []link.ID, period store.Period, from, to units.Day) ([][]store.ClickSum, error)
}

// SumStore is the part of store.Clicks that summing needs.
type SumStore interface {
	sumReader
	OpenDays(ctx context.Context) ([]units.Day, error)
	ClickShards(ctx context.Context, day units.Day) ([]int, error)
	EachClickedLink(ctx context.Context, day units.Day, shard int, visit func([]store.ClickRow) error) error
	PutSums(ctx context.Context, id link.ID, sums []store.ClickSum) error
	CloseDay(ctx context.Context, day units.Day) error
}

// KeepSumming calls SumClosedDays every five to ten minutes, until ctx ends.
func KeepSumming(ctx context.Context, s SumStore, runner *jobs.Runner, log *slog.Logger) {
	for {
		if err := SumClosedDays(ctx, s, runner); err != nil && ctx.Err() == nil {
			log.Warn("cannot sum the clicks of past days; will try again", "error", err)
		}
		if backoff.Sleep(ctx, 5*time.Minute+rand.N(5*time.Minute)) != nil {
			return
		}
	}
}

// SumClosedDays takes each day that redirectors no longer write to, adds its rows
// to each link's sums, and removes them. No request then has to add up more than
// a few days of rows. Any number of creators may run it at once: they share the
// work on each day, and go through the days in the same order.
func SumClosedDays(ctx context.Context, s SumStore, runner *jobs.Runner) error {
	// This leaves time for a last write that is slow, or made by a slow clock.
	const margin = time.Hour
	days, err := s.OpenDays(ctx)
	if err != nil {
		return err
	}
	for _, day := range days {
		if Writable(day, time.Now().Add(-margin)) {
			break
		}
		if err := sumAndClose(ctx, s, runner, day); err != nil {
			return fmt.Errorf("%s: %w", day.Start().Format(time.DateOnly), err)
		}
	}
	return nil
}

// sumAndClose runs a job whose parts are groups of shards. A checkpoint is the last shard that is done.
func sumAndClose(ctx context.Context, s SumStore, runner *jobs.Runner, day units.Day) error {
	const parts = 16
	shards, err := s.ClickShards(ctx, day)
	if err != nil {
		return err
	}
	shardsByPart := map[int][]int{}
	for _, shard := range shards {
		shardsByPart[shard%parts] = append(shardsByPart[shard%parts], shard)
	}
	_, err = runner.Run(ctx, jobs.Job{
		Name: fmt.Sprint("sum clicks ", int(day)), Parts: slices.Sorted(maps.Keys(shardsByPart)), Parallel: 2,
		Work: func(ctx context.Context, part int, from string, save func(string)) error {
			lastDone, err := strconv.Atoi(from)
			if err != nil {
				lastDone = -1
			}
			for _, shard := range shardsByPart[part] {
				if shard <= lastDone {
					continue
				}
				if err := s.EachClickedLink(ctx, day, shard, func(rows []store.ClickRow) error { return addToSums(ctx, s, rows) }); err != nil {
					return err
				}
				save(strconv.Itoa(shard))
			}
			return nil
		},
		Finish: func(ctx context.Context) error { return s.CloseDay(ctx, day) },
	})
	return err
}

// addToSums takes one link's rows of one day. Some may be missing if another
// creator has closed the day meanwhile. The sums are read after the rows, so they
// then include the day already, and nothing is written.
func addToSums(ctx context.Context, s SumStore, rows []store.ClickRow) error {
	id, day := rows[0].Link, rows[0].Day
	allTime, err := readSum(ctx, s, id, store.AllTime, 0)
	if err != nil {
		return err
	}
	month := store.ClickSum{Period: store.OneMonth, Start: day.Month()}
	if allTime.Through >= month.Start && allTime.Through < day {
		month, err = readSum(ctx, s, id, store.OneMonth, month.Start)
		if err != nil {
			return err
		}
	}
	if allTime.Through >= day || month.Through >= day {
		return nil
	}

	dayTally, err := addUpRows(rows)
	if err != nil {
		return err
	}
	monthTally, monthErr := decodeTally(month.Detail)
	ever, everErr := firstAndLastClick(rows, allTime)
	if err := errors.Join(monthErr, everErr); err != nil {
		return err
	}
	if monthTally, err = merge(dayTally.Tally, monthTally); err != nil {
		return err
	}
	month.Add(dayTally.Count())
	month.Through, month.Detail = day, monthTally.Append(nil)
	allTime.Add(dayTally.Count())
	allTime.Through, allTime.Detail = day, allTimeDetail(ever.first, ever.last)
	return s.PutSums(ctx, id, append(dayTally.sums(), month, allTime))
}

// firstAndLastClick adds up only the times of a link's rows and its all-time sum.
func firstAndLastClick(rows []store.ClickRow, allTime store.ClickSum) (ever clickTimes, err error) {
	tally, err := decodeTally(allTime.Detail)
	ever.add(tally.First, tally.Last)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = tally.decode(rows[i].Detail)
		ever.add(tally.First, tally.Last)
	}
	return ever, err
}

// allTimeDetail is the Detail of an all-time sum, which keeps only the times of
// the first and last click. Its hours would grow without bound.
func allTimeDetail(first, last int64) []byte {
	return (&Tally{First: first, Last: last}).Append(nil)
}

// readSum returns an empty sum if there is none.
func readSum(ctx context.Context, s sumReader, id link.ID, period store.Period, start units.Day) (store.ClickSum, error) {
	sums, err := s.Sums(ctx, []link.ID{id}, period, start, start)
	if err != nil || len(sums[0]) == 0 {
		return store.ClickSum{Period: period, Start: start}, err
	}
	return sums[0][0], nil
}
