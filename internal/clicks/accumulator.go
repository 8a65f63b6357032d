package clicks

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"billet/internal/link"
)

// The heap that each part of an accumulator takes, with the slack of its slice or map.
const (
	accumulatorBytes = 320
	hourBytes        = 24
	categoryBytes    = 16
	referrerBytes    = 48
)

// These bound one accumulator, and with it a row.
const (
	maxReferrers  = 64
	maxCategories = 512
)

type accumulatorKey struct {
	link link.ID
	day  link.Day
}

// accumulator is a link's visits on one day, since this process began to count
// them. It has a row of its own, so if it is evicted, a later accumulator for the
// same link and day adds to that row's clicks instead of overwriting them.
type accumulator struct {
	link.Count
	first, last int64 // clicks, in Unix milliseconds
	hours       []hourCount
	// The categories and the referrers are the breakdown. Clicks that it leaves out are shown as Other.
	categories []categoryCount
	referrers  []Share

	writer      int64 // tells its row from the other rows of the link and day
	name, owner string
	stored      link.Count // what the store has acknowledged
	bytes       int32
	idleFlushes int32 // the flushes since its last visit
}

type hourCount struct{ number, clicks, bots uint32 }

// category is an agentClass, or with countryFlag set a Country. One slice holds
// both, to keep an accumulator small.
type category uint32

const countryFlag category = 1 << 16

func countryCategory(c Country) category { return countryFlag | category(c[0])<<8 | category(c[1]) }

func (c category) isCountry() bool  { return c&countryFlag != 0 }
func (c category) country() Country { return Country{byte(c >> 8), byte(c)} }

type categoryCount struct {
	category category
	clicks   uint32
}

func newAccumulator(v Visit) *accumulator {
	name := strings.Clone(v.Ref.String())
	return &accumulator{writer: rand.Int64(), name: name, owner: v.Owner, bytes: accumulatorBytes + int32(len(name))}
}

// fullyStored reports whether the store has every visit.
func (a *accumulator) fullyStored() bool { return a.Count == a.stored }

// add counts a visit. The breakdown gains new entries only if mayGrow is true. The
// result is whether some detail of the visit found no room, and so counts as Other.
func (a *accumulator) add(at time.Time, agent agentClass, country Country, referrer string, mayGrow bool) (folded bool) {
	millis := at.UnixMilli()
	hour := a.hour(uint32(millis / time.Hour.Milliseconds()))
	if agent == bot {
		a.Bots++
		hour.bots++
		return false
	}
	a.Clicks++
	hour.clicks++
	if a.first == 0 || millis < a.first {
		a.first = millis
	}
	a.last = max(a.last, millis)

	agentFits := a.countCategory(category(agent), mayGrow)
	countryFits := a.countCategory(countryCategory(country), mayGrow)
	referrerFits := referrer == "" || a.countReferrer(referrer, mayGrow)
	return !agentFits || !countryFits || !referrerFits
}

// hour finds or adds an hour's counts. It is nearly always the last.
func (a *accumulator) hour(number uint32) *hourCount {
	for i := len(a.hours) - 1; i >= 0; i-- {
		if a.hours[i].number == number {
			return &a.hours[i]
		}
	}
	a.hours = append(a.hours, hourCount{number: number})
	a.bytes += hourBytes
	return &a.hours[len(a.hours)-1]
}

func (a *accumulator) countCategory(c category, mayGrow bool) (counted bool) {
	for i := range a.categories {
		if a.categories[i].category == c {
			a.categories[i].clicks++
			return true
		}
	}
	if !mayGrow || len(a.categories) >= maxCategories {
		return false
	}
	a.categories = append(a.categories, categoryCount{c, 1})
	a.bytes += categoryBytes
	return true
}

func (a *accumulator) countReferrer(host string, mayGrow bool) (counted bool) {
	for i := range a.referrers {
		if a.referrers[i].Name == host {
			a.referrers[i].Clicks++
			return true
		}
	}
	if !mayGrow || len(a.referrers) >= maxReferrers {
		return false
	}
	a.referrers = append(a.referrers, Share{strings.Clone(host), 1})
	a.bytes += referrerBytes + int32(len(host))
	return true
}

// dropBreakdown keeps only the totals and the hours. It returns the memory that
// this freed, and how many clicks now count as Other.
func (a *accumulator) dropBreakdown() (freed int32, folded int64) {
	for _, c := range a.categories {
		freed += categoryBytes
		// A click is in two categories, and must be counted once.
		if !c.category.isCountry() {
			folded += int64(c.clicks)
		}
	}
	for _, r := range a.referrers {
		freed += referrerBytes + int32(len(r.Name))
	}
	a.categories, a.referrers = nil, nil
	a.bytes -= freed
	return freed, folded
}

// fillTally overwrites t, reusing its memory.
func (a *accumulator) fillTally(t *Tally) {
	t.First, t.Last, t.Hours = a.first, a.last, t.Hours[:0]
	for _, h := range a.hours {
		t.Hours = append(t.Hours, Hour{int64(h.number), link.Count{Clicks: int64(h.clicks), Bots: int64(h.bots)}})
	}
	for d := range t.Shares {
		t.Shares[d] = t.Shares[d][:0]
	}
	t.Shares[Referrers] = append(t.Shares[Referrers], a.referrers...)
	addShare := func(d Dimension, name string, clicks uint32) {
		i := slices.IndexFunc(t.Shares[d], func(s Share) bool { return s.Name == name })
		if i < 0 {
			t.Shares[d] = append(t.Shares[d], Share{name, int64(clicks)})
		} else {
			t.Shares[d][i].Clicks += int64(clicks)
		}
	}
	for _, c := range a.categories {
		if c.category.isCountry() {
			addShare(Countries, c.category.country().String(), c.clicks)
			continue
		}
		agent := agentClass(c.category)
		addShare(Devices, agent.device(), c.clicks)
		addShare(Browsers, agent.browser(), c.clicks)
		addShare(Systems, agent.system(), c.clicks)
	}
}
