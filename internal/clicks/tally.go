package clicks

import (
	"cmp"
	"maps"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"billet/internal/link"
)

// Dimension is a way to break clicks down. The order is stored.
type Dimension int

// The dimensions.
const (
	Referrers Dimension = iota
	Countries
	Devices
	Browsers
	Systems
	dimensions // how many there are
)

// The names that stand for no value.
const (
	Direct  = "direct"  // no referrer was sent
	Unknown = "unknown" // it could not be told
	Other   = "other"   // there was no room to tell it apart
)

const (
	// MaxShares bounds the names of a dimension in a sum.
	MaxShares = 100
	// MaxDestinations is more than the places that one link can have.
	MaxDestinations = 600
)

// Hour is the visits in one hour, counted from 1970.
type Hour struct {
	Number int64
	link.Count
}

// Share is the clicks that had one name in a dimension. Bots have no shares.
type Share struct {
	Name   string
	Clicks int64
}

// Tally is the Detail of a row or a sum. Other is not stored: it is the clicks
// that a dimension's shares leave over.
type Tally struct {
	First, Last int64 // clicks, in Unix milliseconds; 0 if there were only bots
	Hours       []Hour
	Shares      [dimensions][]Share

	// Destinations are named as destination.go says. The clicks that they leave over went to the link's own URL.
	Destinations []Share
	// TopLinks is the most clicked links of a total, by Ref.String. Their clicks may be too low.
	TopLinks []Share
	// Visitors is a HyperLogLog sketch of who made Identified of the clicks.
	Visitors   []byte
	Identified int64
}

// Count adds up the hours.
func (t *Tally) Count() link.Count {
	var sum link.Count
	for _, hour := range t.Hours {
		sum.Add(hour.Count)
	}
	return sum
}

// clicksByName adds up shares. Its zero value is ready to use.
type clicksByName map[string]int64

func (c *clicksByName) add(shares ...Share) {
	if *c == nil && len(shares) > 0 {
		*c = clicksByName{}
	}
	for _, s := range shares {
		(*c)[s.Name] += s.Clicks
	}
}

// top returns the largest shares. Ties go by name, so that every creator gives the same answer.
func (c clicksByName) top(limit int) []Share {
	var shares []Share
	for name, clicks := range c {
		shares = append(shares, Share{name, clicks})
	}
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name)) })
	return shares[:min(len(shares), limit)]
}

// trim keeps only the largest shares once there are twice too many, and returns the
// clicks of the smallest that it kept. It returns 0 if it did nothing.
func (c *clicksByName) trim(keep int) (smallest int64) {
	if len(*c) < 2*keep {
		return 0
	}
	kept := c.top(keep)
	clear(*c)
	c.add(kept...)
	return kept[keep-1].Clicks
}

// tallyAdder adds up tallies, or only some parts of them. Its zero value is ready to use.
type tallyAdder struct {
	first, last            int64
	hours                  map[int64]link.Count
	shares                 [dimensions]clicksByName
	destinations, topLinks clicksByName
	visitors               *hyperloglog.Sketch
	identified             int64
}

func (a *tallyAdder) add(t *Tally) error {
	a.addTimes(t)
	if a.hours == nil {
		a.hours = map[int64]link.Count{}
	}
	for _, hour := range t.Hours {
		count := a.hours[hour.Number]
		count.Add(hour.Count)
		a.hours[hour.Number] = count
	}
	return a.addBreakdown(t)
}

func (a *tallyAdder) addTimes(t *Tally) {
	if t.First != 0 && (a.first == 0 || t.First < a.first) {
		a.first = t.First
	}
	a.last = max(a.last, t.Last)
}

func (a *tallyAdder) addBreakdown(t *Tally) error {
	for d, shares := range t.Shares {
		a.shares[d].add(shares...)
	}
	a.destinations.add(t.Destinations...)
	a.topLinks.add(t.TopLinks...)
	if len(t.Visitors) == 0 {
		return nil
	}
	sketch, err := decodeSketch(t.Visitors)
	if err != nil {
		return err
	}
	if a.visitors == nil {
		a.visitors = hyperloglog.New14()
	}
	a.identified += t.Identified
	return a.visitors.Merge(sketch)
}

// tally is the sum of all that was added.
func (a *tallyAdder) tally() Tally {
	t := Tally{First: a.first, Last: a.last, TopLinks: a.topLinks.top(MaxShares), Visitors: appendSketch(nil, a.visitors), Identified: a.identified}
	for _, number := range slices.Sorted(maps.Keys(a.hours)) {
		t.Hours = append(t.Hours, Hour{number, a.hours[number]})
	}
	for d := range dimensions {
		t.Shares[d] = a.shares[d].top(MaxShares)
	}
	t.Destinations = foldDestinations(a.destinations)
	return t
}

// merge adds up tallies.
func merge(tallies ...Tally) (Tally, error) {
	if len(tallies) == 1 {
		return tallies[0], nil
	}
	var total tallyAdder
	for i := range tallies {
		if err := total.add(&tallies[i]); err != nil {
			return Tally{}, err
		}
	}
	return total.tally(), nil
}
