package clicks

import (
	"maps"
	"slices"
	"sync"

	"github.com/axiomhq/hyperloglog"

	"billet/internal/link"
	"billet/internal/units"
)

// rangeAdder adds up those parts of tallies that lie in a range. It is safe for concurrent use.
type rangeAdder struct {
	fromHour, toHour  int64 // toHour is not included
	firstDay, lastDay units.Day

	mu      sync.Mutex
	days    map[units.Day]*[24]link.Count
	byLink  []link.Count
	details tallyAdder
	unsplit int64

	sketchBytes int // of all that were added
	isDense     bool
}

func newRangeAdder(s *series, fromTheBeginning bool, links int) *rangeAdder {
	a := &rangeAdder{toHour: nearestHour(s.to), days: map[units.Day]*[24]link.Count{}, byLink: make([]link.Count, links)}
	if !fromTheBeginning {
		a.fromHour = max(0, nearestHour(s.from))
	}
	a.firstDay, a.lastDay = units.Day(a.fromHour/24), units.Day((a.toHour-1)/24)
	return a
}

func (a *rangeAdder) holds(hour Hour) bool {
	return a.fromHour <= hour.Number && hour.Number < a.toHour
}

// cuts reports whether the tally has hours both inside and outside the range.
func (a *rangeAdder) cuts(t *Tally) bool {
	if len(t.Hours) == 0 || a.holds(t.Hours[0]) && a.holds(t.Hours[len(t.Hours)-1]) {
		return false
	}
	return slices.ContainsFunc(t.Hours, a.holds)
}

// add takes a tally of the link with this index.
func (a *rangeAdder) add(index int, t *Tally) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var inside link.Count
	var hoursOfDay *[24]link.Count
	for i, hour := range t.Hours {
		if !a.holds(hour) {
			continue
		}
		if day := units.Day(hour.Number / 24); hoursOfDay == nil || hour.Number/24 != t.Hours[i-1].Number/24 {
			if a.days[day] == nil {
				a.days[day] = new([24]link.Count)
			}
			hoursOfDay = a.days[day]
		}
		hoursOfDay[hour.Number%24].Add(hour.Count)
		inside.Add(hour.Count)
	}
	a.byLink[index].Add(inside)
	if inside.Clicks < t.Count().Clicks {
		a.unsplit += inside.Clicks
		if inside.Clicks > 0 {
			a.details.topLinks.add(t.TopLinks...) // any of them may be in the range
		}
		return nil
	}
	// Adding to a sparse sketch is slow. A large report turns dense early, though that is less exact.
	const maxSparseBytes = 256 << 10
	if a.sketchBytes += len(t.Visitors); a.sketchBytes > maxSparseBytes && !a.isDense {
		dense := hyperloglog.NewNoSparse()
		if err := dense.Merge(a.details.visitors); err != nil {
			return err
		}
		a.details.visitors, a.isDense = dense, true
	}
	return a.details.addBreakdown(t)
}

// addSnapshot adds a link's open days, and the times of its first and last click.
func (a *rangeAdder) addSnapshot(index int, s Snapshot) error {
	ever, err := decodeTally(s.allTime.Detail)
	if err != nil {
		return err
	}
	a.addTimes(&ever)
	var tally Tally
	for _, row := range s.rows {
		if row.Day <= s.allTime.Through {
			continue
		}
		if err := tally.decode(row.Detail); err != nil {
			return err
		}
		a.addTimes(&tally)
		if err := a.add(index, &tally); err != nil {
			return err
		}
	}
	return nil
}

func (a *rangeAdder) addTimes(t *Tally) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.details.addTimes(t)
}

// allHours returns those that had visits, in order.
func (a *rangeAdder) allHours() (hours []Hour) {
	for _, day := range slices.Sorted(maps.Keys(a.days)) {
		for i, count := range a.days[day] {
			if count.Visits() > 0 {
				hours = append(hours, Hour{int64(day)*24 + int64(i), count})
			}
		}
	}
	return hours
}

// stats takes a series to which allHours were added.
func (a *rangeAdder) stats(s *series, targets []string) Stats {
	details, clicks := &a.details, s.total.Clicks
	stats := Stats{
		Count: s.total, From: s.from, To: s.to, First: link.FromMillis(details.first), Last: link.FromMillis(details.last),
		Series: s.points, ByLink: a.byLink, Unidentified: clicks - details.identified, Unsplit: a.unsplit,
		Destinations: listDestinations(details.destinations, clicks, targets),
	}
	for d := range dimensions {
		stats.Shares[d] = withOther(details.shares[d].top(MaxShares), clicks)
	}
	for _, top := range details.topLinks.top(MaxShares) {
		stats.TopLinks = append(stats.TopLinks, link.ParseRef(top.Name))
	}
	if details.visitors != nil {
		// An estimate can be a little too high, and nobody is a visitor without a click.
		stats.Visitors = int64(min(details.visitors.Estimate(), uint64(details.identified)))
	}
	return stats
}
