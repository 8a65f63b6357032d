package admission

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/tracing"
)

const (
	// These many requests may wait for a turn: of one owner, and in all.
	maxWaitingOfOwner, maxWaiting = 32, 512
	// Past these many refusals, in a burst and in each second, an owner's refusals take a second each.
	// A caller who asks again as soon as it is refused would otherwise take the CPU that it was denied.
	promptRefusalBurst, promptRefusalRate = 1000, 100
)

// Expensive is the one place that admits work of which a single request can keep a core busy: searches,
// reports, QR codes and exports. It leaves cores for visitors and writes, and gives owners turns at the rest.
type Expensive struct {
	turns    *semaphore.Weighted
	perOwner int64
	refused  prometheus.Counter

	mu       sync.Mutex
	lines    map[string]*line // by owner
	requests int              // in all lines
}

// line is one owner's requests. Only those with one of its turns wait for a core, so a long line delays no other owner.
type line struct {
	turns          *semaphore.Weighted
	requests       int // waiting or at work
	promptRefusals *rate.Limiter
}

// NewExpensive gives one owner half of the cores at most. All owners together get all but one, or else two, so that none can shut out the others.
func NewExpensive(reg prometheus.Registerer) *Expensive {
	cores, metrics := int64(runtime.GOMAXPROCS(0)), promauto.With(reg)
	e := &Expensive{turns: semaphore.NewWeighted(max(2, cores-1)), perOwner: max(1, cores/2), lines: map[string]*line{}}
	e.refused = metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_expensive_requests_refused_total", Help: "Searches, reports and QR codes that were refused, because too many were waiting.",
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_expensive_requests", Help: "Searches, reports, QR codes and steps of exports, waiting or at work."}, func() float64 {
		e.mu.Lock()
		defer e.mu.Unlock()
		return float64(e.requests)
	})
	return e
}

// Do runs a request's work in one of its owner's turns, or refuses it. The work must not wait for its caller, or for another turn.
func (e *Expensive) Do(ctx context.Context, owner string, work func()) error {
	l, refusal := e.try(ctx, owner, work)
	if refusal != nil {
		e.refused.Inc()
		if !l.promptRefusals.Allow() {
			_ = backoff.Sleep(ctx, time.Second) // the answer is the same either way
		}
	}
	return refusal
}

func (e *Expensive) try(ctx context.Context, owner string, work func()) (*line, error) {
	l, ahead, aheadInAll := e.join(owner)
	defer e.leave(owner)
	switch {
	case ahead >= int(e.perOwner)+maxWaitingOfOwner:
		return l, errOwnersLineFull()
	case aheadInAll >= maxWaiting:
		return l, errAllLinesFull()
	}
	waiting, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	return l, e.inTurn(waiting, l, work)
}

// Pace runs one step of long work, such as a page of an export, in a turn. It waits however long that takes.
type Pace func(ctx context.Context, step func() error) error

// PaceOf returns the Pace of an owner's long work, of which Slots bounds the number.
func (e *Expensive) PaceOf(owner string) Pace {
	return func(ctx context.Context, step func() error) (err error) {
		l, _, _ := e.join(owner)
		defer e.leave(owner)
		if e.inTurn(ctx, l, func() { err = step() }) != nil {
			return ctx.Err()
		}
		return err
	}
}

// Unpaced is the Pace of work that has a turn already, or needs none.
func Unpaced(_ context.Context, step func() error) error { return step() }

func (e *Expensive) inTurn(ctx context.Context, l *line, work func()) error {
	_, wait := tracing.Step(ctx, "wait for a turn")
	defer wait.End() // which does nothing once it has ended
	if l.turns.Acquire(ctx, 1) != nil {
		return errOwnersLineFull()
	}
	defer l.turns.Release(1)
	if e.turns.Acquire(ctx, 1) != nil {
		return errAllLinesFull()
	}
	defer e.turns.Release(1)
	wait.End()
	work()
	return nil
}

func (e *Expensive) join(owner string) (l *line, ahead, aheadInAll int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l = e.lines[owner]; l == nil {
		l = &line{turns: semaphore.NewWeighted(e.perOwner), promptRefusals: rate.NewLimiter(promptRefusalRate, promptRefusalBurst)}
		e.lines[owner] = l
	}
	l.requests, e.requests = l.requests+1, e.requests+1
	return l, l.requests - 1, e.requests - 1
}

func (e *Expensive) leave(owner string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.requests--
	if e.lines[owner].requests--; e.lines[owner].requests == 0 {
		delete(e.lines, owner)
	}
}

func errOwnersLineFull() error {
	return &link.Error{Code: link.RateLimited, RetryAfter: time.Second, Message: "too many of your owner's searches, reports or QR codes are waiting; send fewer at once"}
}

func errAllLinesFull() error {
	return &link.Error{Code: link.Overloaded, RetryAfter: time.Second, Message: "too many searches, reports or QR codes are waiting; try again"}
}
