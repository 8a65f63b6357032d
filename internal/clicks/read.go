package clicks

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// Reader answers questions about stored clicks.
type Reader struct {
	store store.Clicks
	open  atomic.Pointer[openDays]
}

type openDays struct {
	days   []link.Day
	readAt time.Time
}

// NewReader reads from s.
func NewReader(s store.Clicks) *Reader { return &Reader{store: s} }

// recent returns the writers' rows of a link and its all-time sum, which may
// include some of them. The rows are read first: one that is summed and removed
// in between is then found in the sum.
func (r *Reader) recent(ctx context.Context, id link.ID, withDetail bool) ([]link.ClickRow, link.ClickSum, error) {
	open := r.open.Load()
	if now := time.Now(); open == nil || now.Sub(open.readAt) > time.Minute {
		days, err := r.store.OpenDays(ctx)
		if err != nil {
			return nil, link.ClickSum{}, err
		}
		// These are the days that writers can open before the list is read again.
		days = append(days, link.DayOf(now)-1, link.DayOf(now), link.DayOf(now.Add(2*time.Minute)))
		slices.Sort(days)
		open = &openDays{slices.Compact(days), now}
		r.open.Store(open)
	}
	rows, err := r.store.ClickRows(ctx, id, open.days, withDetail)
	if err != nil {
		return nil, link.ClickSum{}, err
	}
	all, err := sumAt(ctx, r.store, id, link.AllTime, 0)
	return rows, all, err
}

// Total is all of a link's visits.
func (r *Reader) Total(ctx context.Context, id link.ID) (link.Count, error) {
	rows, all, err := r.recent(ctx, id, false)
	for _, row := range rows {
		if row.Day > all.Through {
			all.Add(row.Count)
		}
	}
	return all.Count, err
}

// Stats is a link's visits in a range.
type Stats struct {
	link.Count
	// Imported clicks have no dates, so they count only in a link's whole life, and in nothing below.
	Imported    int64
	From, To    time.Time
	First, Last time.Time // the link's first and last click ever; zero for none
	Series      []Point
	// Shares cover the whole UTC days that the range touches, largest first and Other last.
	Shares [dimensions][]Share
}

// Stats reads a month's sum for each month in the range, and no more than a
// month of days at each end.
func (r *Reader) Stats(ctx context.Context, l link.Link, q Range) (Stats, error) {
	rows, all, err := r.recent(ctx, l.ID, true)
	if err != nil {
		return Stats{}, err
	}
	var ever adder
	var tally Tally
	for _, part := range append(rows, link.ClickRow{Detail: all.Detail}) {
		if len(part.Detail) > 0 {
			if err := tally.decode(part.Detail); err != nil {
				return Stats{}, err
			}
			ever.addTimes(&tally)
		}
	}
	stats := Stats{First: link.FromMillis(ever.first), Last: link.FromMillis(ever.last)}
	series, err := newSeries(q, time.UnixMilli(min(l.CreatedAt.UnixMilli(), cmp.Or(ever.first, l.CreatedAt.UnixMilli()))))
	if err != nil {
		return Stats{}, err
	}
	first, last := link.DayOf(series.from), link.DayOf(series.to.Add(-1))

	if len(series.points) == 0 {
		last = first - 1 // the range ends before the link began
	}
	parts, err := r.summed(ctx, l.ID, first, min(last, all.Through))
	if err != nil {
		return Stats{}, err
	}
	for _, row := range rows {
		if row.Day > all.Through && first <= row.Day && row.Day <= last {
			parts = append(parts, link.ClickSum{Count: row.Count, Detail: row.Detail})
		}
	}

	var shares adder
	var clicks int64
	for _, part := range parts {
		if err := tally.decode(part.Detail); err != nil {
			return Stats{}, err
		}
		shares.addShares(&tally)
		series.add(tally.Hours)
		clicks += part.Clicks
	}
	stats.From, stats.To, stats.Series, stats.Count = series.from, series.to, series.points, series.total
	if q.From.IsZero() && q.To.IsZero() {
		stats.Imported = l.ImportedClicks
		stats.Clicks += stats.Imported
	}
	for d := range dimensions {
		stats.Shares[d] = withOther(shares.ranked(d), clicks)
	}
	return stats, nil
}

// summed returns sums that cover just the days from first to last.
func (r *Reader) summed(ctx context.Context, id link.ID, first, last link.Day) ([]link.ClickSum, error) {
	if last < first {
		return nil, nil
	}
	months, err := r.store.Sums(ctx, id, link.OneMonth, first.Month(), last)
	if err != nil {
		return nil, err
	}
	var parts []link.ClickSum
	for _, month := range months {
		if first <= month.Start && month.Through <= last {
			parts = append(parts, month)
			continue
		}
		days, err := r.store.Sums(ctx, id, link.OneDay, max(first, month.Start), min(last, month.Through))
		if err != nil {
			return nil, err
		}
		parts = append(parts, days...)
	}
	return parts, nil
}

func withOther(shares []Share, clicks int64) []Share {
	for _, s := range shares {
		clicks -= s.Clicks
	}
	if clicks > 0 {
		shares = append(shares, Share{Other, clicks})
	}
	return shares
}

// Overview is a scope's visits in some whole UTC days.
type Overview struct {
	link.Count
	Series []Point
	// Leaders are best first. Each writer names only its own best links of a
	// day, so a link's clicks may be too low, the more so down the list.
	Leaders []*Leader
}

// Overview covers today and the days before it, so many in all.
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
	var o Overview
	leaders := map[link.ID]*Leader{}
	for i := range rows {
		point := Point{Start: (first + link.Day(i)).Start()}
		for _, row := range rows[i] {
			point.Add(row.Count)
			if err := addLeaders(leaders, row.Top); err != nil {
				return Overview{}, err
			}
		}
		o.Add(point.Count)
		o.Series = append(o.Series, point)
	}
	o.Leaders = rankLeaders(leaders)
	return o, nil
}
