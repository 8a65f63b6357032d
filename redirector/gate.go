package redirector

import (
	"slices"
	"sync"
	"time"
)

const (
	// adjustEvery is how often a gate reconsiders its limit.
	adjustEvery = 100 * time.Millisecond
	// One adjustment changes the limit by these factors at most.
	steepestFall, steepestRise = 0.5, 1.25
	// maxRest is the longest pause between two reads, so that a gate soon notices a recovery.
	maxRest = 500 * time.Millisecond
)

// gateRules say how a gate behaves.
type gateRules struct {
	// target is the mean time of a read. The limit falls while reads take longer, and rises while they do not.
	target time.Duration
	// A limit under 1 is the share of the time for which one read may run.
	firstLimit, minLimit, maxLimit float64
	// A read that finds the gate full may wait, in a line of bounded length.
	maxWaiting int
	maxWait    time.Duration
}

// gate limits how many reads of the store run at once. More reads than a store can
// work on only wait inside it, where they delay everyone's reads and writes.
type gate struct {
	gateRules

	mu      sync.Mutex
	limit   float64
	running int
	waiting []chan struct{} // each is closed when its read may begin

	// These are of the reads that have ended since the last adjustment.
	since   time.Time
	ended   int
	took    time.Duration
	wasFull bool
}

func newGate(rules gateRules) *gate {
	return &gate{gateRules: rules, limit: rules.firstLimit, since: time.Now()}
}

// enter reports whether a read may begin. If so, leave or withdraw must follow it.
func (g *gate) enter() bool {
	g.mu.Lock()
	if g.hasRoom() {
		g.running++
		g.mu.Unlock()
		return true
	}
	g.wasFull = true
	if len(g.waiting) >= g.maxWaiting {
		g.mu.Unlock()
		return false
	}
	turn := make(chan struct{})
	g.waiting = append(g.waiting, turn)
	g.mu.Unlock()

	select {
	case <-turn:
		return true
	case <-time.After(g.maxWait):
		return !g.stopWaiting(turn)
	}
}

// stopWaiting is false if the turn has just come after all.
func (g *gate) stopWaiting(turn chan struct{}) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiting, turn)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	}
	return i >= 0
}

// leave records how long a read took, and lets waiting ones begin.
func (g *gate) leave(took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended++
	g.took += took
	if now := time.Now(); now.Sub(g.since) >= adjustEvery {
		g.adjust()
		g.since, g.ended, g.took, g.wasFull = now, 0, 0, len(g.waiting) > 0
	}
	if g.limit >= 1 {
		g.release()
		return
	}
	time.AfterFunc(min(time.Duration(float64(took)*(1/g.limit-1)), maxRest), g.withdraw)
}

// withdraw frees a place without timing a read, as for one that does not begin after all.
func (g *gate) withdraw() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.release()
}

func (g *gate) hasRoom() bool { return g.running < max(1, int(g.limit)) }

func (g *gate) release() {
	g.running--
	for len(g.waiting) > 0 && g.hasRoom() {
		close(g.waiting[0])
		g.waiting = g.waiting[1:]
		g.running++
	}
}

func (g *gate) adjust() {
	mean := max(g.took/time.Duration(g.ended), time.Microsecond)
	factor := min(max(float64(g.target)/float64(mean), steepestFall), steepestRise)
	highest := g.maxLimit
	// A limit that is not being reached says nothing about whether a higher one would do.
	if !g.wasFull {
		highest = max(g.firstLimit, g.limit)
	}
	g.limit = min(max(g.limit*factor, g.minLimit), highest)
}

func (g *gate) currentLimit() float64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.limit
}
