package clicks

import (
	"context"
	"time"

	"billet/internal/link"
)

// Stats is a link's visits in a range.
type Stats struct {
	link.Count
	// Imported clicks have no dates. They are in Count only when the range is the
	// link's whole life, and never in Series or Shares.
	Imported    int64
	From, To    time.Time
	First, Last time.Time // the link's first and last click ever; zero for none
	Series      []Point
	// Shares cover the whole UTC days that the range touches, largest first and Other last.
	Shares [dimensions][]Share
}

// Stats returns a link's visits in a range. It reads one sum for each whole month
// in the range, and no more than a month of days at each end.
func (r *Reader) Stats(ctx context.Context, l link.Link, asked Range) (Stats, error) {
	snapshot, err := r.Snapshot(ctx, l.ID, WithDetail)
	if err != nil {
		return Stats{}, err
	}
	rows, allTime := snapshot.rows, snapshot.allTime
	firstClick, lastClick, err := firstAndLastClick(rows, allTime)
	if err != nil {
		return Stats{}, err
	}
	// The range starts at the link's creation, unless the clicks turn out to be older, as imported ones can be.
	series, err := newSeries(asked, l.CreatedAt)
	if err != nil {
		return Stats{}, err
	}
	firstDay, lastDay := series.days()
	if asked.From.IsZero() {
		firstDay, lastDay = 0, link.DayOf(series.to.Add(-time.Nanosecond))
	}
	parts, err := r.sumsCovering(ctx, l.ID, firstDay, min(lastDay, allTime.Through))
	if err != nil {
		return Stats{}, err
	}
	for _, row := range rows {
		if row.Day > allTime.Through && firstDay <= row.Day && row.Day <= lastDay {
			parts = append(parts, link.ClickSum{Count: row.Count, Detail: row.Detail})
		}
	}

	var breakdown tallyAdder
	var clicksInBreakdown int64
	var tally Tally
	var hours []Hour
	for _, part := range parts {
		if err := tally.decode(part.Detail); err != nil {
			return Stats{}, err
		}
		hours = append(hours, tally.Hours...)
		breakdown.addShares(&tally)
		clicksInBreakdown += part.Clicks
	}
	if beginning := earliest(hours, l.CreatedAt); beginning.Before(l.CreatedAt) {
		if series, err = newSeries(asked, beginning); err != nil {
			return Stats{}, err
		}
	}
	series.add(hours)
	stats := Stats{Count: series.total, From: series.from, To: series.to, First: firstClick, Last: lastClick, Series: series.points}
	if asked.From.IsZero() && asked.To.IsZero() {
		stats.Imported = l.ImportedClicks
		stats.Clicks += stats.Imported
	}
	for d := range dimensions {
		stats.Shares[d] = withOther(breakdown.topShares(d), clicksInBreakdown)
	}
	return stats, nil
}

// earliest returns the start of the first of the hours, or latest if that is earlier still.
func earliest(hours []Hour, latest time.Time) time.Time {
	first := latest.Unix()
	for _, hour := range hours {
		first = min(first, hour.Number*3600)
	}
	return time.Unix(first, 0)
}

func firstAndLastClick(rows []link.ClickRow, allTime link.ClickSum) (first, last time.Time, err error) {
	details := [][]byte{allTime.Detail}
	for _, row := range rows {
		details = append(details, row.Detail)
	}
	var ever tallyAdder
	var tally Tally
	for _, detail := range details {
		if len(detail) == 0 {
			continue
		}
		if err := tally.decode(detail); err != nil {
			return time.Time{}, time.Time{}, err
		}
		ever.addTimes(&tally)
	}
	return link.FromMillis(ever.first), link.FromMillis(ever.last), nil
}

// sumsCovering returns sums that cover exactly the days from first to last: those
// of the months that fit, and of single days for the rest.
func (r *Reader) sumsCovering(ctx context.Context, id link.ID, first, last link.Day) ([]link.ClickSum, error) {
	if last < first {
		return nil, nil
	}
	months, err := r.store.Sums(ctx, id, link.OneMonth, first.Month(), last)
	if err != nil {
		return nil, err
	}
	var sums []link.ClickSum
	for _, month := range months {
		if first <= month.Start && month.Through <= last {
			sums = append(sums, month)
			continue
		}
		days, err := r.store.Sums(ctx, id, link.OneDay, max(first, month.Start), min(last, month.Through))
		if err != nil {
			return nil, err
		}
		sums = append(sums, days...)
	}
	return sums, nil
}

// withOther adds a share for the clicks of the total that the shares leave over.
func withOther(shares []Share, total int64) []Share {
	rest := total
	for _, share := range shares {
		rest -= share.Clicks
	}
	if rest > 0 {
		shares = append(shares, Share{Other, rest})
	}
	return shares
}
