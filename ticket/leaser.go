package ticket

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// minLease is small because a restart wastes what was leased, and with it short keys.
	minLease = 8
	// leaseLife is about how long a lease should last.
	leaseLife = 30 * time.Second
)

// Leaser hands out single tickets, and leases more before it runs out.
type Leaser struct {
	source   Source
	failures prometheus.Counter

	mu       sync.Mutex
	held     []Lease
	left     int
	size     int
	leasedAt time.Time
	failedAt time.Time
	fetch    *fetch // nil when none is under way
	fetches  sync.WaitGroup
}

type fetch struct {
	done chan struct{}
	err  error
}

// NewLeaser leases nothing yet.
func NewLeaser(source Source, reg prometheus.Registerer) *Leaser {
	l := &Leaser{source: source, size: minLease}
	l.failures = promauto.With(reg).NewCounter(prometheus.CounterOpts{
		Name: "billet_ticket_lease_errors_total", Help: "Leases that no ticket source granted.",
	})
	promauto.With(reg).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_tickets_held", Help: "Tickets that this creator has leased and not used.",
	}, func() float64 {
		l.mu.Lock()
		defer l.mu.Unlock()
		return float64(l.left)
	})
	return l
}

// Close waits for a lease that is being fetched.
func (l *Leaser) Close() error {
	l.fetches.Wait()
	return nil
}

// Fill returns once there is a ticket in hand, or with the reason why there is none.
func (l *Leaser) Fill(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fill(ctx)
}

// Next returns an unused ticket.
func (l *Leaser) Next(ctx context.Context) (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.fill(ctx); err != nil {
		return 0, err
	}
	lease := &l.held[0]
	ticket := lease.First
	lease.First += Step
	if lease.Count--; lease.Count == 0 {
		l.held = l.held[1:]
	}
	if l.left--; l.left <= l.size/2 && time.Since(l.failedAt) > time.Second {
		l.startFetch()
	}
	return ticket, nil
}

// fill is called with the lock, and gives it up while it waits.
func (l *Leaser) fill(ctx context.Context) error {
	for l.left == 0 {
		f := l.startFetch()
		l.mu.Unlock()
		var err error
		select {
		case <-f.done:
			err = f.err
		case <-ctx.Done():
			err = ctx.Err()
		}
		l.mu.Lock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Leaser) startFetch() *fetch {
	if l.fetch != nil {
		return l.fetch
	}
	size := l.size
	switch age := time.Since(l.leasedAt); {
	case age < leaseLife/2:
		size = min(2*size, MaxLease)
	case age > 2*leaseLife:
		size = max(size/2, minLease)
	}
	f := &fetch{done: make(chan struct{})}
	l.fetch = f
	l.fetches.Go(func() {
		defer close(f.done)
		// The fetch serves every caller, so it ends with none of them. The source bounds it.
		lease, err := l.source.Lease(context.Background(), size)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.fetch != f {
			return // the counters were raised meanwhile, and this lease may lie below them
		}
		l.fetch, f.err = nil, err
		if err != nil {
			l.failedAt = time.Now()
			l.failures.Inc()
			return
		}
		l.held, l.left = append(l.held, lease), l.left+lease.Count
		l.size, l.leasedAt = size, time.Now()
	})
	return f
}

// Raise has the counters raised above floor, and drops the tickets in hand.
func (l *Leaser) Raise(ctx context.Context, floor uint64) error {
	if err := l.source.Raise(ctx, floor); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held, l.left, l.fetch = nil, 0, nil
	// Dropped leases are not demand, and must not make the next one grow.
	l.leasedAt = time.Time{}
	return nil
}
