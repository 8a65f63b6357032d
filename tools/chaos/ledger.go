package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"billet/test/testbed"
)

// changeDeadline is how soon after its acknowledgement a change reaches every redirector.
const changeDeadline = 2 * time.Second

// storedDeadline is how soon a change reaches every redirector once it is stored, even if it is never acknowledged.
const storedDeadline = 30 * time.Second

// ledger records every write sent to Billet, and judges each visitor's answer against
// that record. It knows nothing of Billet's insides.
type ledger struct {
	mu         sync.Mutex
	keys       []string
	links      map[string]*history
	violations []string
}

// history is the writes sent for one link, oldest first.
type history struct {
	versions []version
	changing bool // only one change is sent at a time, so that their order is known
}

// version is a target that a link was given. It is empty for a delete.
type version struct {
	target       string
	acknowledged bool
	seen         time.Time // when a visitor first got it, which shows that it was stored
	// replaced is when a later version was acknowledged. Until then this one may be
	// in force, even if its request failed: only the response may have been lost.
	replaced time.Time
}

type verdict int

const (
	right       verdict = iota
	unavailable         // an error, which says nothing false
	late                // an old version, served later than Billet promises
	wrong               // never right for this link
)

func redirectTo(target string) testbed.Answer {
	return testbed.Answer{Status: http.StatusFound, Location: target}
}

func newLedger() *ledger { return &ledger{links: map[string]*history{}} }

// created records an acknowledged create. No two creates have the same target.
func (l *ledger) created(key, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h, taken := l.links[key]; taken {
		l.violations = append(l.violations, fmt.Sprintf("%s was given to %s and to %s", key, h.versions[0].target, target))
		return
	}
	l.keys = append(l.keys, key)
	l.links[key] = &history{versions: []version{{target: target, acknowledged: true}}}
}

// pick chooses a link to visit: 40% of the time one of a few popular ones, 10% one of the newest, and otherwise any.
func (l *ledger) pick(random *rand.Rand) string {
	const few = 50
	l.mu.Lock()
	defer l.mu.Unlock()
	switch n := random.IntN(10); {
	case n < 4:
		return l.keys[random.IntN(min(few, len(l.keys)))]
	case n == 4:
		return l.keys[len(l.keys)-1-random.IntN(min(few, len(l.keys)))]
	}
	return l.keys[random.IntN(len(l.keys))]
}

// change records a version before send sends it, and its acknowledgement after.
// It sends nothing to a link that is being changed, or may be deleted.
func (l *ledger) change(key, target string, send func() error) (sent bool, err error) {
	l.mu.Lock()
	h := l.links[key]
	if h.changing || h.versions[len(h.versions)-1].target == "" {
		l.mu.Unlock()
		return false, nil
	}
	h.changing = true
	h.versions = append(h.versions, version{target: target})
	l.mu.Unlock()

	err = send()
	l.mu.Lock()
	defer l.mu.Unlock()
	h.changing = false
	h.versions[len(h.versions)-1].acknowledged = err == nil
	for i := range len(h.versions) - 1 {
		if err == nil && h.versions[i].replaced.IsZero() {
			h.versions[i].replaced = time.Now()
		}
	}
	return true, err
}

// judge classifies the answer to a visit that began at asked, and records a wrong one.
func (l *ledger) judge(key string, asked time.Time, got testbed.Answer) verdict {
	if got.Status == 0 || got.Status >= http.StatusInternalServerError {
		return unavailable
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	versions := l.links[key].versions
	i := slices.IndexFunc(versions, func(v version) bool {
		if v.target == "" {
			return got.Status == http.StatusGone
		}
		return got == redirectTo(v.target)
	})
	switch {
	case i < 0:
		l.violations = append(l.violations, fmt.Sprintf("%s answered %d %q, and was last set to %q", key, got.Status, got.Location, versions[len(versions)-1].target))
		return wrong
	case !versions[i].replaced.IsZero() && asked.Sub(versions[i].replaced) > changeDeadline:
		return late
	case slices.ContainsFunc(versions[i+1:], func(later version) bool { return !later.seen.IsZero() && asked.Sub(later.seen) > storedDeadline }):
		return late
	}
	if versions[i].seen.IsZero() {
		versions[i].seen = asked
	}
	return right
}

// judgeAtRest is judge for after the traffic has ended, when only a right answer will do.
func (l *ledger) judgeAtRest(key string, got testbed.Answer) {
	if v := l.judge(key, time.Now().Add(changeDeadline), got); v == late || v == unavailable {
		l.addViolation(fmt.Sprintf("%s still answers %d %s", key, got.Status, got.Location))
	}
}

func (l *ledger) addViolation(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.violations = append(l.violations, text)
}
