package store

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
)

// OverviewDays is the least number of days for which a OverviewRow is kept.
const OverviewDays = 40

// ClickWriter is what a redirector needs in order to count. Of two writes to a
// row, the one with more visits stays, in whichever order they arrive.
type ClickWriter interface {
	// PutClicks writes the rows, and opens their days.
	PutClicks(ctx context.Context, rows []link.ClickRow) error
	PutOverviewRows(ctx context.Context, rows []link.OverviewRow) error
}

// Clicks is what reading and summing clicks needs.
type Clicks interface {
	ClickWriter

	// OpenDays lists the days that have writers' rows, oldest first.
	OpenDays(ctx context.Context) ([]link.Day, error)

	// ClickRows returns a link's rows of some open days, in no order.
	ClickRows(ctx context.Context, id link.ID, days []link.Day, withDetail bool) ([]link.ClickRow, error)

	// EachClickedLink calls visit, perhaps concurrently, with all the rows of
	// each link in a day. It holds only a bounded number of them at once.
	EachClickedLink(ctx context.Context, day link.Day, visit func([]link.ClickRow) error) error

	// CloseDay removes a day's rows.
	CloseDay(ctx context.Context, day link.Day) error

	// Sums returns a link's sums of one kind that start from one day to another, in order.
	Sums(ctx context.Context, id link.ID, period link.Period, from, to link.Day) ([]link.ClickSum, error)

	// PutSums writes all of the sums or none. Of two writes to a sum, the one
	// with the later Through stays.
	PutSums(ctx context.Context, id link.ID, sums []link.ClickSum) error

	// EraseClicks removes a link's sums, and its rows of some open days. The id
	// can have none afterwards.
	EraseClicks(ctx context.Context, id link.ID, days []link.Day) error

	// OverviewRows returns a scope's rows of a day, in no order.
	OverviewRows(ctx context.Context, scope string, day link.Day) ([]link.OverviewRow, error)
}

// VisitByLink helps a store to implement EachClickedLink. The page function
// returns the rows that follow one in the order of link and writer.
func VisitByLink(ctx context.Context, visit func([]link.ClickRow) error, page func(after link.ClickRow, limit int) ([]link.ClickRow, error)) error {
	const pageSize, visitors = 1000, 16
	visits, ctx := errgroup.WithContext(ctx)
	visits.SetLimit(visitors)
	var last link.ClickRow
	var pending []link.ClickRow
	send := func() {
		if rows := pending; len(rows) > 0 {
			visits.Go(func() error { return visit(rows) })
		}
		pending = nil
	}
	for {
		rows, err := page(last, pageSize)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return cmp.Or(visits.Wait(), err)
		}
		for _, row := range rows {
			if row.Link != last.Link {
				send()
			}
			pending, last = append(pending, row), row
		}
		if len(rows) < pageSize {
			send()
			return visits.Wait()
		}
	}
}
