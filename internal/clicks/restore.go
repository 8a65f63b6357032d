package clicks

import (
	"context"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// RestoreStore is the part of store.Clicks that Restore needs.
type RestoreStore interface {
	PutClicks(ctx context.Context, rows []store.ClickRow) error
	PutSums(ctx context.Context, id link.ID, sums []store.ClickSum) error
}

// Restore stores a History, as an import does, under an id that has no visits
// yet. The days that redirectors may still add to become rows, and the others sums.
func Restore(ctx context.Context, s RestoreStore, id link.ID, history []DayTally) error {
	now := time.Now()
	var closed []DayTally
	var rows []store.ClickRow
	for _, day := range history {
		if !Writable(day.Day, now) {
			closed = append(closed, day)
			continue
		}
		for i, part := range day.finestTallies() {
			rows = append(rows, store.ClickRow{Link: id, Day: day.Day, Writer: int64(i), Count: part.Count(), Detail: part.Append(nil)})
		}
	}
	if err := restoreSums(ctx, s, id, closed); err != nil {
		return err
	}
	return s.PutClicks(ctx, rows)
}

// restoreSums makes one write for each month, with the all-time sum up to its end. A busy month takes several.
func restoreSums(ctx context.Context, s RestoreStore, id link.ID, history []DayTally) error {
	const maxWriteBytes = 1 << 20
	allTime := store.ClickSum{Period: store.AllTime}
	var ever clickTimes
	for _, days := range splitByMonth(history) {
		var month tallyAdder
		var sums []store.ClickSum
		bytes := 0
		for _, day := range days {
			if bytes > maxWriteBytes {
				if err := s.PutSums(ctx, id, sums); err != nil {
					return err
				}
				sums, bytes = nil, 0
			}
			for _, sum := range day.sums() {
				sums, bytes = append(sums, sum), bytes+len(sum.Detail)
			}
			if err := month.add(&day.Tally); err != nil {
				return err
			}
		}
		tally, through := month.tally(), days[len(days)-1].Day
		ever.add(tally.First, tally.Last)
		allTime.Add(tally.Count())
		allTime.Through, allTime.Detail = through, allTimeDetail(ever.first, ever.last)
		monthSum := store.ClickSum{Period: store.OneMonth, Start: through.Month(), Through: through, Count: tally.Count(), Detail: tally.Append(nil)}
		if err := s.PutSums(ctx, id, append(sums, monthSum, allTime)); err != nil {
			return err
		}
	}
	return nil
}

// splitByMonth groups days that are in order.
func splitByMonth(history []DayTally) [][]DayTally {
	var months [][]DayTally
	for i, day := range history {
		if i == 0 || day.Day.Month() != history[i-1].Day.Month() {
			months = append(months, nil)
		}
		last := len(months) - 1
		months[last] = append(months[last], day)
	}
	return months
}
