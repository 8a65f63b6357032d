package clicks

import (
	"context"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// rangeRead is one reading of some links' tallies in a range.
type rangeRead struct {
	store sumReader
	hours hourRange
	visit func(index int, t *Tally) error
	times clickTimes
}

// readRange calls visit with tallies that together have each of the links' visits in the range once, and with
// their link's index in ids. They may have other hours too, and visit must not keep them.
// It returns the times of the links' first and last click ever.
func (r *Reader) readRange(ctx context.Context, ids []link.ID, hours hourRange, visit func(index int, t *Tally) error) (clickTimes, error) {
	// A link's sums grow with its visits, to about a megabyte for a year of a busy one. So
	// quiet links are all read together, and busy ones a few dozen at a time.
	const busyLinkVisits, visitsAtOnce = 20_000, 1_000_000
	snapshots, err := r.Snapshots(ctx, ids, WithDetail)
	if err != nil {
		return clickTimes{}, err
	}
	read := rangeRead{store: r.store, hours: hours, visit: visit}
	var tally Tally
	var summed []summedLink
	var visits int64
	for i, snapshot := range snapshots {
		if err := read.openDays(i, snapshot, &tally); err != nil {
			return clickTimes{}, err
		}
		if through := snapshot.allTime.Through; through > 0 && through >= hours.firstDay() {
			summed, visits = append(summed, summedLink{ids[i], i, through}), visits+min(snapshot.allTime.Visits(), busyLinkVisits)
		}
		if visits >= visitsAtOnce || i == len(snapshots)-1 {
			if err := read.closedDays(ctx, summed); err != nil {
				return clickTimes{}, err
			}
			summed, visits = nil, 0
		}
	}
	return read.times, nil
}

// openDays visits a link's rows, and notes the times of its first and last click.
func (r *rangeRead) openDays(index int, s Snapshot, scratch *Tally) error {
	if len(s.allTime.Detail) > 0 {
		if err := scratch.decode(s.allTime.Detail); err != nil {
			return err
		}
		r.times.add(scratch.First, scratch.Last)
	}
	for _, row := range s.rows {
		if row.Day <= s.allTime.Through {
			continue
		}
		if err := scratch.decode(row.Detail); err != nil {
			return err
		}
		r.times.add(scratch.First, scratch.Last)
		if err := r.visit(index, scratch); err != nil {
			return err
		}
	}
	return nil
}

// summedLink is a link whose sums are being read.
type summedLink struct {
	id      link.ID
	index   int       // among all that were asked about
	through units.Day // the last day that its snapshot leaves to the sums
}

func idsOf(links []summedLink) []link.ID {
	ids := make([]link.ID, len(links))
	for i, l := range links {
		ids[i] = l.id
	}
	return ids
}

// closedDays reads the sums from coarse to fine: whole months, the days of a month that
// the range cuts, and the hours of such a day.
func (r *rangeRead) closedDays(ctx context.Context, summed []summedLink) error {
	firstDay, lastDay := r.hours.firstDay(), r.hours.lastDay()
	cutMonths, err := r.wholeSums(ctx, summed, store.OneMonth, firstDay.Month(), lastDay)
	if err != nil {
		return err
	}
	for month, cut := range cutMonths {
		endOfMonth := (month + 31).Month() - 1
		cutDays, err := r.wholeSums(ctx, cut.links, store.OneDay, max(month, firstDay), min(endOfMonth, lastDay))
		if err != nil {
			return err
		}
		for day, cut := range cutDays {
			if err := r.hoursOfDay(ctx, day, cut); err != nil {
				return err
			}
		}
	}
	return nil
}

// cutSums is the sums for one month or day that could not be taken whole, and their links.
type cutSums struct {
	links   []summedLink
	details [][]byte
}

// wholeSums visits the sums of one period that lie within the range. It returns, by their Start, those that need a closer look.
func (r *rangeRead) wholeSums(ctx context.Context, links []summedLink, period store.Period, from, to units.Day) (map[units.Day]cutSums, error) {
	if len(links) == 0 || to < from {
		return nil, nil
	}
	sumsByLink, err := r.store.Sums(ctx, idsOf(links), period, from, to)
	if err != nil {
		return nil, err
	}
	left := map[units.Day]cutSums{}
	var tally Tally
	for i, l := range links {
		for _, stored := range sumsByLink[i] {
			if stored.Start > l.through {
				continue // it was summed after the snapshot, whose rows have it
			}
			if err := tally.decode(stored.Detail); err != nil {
				return nil, err
			}
			if stored.Through > l.through || r.hours.cuts(&tally) {
				cut := left[stored.Start]
				left[stored.Start] = cutSums{append(cut.links, l), append(cut.details, stored.Detail)}
			} else if err := r.visit(l.index, &tally); err != nil {
				return nil, err
			}
		}
	}
	return left, nil
}

// hoursOfDay visits the parts of a day that the range cuts.
func (r *rangeRead) hoursOfDay(ctx context.Context, day units.Day, cut cutSums) error {
	sumsByLink, err := r.store.Sums(ctx, idsOf(cut.links), store.DayByHour, day, day)
	if err != nil {
		return err
	}
	for i, l := range cut.links {
		var stored DayTally
		if len(sumsByLink[i]) > 0 {
			stored.Parts, err = decodeParts(sumsByLink[i][0].Detail)
		} else {
			err = stored.decode(cut.details[i])
		}
		if err != nil {
			return err
		}
		for _, part := range stored.finestTallies() {
			if err := r.visit(l.index, &part); err != nil {
				return err
			}
		}
	}
	return nil
}
