package clicks

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
)

// sumReader is store.Clicks' Sums.
type sumReader interface {
	Sums(ctx context.Context, id link.ID, period link.Period, from, to link.Day) ([]link.ClickSum, error)
}

// SumStore is the part of store.Clicks that summing needs.
type SumStore interface {
	sumReader
	OpenDays(ctx context.Context) ([]link.Day, error)
	EachClickedLink(ctx context.Context, day link.Day, visit func([]link.ClickRow) error) error
	PutSums(ctx context.Context, id link.ID, sums []link.ClickSum) error
	CloseDay(ctx context.Context, day link.Day) error
}

// KeepSumming calls SumClosedDays every five to ten minutes, until ctx ends.
func KeepSumming(ctx context.Context, s SumStore, log *slog.Logger) {
	for {
		if err := SumClosedDays(ctx, s); err != nil && ctx.Err() == nil {
			log.Warn("cannot sum the clicks of past days; will try again", "error", err)
		}
		if backoff.Sleep(ctx, 5*time.Minute+rand.N(5*time.Minute)) != nil {
			return
		}
	}
}

// SumClosedDays takes each day that redirectors no longer write to, adds its rows
// to each link's sums, and removes them. No request then has to add up more than
// a few days of rows. Any number of creators may run it at once: they write the
// same values, and go through the days in the same order.
func SumClosedDays(ctx context.Context, s SumStore) error {
	// This leaves time for a last write that is slow, or made by a slow clock.
	const margin = time.Hour
	days, err := s.OpenDays(ctx)
	if err != nil {
		return err
	}
	for _, day := range days {
		if writable(day, time.Now().Add(-margin)) {
			break
		}
		if err := sumAndClose(ctx, s, day); err != nil {
			return fmt.Errorf("%s: %w", day.Start().Format(time.DateOnly), err)
		}
	}
	return nil
}

func sumAndClose(ctx context.Context, s SumStore, day link.Day) error {
	err := s.EachClickedLink(ctx, day, func(rows []link.ClickRow) error { return addToSums(ctx, s, rows) })
	if err != nil {
		return err
	}
	return s.CloseDay(ctx, day)
}

// addToSums takes one link's rows of one day. Some may be missing if another
// creator has closed the day meanwhile. The sums are read after the rows, so they
// then include the day already, and nothing is written.
func addToSums(ctx context.Context, s SumStore, rows []link.ClickRow) error {
	id, day := rows[0].Link, rows[0].Day
	allTime, err := readSum(ctx, s, id, link.AllTime, 0)
	if err != nil {
		return err
	}
	month := link.ClickSum{Period: link.OneMonth, Start: day.Month()}
	if allTime.Through >= month.Start && allTime.Through < day {
		month, err = readSum(ctx, s, id, link.OneMonth, month.Start)
		if err != nil {
			return err
		}
	}
	if allTime.Through >= day || month.Through >= day {
		return nil
	}

	daySum := link.ClickSum{Period: link.OneDay, Start: day, Through: day}
	var details [][]byte
	for _, row := range rows {
		daySum.Add(row.Count)
		details = append(details, row.Detail)
	}
	dayTally, err := merge(details...)
	if err != nil {
		return err
	}
	daySum.Detail = dayTally.Append(nil)

	monthTally, err := merge(daySum.Detail, month.Detail)
	if err != nil {
		return err
	}
	month.Add(daySum.Count)
	month.Through, month.Detail = day, monthTally.Append(nil)

	ever, err := merge(daySum.Detail, allTime.Detail)
	if err != nil {
		return err
	}
	allTime.Add(daySum.Count)
	allTime.Through, allTime.Detail = day, allTimeDetail(ever.First, ever.Last)

	return s.PutSums(ctx, id, []link.ClickSum{daySum, month, allTime})
}

// allTimeDetail is the Detail of an all-time sum, which keeps only the times of
// the first and last click. Its hours would grow without bound.
func allTimeDetail(first, last int64) []byte {
	return (&Tally{First: first, Last: last}).Append(nil)
}

// readSum returns an empty sum if there is none.
func readSum(ctx context.Context, s sumReader, id link.ID, period link.Period, start link.Day) (link.ClickSum, error) {
	sums, err := s.Sums(ctx, id, period, start, start)
	if len(sums) == 0 {
		return link.ClickSum{Period: period, Start: start}, err
	}
	return sums[0], err
}
