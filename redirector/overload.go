package redirector

import (
	"errors"
	"hash/maphash"
	"net/netip"
	"sync/atomic"
	"time"

	"billet/internal/clientip"

	"golang.org/x/time/rate"
)

// This file decides which reads of the store go ahead when there are too many.
//
// A read is doubtful if its key has never been seen to exist, and its visitor has
// lately asked for many that do not. Doubtful reads get only what the store can spare.

var errShed = errors.New("too many reads of the store are under way")

const (
	// Each read that finds nothing adds missCost to its visitor's debt, which runs down with
	// the clock. So a scanner is one who causes over ten such reads a second, for a while.
	missCost    = 100 * time.Millisecond
	scannerDebt = 5 * time.Second
	maxDebt     = 30 * time.Second
	// A key that is found pays for several misses, so that a proxy's many visitors are not taken for one scanner.
	foundCredit = 4 * missCost

	// A doubtful read stands for the many that may have been shed beside it, and so counts this many times.
	// Otherwise a scanner's debt would run down just because it is being refused.
	doubtfulWeight = 10

	// Past this many refusals a second, a scanner waits refusalDelay for each. One that asks again
	// as soon as it is answered would otherwise take the CPU that everyone else needs.
	maxPromptRefusals = 100
	refusalDelay      = 3 * time.Second
)

// triage sorts reads into likely and doubtful ones. Its tables have a fixed size and take no
// lock. They hold hashes, and a collision only puts a read in the wrong line.
type triage struct {
	likely, doubtful *gate
	promptRefusals   *rate.Limiter

	seed      maphash.Seed
	started   time.Time
	knownKeys [1 << 19]atomic.Uint32
	debtEnds  [1 << 14]atomic.Int64 // by visitor: when the debt will have run down, as a time since started
}

func newTriage() *triage {
	return &triage{
		likely: newGate(gateRules{
			target: 200 * time.Millisecond, firstLimit: 64, minLimit: 32, maxLimit: maxSharedReads, maxWaiting: maxSharedReads / 2, maxWait: 2 * time.Second,
		}),
		doubtful: newGate(gateRules{
			target: 10 * time.Millisecond, firstLimit: 16, minLimit: 0.1, maxLimit: 128, maxWaiting: 128, maxWait: time.Second,
		}),
		promptRefusals: rate.NewLimiter(maxPromptRefusals, maxPromptRefusals),
		seed:           maphash.MakeSeed(), started: time.Now(),
	}
}

func (t *triage) slotOfKey(name string) (slot *atomic.Uint32, fingerprint uint32) {
	hash := maphash.String(t.seed, name)
	return &t.knownKeys[hash%uint64(len(t.knownKeys))], uint32(hash>>32) | 1
}

// noteKey records that a link exists under this Ref.String.
func (t *triage) noteKey(name string) {
	slot, fingerprint := t.slotOfKey(name)
	slot.Store(fingerprint)
}

func (t *triage) debtOf(visitor netip.Addr) *atomic.Int64 {
	return &t.debtEnds[maphash.Comparable(t.seed, clientip.Network(visitor).Addr().As16())%uint64(len(t.debtEnds))]
}

// noteRead records what a visitor's read found. Two at once may count as one, which does no harm.
func (t *triage) noteRead(through *gate, visitor netip.Addr, name string, found bool) {
	change := missCost
	if found {
		change = -foundCredit
		t.noteKey(name)
	}
	if through == t.doubtful {
		change *= doubtfulWeight
	}
	t.changeDebt(visitor, change)
}

// forgive takes back the misses on the way to a link, as for a forwarded path.
func (t *triage) forgive(visitor netip.Addr, misses int) {
	t.changeDebt(visitor, -time.Duration(misses)*missCost)
}

func (t *triage) changeDebt(visitor netip.Addr, change time.Duration) {
	now, ends := time.Since(t.started), t.debtOf(visitor)
	debt := min(max(0, time.Duration(ends.Load())-now)+change, maxDebt)
	ends.Store(int64(now + debt))
}

func (t *triage) isScanner(visitor netip.Addr) bool {
	return time.Duration(t.debtOf(visitor).Load())-time.Since(t.started) > scannerDebt
}

// admit returns the gate that a read has entered, or nil if the read is shed.
func (t *triage) admit(visitor netip.Addr, name string) *gate {
	g := t.gateFor(visitor, name)
	if !g.enter() {
		return nil
	}
	// A scan's first thousands of guesses arrive before any has been read. They are found out while they wait.
	if g == t.likely && t.gateFor(visitor, name) == t.doubtful {
		g.withdraw()
		if g = t.doubtful; !g.enter() {
			return nil
		}
	}
	return g
}

// gateFor returns the gate that a visitor's read must pass.
func (t *triage) gateFor(visitor netip.Addr, name string) *gate {
	if slot, fingerprint := t.slotOfKey(name); slot.Load() == fingerprint || !t.isScanner(visitor) {
		return t.likely
	}
	return t.doubtful
}

// delayRefusal is called before a visitor is told that a read was shed.
func (t *triage) delayRefusal(visitor netip.Addr) {
	if t.isScanner(visitor) && !t.promptRefusals.Allow() {
		time.Sleep(refusalDelay)
	}
}
