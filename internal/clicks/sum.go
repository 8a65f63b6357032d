package clicks

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

// KeepSumming calls SumClosedDays every few minutes, until ctx ends.
func KeepSumming(ctx context.Context, s store.Clicks, log *slog.Logger) {
	for {
		if err := SumClosedDays(ctx, s); err != nil && ctx.Err() == nil {
			log.Warn("cannot sum the clicks of past days; will try again", "error", err)
		}
		if backoff.Sleep(ctx, 5*time.Minute+rand.N(5*time.Minute)) != nil {
			return
		}
	}
}

// SumClosedDays folds the writers' rows of each day that they have given up on
// into each link's sums, so that no request has to add up more than a few days.
// Any number may run at once: they write the same values, and go through the
// days in the same order.
func SumClosedDays(ctx context.Context, s store.Clicks) error {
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
		err := s.EachClickedLink(ctx, day, func(rows []link.ClickRow) error { return sumDay(ctx, s, rows) })
		if err == nil {
			err = s.CloseDay(ctx, day)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", day.Start().Format(time.DateOnly), err)
		}
	}
	return nil
}

// sumDay takes one link's rows of one day. They may be incomplete if a rival has
// closed the day meanwhile, but then the sums, read after them, show it as done.
func sumDay(ctx context.Context, s store.Clicks, rows []link.ClickRow) error {
	id, day := rows[0].Link, rows[0].Day
	all, err := sumAt(ctx, s, id, link.AllTime, 0)
	if err != nil || all.Through >= day {
		return err
	}
	month := link.ClickSum{Period: link.OneMonth, Start: day.Month()}
	if all.Through >= month.Start {
		if month, err = sumAt(ctx, s, id, link.OneMonth, month.Start); err != nil || month.Through >= day {
			return err
		}
	}

	sums := []link.ClickSum{{Period: link.OneDay, Start: day}, month, all}
	var added link.Count
	var details [][]byte
	for _, row := range rows {
		added.Add(row.Count)
		details = append(details, row.Detail)
	}
	for i := range sums {
		tally, err := merge(append(details, sums[i].Detail)...)
		if err != nil {
			return err
		}
		if i == 0 {
			details = [][]byte{tally.Append(nil)}
		}
		if sums[i].Period == link.AllTime {
			tally = Tally{First: tally.First, Last: tally.Last}
		}
		sums[i].Add(added)
		sums[i].Through, sums[i].Detail = day, tally.Append(nil)
	}
	return s.PutSums(ctx, id, sums)
}

// sumAt returns an empty sum if there is none.
func sumAt(ctx context.Context, s store.Clicks, id link.ID, period link.Period, start link.Day) (link.ClickSum, error) {
	sums, err := s.Sums(ctx, id, period, start, start)
	if len(sums) == 0 {
		return link.ClickSum{Period: period, Start: start}, err
	}
	return sums[0], err
}
