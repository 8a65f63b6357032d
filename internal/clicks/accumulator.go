package clicks

import (
	"math/rand/v2"
	"strings"
	"time"

	"billet/internal/link"
)

// The heap that each part of an accumulator takes, with the slack of its slice or map.
const (
	accumulatorBytes = 320
	hourBytes        = 24
	kindBytes        = 16
	referrerBytes    = 48
)

// These bound one accumulator, and with it a row.
const (
	maxReferrers = 64
	maxKinds     = 512
)

type accumulatorKey struct {
	link link.ID
	day  link.Day
}

// accumulator is a link's visits on one day, since this process began to count
// them. It has a row of its own, so a later one for the same link and day adds
// to it instead of overwriting it.
type accumulator struct {
	link.Count
	first, last int64
	hours       []hourCount
	kinds       []kindCount
	referrers   []Share

	writer      int64
	name, owner string
	stored      link.Count // what the store has acknowledged
	bytes       int32
	idle        int32 // the flushes since its last visit
}

type hourCount struct{ number, clicks, bots uint32 }

// kindCount counts a class, or with isCountry set a country.
type kindCount struct{ kind, clicks uint32 }

const isCountry = 1 << 16

func newAccumulator(v Visit) *accumulator {
	return &accumulator{writer: rand.Int64(), name: strings.Clone(v.Ref.String()), owner: v.Owner}
}

// add counts a visit, and returns the memory that this took. Without room it
// takes no new names, and reports whether one fell to Other for that.
func (a *accumulator) add(at time.Time, c class, country Country, referrer string, room bool) (grown int32, folded bool) {
	ms := at.UnixMilli()
	number := uint32(ms / time.Hour.Milliseconds())
	i := len(a.hours) - 1
	for i >= 0 && a.hours[i].number != number {
		i--
	}
	if i < 0 {
		i, a.hours, grown = len(a.hours), append(a.hours, hourCount{number: number}), hourBytes
	}
	if c == bot {
		a.Bots++
		a.hours[i].bots++
		return grown, false
	}
	a.Clicks++
	a.hours[i].clicks++
	if a.first == 0 || ms < a.first {
		a.first = ms
	}
	a.last = max(a.last, ms)

	for _, kind := range [2]uint32{uint32(c), isCountry | uint32(country[0])<<8 | uint32(country[1])} {
		switch {
		case a.countKind(kind):
		case room && len(a.kinds) < maxKinds:
			a.kinds, grown = append(a.kinds, kindCount{kind, 1}), grown+kindBytes
		default:
			folded = true
		}
	}
	switch {
	case referrer == "", a.countReferrer(referrer):
	case room && len(a.referrers) < maxReferrers:
		a.referrers, grown = append(a.referrers, Share{strings.Clone(referrer), 1}), grown+referrerBytes+int32(len(referrer))
	default:
		folded = true
	}
	return grown, folded
}

func (a *accumulator) countKind(kind uint32) bool {
	for i := range a.kinds {
		if a.kinds[i].kind == kind {
			a.kinds[i].clicks++
			return true
		}
	}
	return false
}

func (a *accumulator) countReferrer(host string) bool {
	for i := range a.referrers {
		if a.referrers[i].Name == host {
			a.referrers[i].Clicks++
			return true
		}
	}
	return false
}

// shed folds all the names into Other. It returns the memory that this freed,
// and the clicks that had a name.
func (a *accumulator) shed() (freed int32, folded int64) {
	for _, k := range a.kinds {
		if freed += kindBytes; k.kind&isCountry == 0 {
			folded += int64(k.clicks)
		}
	}
	for _, r := range a.referrers {
		freed += referrerBytes + int32(len(r.Name))
	}
	a.kinds, a.referrers, a.bytes = nil, nil, a.bytes-freed
	return freed, folded
}

// tally fills t, reusing its memory.
func (a *accumulator) tally(t *Tally) {
	t.First, t.Last, t.Hours = a.first, a.last, t.Hours[:0]
	for _, h := range a.hours {
		t.Hours = append(t.Hours, Hour{int64(h.number), link.Count{Clicks: int64(h.clicks), Bots: int64(h.bots)}})
	}
	for d := range t.Shares {
		t.Shares[d] = t.Shares[d][:0]
	}
	t.Shares[Referrers] = append(t.Shares[Referrers], a.referrers...)
	add := func(d Dimension, name string, clicks uint32) {
		for i := range t.Shares[d] {
			if t.Shares[d][i].Name == name {
				t.Shares[d][i].Clicks += int64(clicks)
				return
			}
		}
		t.Shares[d] = append(t.Shares[d], Share{name, int64(clicks)})
	}
	for _, k := range a.kinds {
		if k.kind&isCountry != 0 {
			add(Countries, Country{byte(k.kind >> 8), byte(k.kind)}.String(), k.clicks)
			continue
		}
		add(Devices, class(k.kind).device(), k.clicks)
		add(Browsers, class(k.kind).browser(), k.clicks)
		add(Systems, class(k.kind).system(), k.clicks)
	}
}
