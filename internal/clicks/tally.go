package clicks

import (
	"cmp"
	"maps"
	"slices"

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

// maxShares bounds the names of a dimension in a sum.
const maxShares = 100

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
}

// tallyAdder adds up the first and last clicks of tallies, or their shares.
type tallyAdder struct {
	first, last int64
	shares      [dimensions]map[string]int64
}

func (a *tallyAdder) addTimes(t *Tally) {
	if t.First != 0 && (a.first == 0 || t.First < a.first) {
		a.first = t.First
	}
	a.last = max(a.last, t.Last)
}

func (a *tallyAdder) addShares(t *Tally) {
	for i, shares := range t.Shares {
		if a.shares[i] == nil {
			a.shares[i] = map[string]int64{}
		}
		for _, s := range shares {
			a.shares[i][s.Name] += s.Clicks
		}
	}
}

// topShares returns a dimension's largest shares. Ties go by name, so that every
// creator that sums a day writes the same bytes.
func (a *tallyAdder) topShares(d Dimension) []Share {
	shares := make([]Share, 0, len(a.shares[d]))
	for name, clicks := range a.shares[d] {
		shares = append(shares, Share{name, clicks})
	}
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name)) })
	return shares[:min(len(shares), maxShares)]
}

// merge adds up encoded tallies. An empty one counts for nothing.
func merge(details ...[]byte) (Tally, error) {
	var total tallyAdder
	var part Tally
	hours := map[int64]link.Count{}
	for _, detail := range details {
		if len(detail) == 0 {
			continue
		}
		if err := part.decode(detail); err != nil {
			return Tally{}, err
		}
		total.addTimes(&part)
		total.addShares(&part)
		for _, hour := range part.Hours {
			count := hours[hour.Number]
			count.Add(hour.Count)
			hours[hour.Number] = count
		}
	}
	merged := Tally{First: total.first, Last: total.last}
	for _, number := range slices.Sorted(maps.Keys(hours)) {
		merged.Hours = append(merged.Hours, Hour{number, hours[number]})
	}
	for d := range dimensions {
		merged.Shares[d] = total.topShares(d)
	}
	return merged, nil
}
