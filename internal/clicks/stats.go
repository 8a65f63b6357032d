package clicks

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// Stats is the visits to some links in a range. The Series, each list of Shares, the
// Destinations and ByLink all add up to the Count.
type Stats struct {
	link.Count
	From, To    time.Time
	First, Last time.Time // the first and last click ever; zero for none
	Series      []Point
	// Shares are largest first, with Other last.
	Shares       [dimensions][]Share
	Destinations []Destination
	ByLink       []link.Count // one for each id that was asked about
	TopLinks     []link.Ref   // of totals, in about the order of their clicks

	// Visitors estimates the people who clicked. Each counts once for each UTC day.
	Visitors int64
	// Unidentified clicks were counted with no record of their visitors.
	Unidentified int64
	// Unsplit clicks lie on a day that the range cuts, and that has no breakdown by
	// the hour. They are under Other, and Unidentified too.
	Unsplit int64
}

// Stats returns a link's visits in a range. One without a From starts with the link.
func (r *Reader) Stats(ctx context.Context, l link.Link, asked Range) (Stats, error) {
	return r.addUp(ctx, []link.ID{l.ID}, asked, l.CreatedAt, l.Targets())
}

// StatsOfAll is Stats for many links or totals together. Without a From, the range
// starts at beginning, or at the first visit if that is earlier.
func (r *Reader) StatsOfAll(ctx context.Context, ids []link.ID, asked Range, beginning time.Time) (Stats, error) {
	return r.addUp(ctx, ids, asked, beginning, nil)
}

func (r *Reader) addUp(ctx context.Context, ids []link.ID, asked Range, beginning time.Time, targets []string) (Stats, error) {
	// These bound the memory: a busy link's sums for a year take about a megabyte.
	const idsAtOnce, parallelGroups = 50, 4
	series, err := newSeries(asked, beginning)
	if err != nil {
		return Stats{}, err
	}
	sum := newRangeAdder(series, asked.From.IsZero(), len(ids))
	groups, ctx := errgroup.WithContext(ctx)
	groups.SetLimit(parallelGroups)
	for start := 0; start < len(ids); start += idsAtOnce {
		groups.Go(func() error { return r.addLinks(ctx, sum, ids[start:min(start+idsAtOnce, len(ids))], start) })
	}
	if err := groups.Wait(); err != nil {
		return Stats{}, err
	}
	hours := sum.allHours()
	// Imported clicks can be older than their link.
	if len(hours) > 0 && asked.From.IsZero() && hours[0].Number*3600 < beginning.Unix() {
		if series, err = newSeries(asked, time.Unix(hours[0].Number*3600, 0)); err != nil {
			return Stats{}, err
		}
	}
	series.add(hours)
	return sum.stats(series, targets), nil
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

// addLinks adds the open days' rows, and then the sums. Those are read from coarse to
// fine: whole months, the days of a month that the range cuts, and the hours of such a day.
func (r *Reader) addLinks(ctx context.Context, sum *rangeAdder, ids []link.ID, firstIndex int) error {
	snapshots, err := r.Snapshots(ctx, ids, WithDetail)
	if err != nil {
		return err
	}
	var summed []summedLink
	for i, snapshot := range snapshots {
		if err := sum.addSnapshot(firstIndex+i, snapshot); err != nil {
			return err
		}
		if through := snapshot.allTime.Through; through > 0 && through >= sum.firstDay {
			summed = append(summed, summedLink{ids[i], firstIndex + i, through})
		}
	}
	cutMonths, err := r.addWholeSums(ctx, sum, summed, store.OneMonth, sum.firstDay.Month(), sum.lastDay)
	if err != nil {
		return err
	}
	for month, cut := range cutMonths {
		endOfMonth := (month + 31).Month() - 1
		cutDays, err := r.addWholeSums(ctx, sum, cut.links, store.OneDay, max(month, sum.firstDay), min(endOfMonth, sum.lastDay))
		if err != nil {
			return err
		}
		for day, cut := range cutDays {
			if err := r.addHours(ctx, sum, day, cut); err != nil {
				return err
			}
		}
	}
	return nil
}

// cutSums is the sums for one month or day that could not be added whole, and their links.
type cutSums struct {
	links   []summedLink
	details [][]byte
}

// addWholeSums adds the sums of one period that lie within the range. It returns, by their Start, those that need a closer look.
func (r *Reader) addWholeSums(ctx context.Context, sum *rangeAdder, links []summedLink, period store.Period, from, to units.Day) (map[units.Day]cutSums, error) {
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
			if stored.Through > l.through || sum.cuts(&tally) {
				cut := left[stored.Start]
				left[stored.Start] = cutSums{append(cut.links, l), append(cut.details, stored.Detail)}
			} else if err := sum.add(l.index, &tally); err != nil {
				return nil, err
			}
		}
	}
	return left, nil
}

// addHours adds the part of a day that lies in the range.
func (r *Reader) addHours(ctx context.Context, sum *rangeAdder, day units.Day, cut cutSums) error {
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
			if err := sum.add(l.index, &part); err != nil {
				return err
			}
		}
	}
	return nil
}

// withOther adds a share for the clicks of the total that the shares leave over.
func withOther(shares []Share, total int64) []Share {
	// An imported file may have that name too.
	shares = slices.DeleteFunc(shares, func(s Share) bool { return s.Name == Other })
	rest := total
	for _, share := range shares {
		rest -= share.Clicks
	}
	if rest > 0 {
		shares = append(shares, Share{Other, rest})
	}
	return shares
}
