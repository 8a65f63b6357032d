package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// promised is how soon after its acknowledgement a change reaches every redirector.
const promised = 2 * time.Second

// ledger is what Billet was told, and judges what it answers. It knows nothing of Billet's insides.
type ledger struct {
	mu         sync.Mutex
	keys       []string
	links      map[string]*history
	violations []string
}

type history struct {
	told []order
	busy bool // one change at a time, so that "last" means something
}

// order is a target that a link was told to have. A delete's is empty.
type order struct {
	target string
	// replaced is when a later order was acknowledged. Until then this one may
	// be in force, even if it failed: only its answer may have been lost.
	replaced time.Time
}

// answer is what a visitor got. Its status is 0 if nothing came.
type answer struct {
	status   int
	location string
}

type verdict int

const (
	right       verdict = iota
	unavailable         // an error, which says nothing false
	late                // what was right until more than the promised time ago
	wrong
)

func newLedger() *ledger { return &ledger{links: map[string]*history{}} }

// created records an acknowledged create. No two creates have the same target.
func (l *ledger) created(key, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h, taken := l.links[key]; taken {
		l.violations = append(l.violations, fmt.Sprintf("%s was given to %s and to %s", key, h.told[0].target, target))
		return
	}
	l.keys, l.links[key] = append(l.keys, key), &history{told: []order{{target: target}}}
}

// pick chooses among a few hot links, the newest, and all.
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

// change records an order before send sends it, and its acknowledgement after.
// It sends nothing to a link that is being changed, or may be deleted.
func (l *ledger) change(key, target string, send func() error) (sent bool, err error) {
	l.mu.Lock()
	h := l.links[key]
	if h.busy || h.told[len(h.told)-1].target == "" {
		l.mu.Unlock()
		return false, nil
	}
	h.busy, h.told = true, append(h.told, order{target: target})
	l.mu.Unlock()

	err = send()
	l.mu.Lock()
	defer l.mu.Unlock()
	h.busy = false
	for i := range len(h.told) - 1 {
		if err == nil && h.told[i].replaced.IsZero() {
			h.told[i].replaced = time.Now()
		}
	}
	return true, err
}

// judge weighs the answer to a visit that began at asked, and records a wrong one.
func (l *ledger) judge(key string, asked time.Time, a answer) verdict {
	if a.status == 0 || a.status >= http.StatusInternalServerError {
		return unavailable
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	told := l.links[key].told
	i := slices.IndexFunc(told, func(o order) bool {
		if o.target == "" {
			return a.status == http.StatusGone
		}
		return a == answer{http.StatusFound, o.target}
	})
	switch {
	case i < 0:
		l.violations = append(l.violations, fmt.Sprintf("%s answered %d %q, and was last told %q", key, a.status, a.location, told[len(told)-1].target))
		return wrong
	case !told[i].replaced.IsZero() && asked.Sub(told[i].replaced) > promised:
		return late
	}
	return right
}

// settle is judge for a Billet at rest, where only a right answer will do.
func (l *ledger) settle(key string, a answer) {
	if v := l.judge(key, time.Now().Add(promised), a); v == late || v == unavailable {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.violations = append(l.violations, fmt.Sprintf("%s still answers %d %s", key, a.status, a.location))
	}
}
