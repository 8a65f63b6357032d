package clicks

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// DayTally is all of a link's visits on one UTC day.
type DayTally struct {
	Day link.Day
	Tally
}

// Count adds up the hours.
func (d DayTally) Count() (sum link.Count) {
	for _, h := range d.Hours {
		sum.Add(h.Count)
	}
	return sum
}

// History returns every day on which a link had visits, in order.
func (r *Reader) History(ctx context.Context, id link.ID) ([]DayTally, error) {
	rows, all, err := r.recent(ctx, id, true)
	var sums []link.ClickSum
	if err == nil && all.Through > 0 {
		sums, err = r.store.Sums(ctx, id, link.OneDay, 0, all.Through)
	}
	if err != nil {
		return nil, err
	}
	details := map[link.Day][][]byte{}
	for _, sum := range sums {
		details[sum.Start] = [][]byte{sum.Detail}
	}
	for _, row := range rows {
		if row.Day > all.Through {
			details[row.Day] = append(details[row.Day], row.Detail)
		}
	}
	var history []DayTally
	for _, day := range slices.Sorted(maps.Keys(details)) {
		tally, err := merge(details[day]...)
		if err != nil {
			return nil, err
		}
		history = append(history, DayTally{day, tally})
	}
	return history, nil
}

// Erase removes all of a link's visits.
func (r *Reader) Erase(ctx context.Context, id link.ID) error {
	// A deletion costs Cassandra a tombstone even where there is nothing.
	rows, all, err := r.recent(ctx, id, false)
	if err != nil || len(rows) == 0 && all.Through == 0 {
		return err
	}
	days := map[link.Day]bool{}
	for _, row := range rows {
		days[row.Day] = true
	}
	return r.store.EraseClicks(ctx, id, slices.Collect(maps.Keys(days)))
}

// Restore gives a History to an id that has no visits yet. The days that
// redirectors may still add to become rows, and the others sums.
func Restore(ctx context.Context, s store.Clicks, id link.ID, history []DayTally) error {
	now := time.Now()
	all := link.ClickSum{Period: link.AllTime}
	var times adder
	for len(history) > 0 && !writable(history[0].Day, now) {
		month := link.ClickSum{Period: link.OneMonth, Start: history[0].Day.Month()}
		var sums []link.ClickSum
		var details [][]byte
		for ; len(history) > 0 && history[0].Day.Month() == month.Start && !writable(history[0].Day, now); history = history[1:] {
			d := history[0]
			sum := link.ClickSum{Period: link.OneDay, Start: d.Day, Through: d.Day, Count: d.Count(), Detail: d.Append(nil)}
			sums, details, month.Through = append(sums, sum), append(details, sum.Detail), d.Day
			month.Add(sum.Count)
			times.addTimes(&d.Tally)
		}
		tally, err := merge(details...)
		if err != nil {
			return err
		}
		all.Add(month.Count)
		month.Detail, all.Detail, all.Through = tally.Append(nil), (&Tally{First: times.first, Last: times.last}).Append(nil), month.Through
		if err := s.PutSums(ctx, id, append(sums, month, all)); err != nil {
			return err
		}
	}
	var rows []link.ClickRow
	for _, d := range history {
		rows = append(rows, link.ClickRow{Link: id, Day: d.Day, Count: d.Count(), Detail: d.Append(nil)})
	}
	return s.PutClicks(ctx, rows)
}

// RestoredOverviews puts restored links in the totals and top links of their owners
// and the site. It is safe for concurrent use, and its zero value is ready.
type RestoredOverviews struct {
	mu     sync.Mutex
	boards boards
}

// Add takes a link whose history was restored.
func (r *RestoredOverviews) Add(l link.Link, history []DayTally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.boards == nil {
		r.boards = boards{}
	}
	for _, d := range history {
		if count := d.Count(); d.Day > link.DayOf(time.Now())-store.OverviewDays {
			r.boards.add(l.Owner, l.String(), link.ClickRow{Link: l.ID, Day: d.Day, Count: count}, count)
		}
	}
}

// Flush stores what was added since it last succeeded.
func (r *RestoredOverviews) Flush(ctx context.Context, s store.ClickWriter) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.boards.flush(ctx, s)
}
