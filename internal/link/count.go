package link

import "cmp"

// Count is visits by people and by bots.
type Count struct {
	Clicks, Bots int64
}

// Add adds o to c.
func (c *Count) Add(o Count) { c.Clicks, c.Bots = c.Clicks+o.Clicks, c.Bots+o.Bots }

// CompareClicks orders by clicks, and then by bots.
func (c Count) CompareClicks(o Count) int {
	return cmp.Or(cmp.Compare(c.Clicks, o.Clicks), cmp.Compare(c.Bots, o.Bots))
}

// Visits is people and bots together. It grows with every change to a ClickRow,
// so the stores use it to tell the newer of two writes.
func (c Count) Visits() int64 { return c.Clicks + c.Bots }

// Counted is a link and its visits.
type Counted struct {
	Link
	Count
}

// LinksOf drops the counts.
func LinksOf(counted []Counted) []Link {
	links := make([]Link, len(counted))
	for i := range counted {
		links[i] = counted[i].Link
	}
	return links
}
