// Package clicks owns counting visits, telling what kind each was, and adding
// them up. It keeps no visitor's address.
package clicks

import (
	"cmp"
	"encoding/binary"
	"errors"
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
	dimensions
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

// Tally is the Detail of a row or a sum. The clicks that a dimension's shares
// leave over are Other's, which is not stored.
type Tally struct {
	First, Last int64 // clicks, in Unix milliseconds; 0 if there were only bots
	Hours       []Hour
	Shares      [dimensions][]Share
}

const tallyFormat = 1

// Append encodes the tally as a format byte and varints, in the order of its fields.
func (t *Tally) Append(b []byte) []byte {
	b = binary.AppendVarint(binary.AppendVarint(append(b, tallyFormat), t.First), t.Last-t.First)
	b = binary.AppendVarint(b, int64(len(t.Hours)))
	var previous int64
	for _, h := range t.Hours {
		b = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(b, h.Number-previous), h.Clicks), h.Bots)
		previous = h.Number
	}
	for _, shares := range t.Shares {
		b = binary.AppendVarint(b, int64(len(shares)))
		for _, s := range shares {
			b = binary.AppendVarint(appendText(b, s.Name), s.Clicks)
		}
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

func (t *Tally) decode(b []byte) error {
	d := newDecoder(b)
	t.First = d.number()
	t.Last = t.First + d.number()
	t.Hours = t.Hours[:0]
	var hour int64
	for range d.length() {
		hour += d.number()
		t.Hours = append(t.Hours, Hour{hour, link.Count{Clicks: d.number(), Bots: d.number()}})
	}
	for i := range t.Shares {
		t.Shares[i] = t.Shares[i][:0]
		for range d.length() {
			t.Shares[i] = append(t.Shares[i], Share{d.text(), d.number()})
		}
	}
	return d.err
}

var errDamaged = errors.New("stored clicks are damaged, or in a newer format")

// decoder yields zeros after its first error.
type decoder struct {
	rest []byte
	err  error
}

func newDecoder(b []byte) *decoder {
	if len(b) == 0 || b[0] != tallyFormat {
		return &decoder{err: errDamaged}
	}
	return &decoder{rest: b[1:]}
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest, d.err = nil, errDamaged
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length is of something that takes at least a byte for each of its parts.
func (d *decoder) length() int {
	n := d.number()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.err = nil, errDamaged
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	n := d.length()
	text := string(d.rest[:n])
	d.rest = d.rest[n:]
	return text
}

// adder adds up tallies.
type adder struct {
	first, last int64
	shares      [dimensions]map[string]int64
}

func (a *adder) addTimes(t *Tally) {
	if t.First != 0 && (a.first == 0 || t.First < a.first) {
		a.first = t.First
	}
	a.last = max(a.last, t.Last)
}

func (a *adder) addShares(t *Tally) {
	for i, shares := range t.Shares {
		if a.shares[i] == nil {
			a.shares[i] = map[string]int64{}
		}
		for _, s := range shares {
			a.shares[i][s.Name] += s.Clicks
		}
	}
}

// ranked gives a dimension's largest shares, in an order that depends on nothing else.
func (a *adder) ranked(d Dimension) []Share {
	shares := make([]Share, 0, len(a.shares[d]))
	for name, clicks := range a.shares[d] {
		shares = append(shares, Share{name, clicks})
	}
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name)) })
	return shares[:min(len(shares), maxShares)]
}

// merge adds up encoded tallies. An empty one counts for nothing.
func merge(details ...[]byte) (Tally, error) {
	var a adder
	var t Tally
	hours := map[int64]link.Count{}
	for _, detail := range details {
		if len(detail) == 0 {
			continue
		}
		if err := t.decode(detail); err != nil {
			return Tally{}, err
		}
		a.addTimes(&t)
		a.addShares(&t)
		for _, h := range t.Hours {
			h.Add(hours[h.Number])
			hours[h.Number] = h.Count
		}
	}
	sum := Tally{First: a.first, Last: a.last}
	for _, number := range slices.Sorted(maps.Keys(hours)) {
		sum.Hours = append(sum.Hours, Hour{number, hours[number]})
	}
	for d := range dimensions {
		sum.Shares[d] = a.ranked(d)
	}
	return sum, nil
}
