package ticket

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/tracing"
)

const (
	// minLease is the size of the first lease. It is small because a restart wastes
	// the unused tickets, and so the short keys that they would have made.
	minLease = 8
	// targetLeaseDuration is about how long a lease should last. The size of leases
	// follows demand to keep it so.
	targetLeaseDuration = 30 * time.Second
	// prefetchPause is how long after a failure no lease is fetched ahead of need.
	prefetchPause = time.Second
)

// Leaser hands out single tickets, and leases more before it runs out.
type Leaser struct {
	source   Source
	failures prometheus.Counter

	mu        sync.Mutex
	leases    []Lease // the unused tickets, oldest first
	remaining int     // how many tickets are in leases
	leaseSize int     // of the latest lease
	leasedAt  time.Time
	failedAt  time.Time
	fetch     *leaseFetch // nil when none is under way
	fetches   sync.WaitGroup
}

// leaseFetch is one call to the source. Every caller who needs a ticket waits on the same one.
type leaseFetch struct {
	done chan struct{}
	err  error // set before done is closed
}

// NewLeaser returns a Leaser that has no tickets until Fill or Next is called.
func NewLeaser(source Source, reg prometheus.Registerer) *Leaser {
	l := &Leaser{source: source, leaseSize: minLease}
	l.failures = promauto.With(reg).NewCounter(prometheus.CounterOpts{
		Name: "billet_ticket_lease_errors_total", Help: "Leases that no ticket source granted.",
	})
	promauto.With(reg).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_tickets_held", Help: "Tickets that this creator has leased and not used.",
	}, func() float64 {
		l.mu.Lock()
		defer l.mu.Unlock()
		return float64(l.remaining)
	})
	return l
}

// Close waits for a lease that is being fetched.
func (l *Leaser) Close() error {
	l.fetches.Wait()
	return nil
}

// Fill waits until the Leaser has a ticket, or returns the reason why it cannot get one.
func (l *Leaser) Fill(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fillLocked(ctx)
}

// Next returns an unused ticket.
func (l *Leaser) Next(ctx context.Context) (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.fillLocked(ctx); err != nil {
		return 0, err
	}
	lease := &l.leases[0]
	ticket := lease.First
	lease.First += Step
	lease.Count--
	if lease.Count == 0 {
		l.leases = l.leases[1:]
	}
	l.remaining--

	runningLow := l.remaining <= l.leaseSize/2
	if runningLow && time.Since(l.failedAt) > prefetchPause {
		l.startFetchLocked(ctx)
	}
	return ticket, nil
}

// fillLocked releases l.mu while it waits. Other callers may use up the new lease
// before it has the lock again, so it loops.
func (l *Leaser) fillLocked(ctx context.Context) error {
	for l.remaining == 0 {
		fetch := l.startFetchLocked(ctx)
		l.mu.Unlock()
		_, span := tracing.Step(ctx, "wait for tickets")
		var err error
		select {
		case <-fetch.done:
			err = fetch.err
		case <-ctx.Done():
			err = ctx.Err()
		}
		tracing.End(span, err)
		l.mu.Lock()
		if err != nil {
			return err
		}
	}
	return nil
}

// startFetchLocked returns the fetch that is under way, starting one if there is none.
func (l *Leaser) startFetchLocked(ctx context.Context) *leaseFetch {
	if l.fetch != nil {
		return l.fetch
	}
	size := l.nextLeaseSizeLocked()
	fetch := &leaseFetch{done: make(chan struct{})}
	l.fetch = fetch
	l.fetches.Go(func() { l.runFetch(ctx, fetch, size) })
	return fetch
}

// nextLeaseSizeLocked doubles the size if the latest lease ran low quickly, and
// halves it if that lease lasted long.
func (l *Leaser) nextLeaseSizeLocked() int {
	lasted := time.Since(l.leasedAt)
	switch {
	case lasted < targetLeaseDuration/2:
		return min(2*l.leaseSize, MaxLease)
	case lasted > 2*targetLeaseDuration:
		return max(l.leaseSize/2, minLease)
	}
	return l.leaseSize
}

func (l *Leaser) runFetch(ctx context.Context, fetch *leaseFetch, size int) {
	defer close(fetch.done)
	// Every caller shares this fetch, so no one caller's context may cancel it. The
	// source has a timeout of its own. The fetch has the id and the trace of the request that began it.
	lease, err := l.source.Lease(context.WithoutCancel(ctx), size)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fetch != fetch {
		return // Raise was called meanwhile, and this lease may be below its floor
	}
	l.fetch = nil
	fetch.err = err
	if err != nil {
		l.failedAt = time.Now()
		l.failures.Inc()
		return
	}
	l.leases = append(l.leases, lease)
	l.remaining += lease.Count
	l.leaseSize = size
	l.leasedAt = time.Now()
}

// Raise asks the source to raise its counters above floor. It then drops the unused
// tickets, and any lease that is on its way.
func (l *Leaser) Raise(ctx context.Context, floor uint64) error {
	if err := l.source.Raise(ctx, floor); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leases = nil
	l.remaining = 0
	l.fetch = nil
	// The tickets were dropped, not used, so they must not make the next lease larger.
	l.leasedAt = time.Time{}
	return nil
}
