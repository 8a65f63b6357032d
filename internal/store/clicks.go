package store

import (
	"context"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/units"
)

// ClickWriter is what a redirector needs in order to store the clicks that it
// counted. If a row is written twice, the write with more visits is kept, in
// whichever order the two arrive.
type ClickWriter interface {
	// PutClicks writes the rows. Their days are then listed by OpenDays.
	PutClicks(ctx context.Context, rows []ClickRow) error

	// VisitorKey returns the secret that all redirectors share for a day. If there is
	// none yet, it is the proposal. The store forgets it soon after the day's end.
	VisitorKey(ctx context.Context, day units.Day, proposal []byte) ([]byte, error)
}

// Clicks is what a creator needs in order to read clicks and to sum them.
//
// A day is open while it has ClickRows, which redirectors write. Creators later
// add those rows to each link's ClickSums, and close the day.
type Clicks interface {
	ClickWriter

	// OpenDays lists the open days, oldest first.
	OpenDays(ctx context.Context) ([]units.Day, error)

	// ClickRows returns some links' rows for the given open days, in no order.
	ClickRows(ctx context.Context, ids []link.ID, days []units.Day, withDetail bool) ([]ClickRow, error)

	// ClickShards lists, lowest first, the shards over which an open day's links are spread.
	ClickShards(ctx context.Context, day units.Day) ([]int, error)

	// EachClickedLink calls visit once for each link that has rows in a shard of a
	// day, with all of that link's rows. Calls may be concurrent. The number of rows
	// in memory is bounded.
	EachClickedLink(ctx context.Context, day units.Day, shard int, visit func([]ClickRow) error) error

	// CloseDay removes a day's rows.
	CloseDay(ctx context.Context, day units.Day) error

	// Sums returns each link's sums of one period with from <= Start <= to, oldest first.
	Sums(ctx context.Context, ids []link.ID, period Period, from, to units.Day) ([][]ClickSum, error)

	// AllTimeSums returns that sum of each link. Where there is none, it gives the zero ClickSum.
	AllTimeSums(ctx context.Context, ids []link.ID) ([]ClickSum, error)

	// PutSums writes all of the sums or none. If a sum is written twice, the write
	// with the later Through is kept.
	PutSums(ctx context.Context, id link.ID, sums []ClickSum) error

	// EraseClicks removes a link's sums, and its rows for the given open days.
	// Clicks cannot be stored under that id again.
	EraseClicks(ctx context.Context, id link.ID, days []units.Day) error
}

// VisitByLink helps a store to implement EachClickedLink. It reads pages of rows
// and groups them by link. readPage must return the rows that follow a given row,
// sorted by link and then by writer.
func VisitByLink(ctx context.Context, visit func([]ClickRow) error, readPage func(after ClickRow, limit int) ([]ClickRow, error)) error {
	const pageSize, parallelVisits = 1000, 16
	visits, ctx := errgroup.WithContext(ctx)
	visits.SetLimit(parallelVisits)
	startVisit := func(rows []ClickRow) {
		if len(rows) > 0 {
			visits.Go(func() error { return visit(rows) })
		}
	}

	var lastRow ClickRow
	var rowsOfLink []ClickRow // one link's rows can span several pages
	for {
		page, err := readPage(lastRow, pageSize)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			// A failed visit cancels ctx, so its error is the cause and comes first.
			if visitErr := visits.Wait(); visitErr != nil {
				return visitErr
			}
			return err
		}
		for _, row := range page {
			if row.Link != lastRow.Link {
				startVisit(rowsOfLink)
				rowsOfLink = nil
			}
			rowsOfLink = append(rowsOfLink, row)
			lastRow = row
		}
		if len(page) < pageSize {
			startVisit(rowsOfLink)
			return visits.Wait()
		}
	}
}
