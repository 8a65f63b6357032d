package clicks

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
)

// ReaderStore is the part of store.Clicks that a Reader needs.
type ReaderStore interface {
	sumReader
	OpenDays(ctx context.Context) ([]link.Day, error)
	AllTimeSums(ctx context.Context, ids []link.ID) ([]link.ClickSum, error)
	ClickRows(ctx context.Context, ids []link.ID, days []link.Day, withDetail bool) ([]link.ClickRow, error)
	OverviewRows(ctx context.Context, scope string, day link.Day) ([]link.OverviewRow, error)
	EraseClicks(ctx context.Context, id link.ID, days []link.Day) error
}

// Reader answers questions about stored clicks.
type Reader struct {
	store      ReaderStore
	cachedDays atomic.Pointer[openDayList]
}

type openDayList struct {
	days   []link.Day
	readAt time.Time
}

// NewReader reads from s.
func NewReader(s ReaderStore) *Reader { return &Reader{store: s} }

// openDays lists the days that may have rows. It asks the store once a minute at most.
func (r *Reader) openDays(ctx context.Context) ([]link.Day, error) {
	const maxAge = time.Minute
	now := time.Now()
	cached := r.cachedDays.Load()
	if cached != nil && now.Sub(cached.readAt) <= maxAge {
		return cached.days, nil
	}
	days, err := r.store.OpenDays(ctx)
	if err != nil {
		return nil, err
	}
	// Redirectors may open these days before the list is read again.
	days = append(days, link.DayOf(now)-1, link.DayOf(now), link.DayOf(now.Add(2*maxAge)))
	slices.Sort(days)
	days = slices.Compact(days)
	r.cachedDays.Store(&openDayList{days, now})
	return days, nil
}

// These say whether a Snapshot's rows are read with their Detail.
const (
	WithDetail    = true
	WithoutDetail = false
)

// Snapshot is a link's clicks at one moment: its rows of the open days, and its
// all-time sum. The sum already includes any row of a day up to its Through.
type Snapshot struct {
	id      link.ID
	rows    []link.ClickRow
	allTime link.ClickSum
}

// Snapshots reads one for each id. The rows are read first, so that one which is
// summed and removed in between is found in the sum.
func (r *Reader) Snapshots(ctx context.Context, ids []link.ID, detail bool) ([]Snapshot, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	days, err := r.openDays(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := r.store.ClickRows(ctx, ids, days, detail)
	if err != nil {
		return nil, err
	}
	sums, err := r.store.AllTimeSums(ctx, ids)
	if err != nil {
		return nil, err
	}
	rowsByLink := map[link.ID][]link.ClickRow{}
	for _, row := range rows {
		rowsByLink[row.Link] = append(rowsByLink[row.Link], row)
	}
	snapshots := make([]Snapshot, len(ids))
	for i, id := range ids {
		snapshots[i] = Snapshot{id: id, rows: rowsByLink[id], allTime: sums[i]}
	}
	return snapshots, nil
}

// Snapshot is Snapshots for one link.
func (r *Reader) Snapshot(ctx context.Context, id link.ID, detail bool) (Snapshot, error) {
	snapshots, err := r.Snapshots(ctx, []link.ID{id}, detail)
	if err != nil {
		return Snapshot{}, err
	}
	return snapshots[0], nil
}

// Total is all of the link's visits.
func (s Snapshot) Total() link.Count {
	total := s.allTime.Count
	for _, row := range s.rows {
		if row.Day > s.allTime.Through {
			total.Add(row.Count)
		}
	}
	return total
}

// Total is all of a link's visits.
func (r *Reader) Total(ctx context.Context, id link.ID) (link.Count, error) {
	snapshot, err := r.Snapshot(ctx, id, WithoutDetail)
	return snapshot.Total(), err
}

// Overview is the visits to an owner's links, or to the whole site's, in some whole UTC days.
type Overview struct {
	link.Count
	Series []Point
	// TopLinks are best first. Each redirector names only its own best links of
	// a day, so a link's clicks may be too low, the more so down the list.
	TopLinks []*TopLink
}

// Overview covers the given number of days, ending with today. The scope is an
// owner, or empty for the whole site.
func (r *Reader) Overview(ctx context.Context, scope string, days int) (Overview, error) {
	first := link.DayOf(time.Now()) - link.Day(days-1)
	rows := make([][]link.OverviewRow, days)
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(8)
	for i := range rows {
		reads.Go(func() (err error) {
			rows[i], err = r.store.OverviewRows(ctx, scope, first+link.Day(i))
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return Overview{}, err
	}
	var overview Overview
	topLinks := map[link.ID]*TopLink{}
	for i := range rows {
		point := Point{Start: (first + link.Day(i)).Start()}
		for _, row := range rows[i] {
			point.Add(row.Count)
			if err := addTopLinks(topLinks, row.Top); err != nil {
				return Overview{}, err
			}
		}
		overview.Add(point.Count)
		overview.Series = append(overview.Series, point)
	}
	overview.TopLinks = rankTopLinks(topLinks)
	return overview, nil
}
