package counting

import (
	"billet/internal/clicks"
	"billet/internal/link"
)

// The heap that a destination takes, without its texts.
const (
	destinationBytes = 64
	labelBytes       = 64
)

// maxLabels bounds the labels that a total tells apart in an hour. Clicks with any other keep only their place.
const maxLabels = 100

// linkDestinations is where a link's clicks went. It holds the cached link's own strings, which a
// later click matches by their address alone. The names that are stored are made at a flush.
type linkDestinations struct {
	list  []linkDestination
	other int64 // clicks for which the list had no room
}

type linkDestination struct {
	label     // as the totals count it
	url, name string
	clicks    int64
}

// add returns how the totals count the click, and the memory that it took. It grows even when memory
// is short, since a click that it left out would seem to have gone to the link's own URL.
func (d *linkDestinations) add(v *Visit) (_ label, bytes int32) {
	for i := range d.list {
		if known := &d.list[i]; known.place == v.Place && known.url == v.Target && known.name == v.TargetName {
			known.clicks++
			return known.label, 0
		}
	}
	added := linkDestination{label: label{place: v.Place}, url: v.Target, name: v.TargetName, clicks: 1}
	if len(d.list) == clicks.MaxDestinations-1 {
		d.other++
		return added.label, 0
	}
	if v.Place != (link.Place{}) {
		added.hash = clicks.LabelHash(v.Target, v.TargetName)
	}
	d.list = append(d.list, added)
	return added.label, destinationBytes + int32(len(v.Target)+len(v.TargetName))
}

func (d *linkDestinations) appendTo(shares []clicks.Share) []clicks.Share {
	for _, known := range d.list {
		shares = append(shares, clicks.Share{Name: clicks.LinkDestination(known.place, known.url, known.name), Clicks: known.clicks})
	}
	if d.other > 0 {
		shares = append(shares, clicks.Share{Name: clicks.Other, Clicks: d.other})
	}
	return shares
}

// label is a destination as a total knows it. It is zero for a link's own URL, which a total does not name.
type label struct {
	place link.Place
	hash  uint32
}

// labelCounts is where a total's clicks went. Its zero value is ready to use.
type labelCounts map[label]int64

// add returns the memory that it took.
func (c *labelCounts) add(l label, mayGrow bool) (bytes int32) {
	if l == (label{}) {
		return 0
	}
	if *c == nil {
		*c, bytes = labelCounts{}, 4*labelBytes
	}
	before := len(*c)
	if (before >= maxLabels || !mayGrow) && (*c)[l] == 0 {
		l.hash = 0
	}
	(*c)[l]++
	return bytes + labelBytes*int32(len(*c)-before)
}

func (c *labelCounts) appendTo(shares []clicks.Share) []clicks.Share {
	for l, count := range *c {
		shares = append(shares, clicks.Share{Name: clicks.TotalDestination(l.place, l.hash), Clicks: count})
	}
	return shares
}
