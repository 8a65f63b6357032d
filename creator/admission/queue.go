// Package admission owns how much work a creator takes on: the queue of writes, the turns
// at expensive work, the memory for bodies and answers, and the number of imports and exports. Work
// past a limit is refused at once, so that overload cannot pile up in memory.
package admission

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
	"billet/internal/tracing"
)

const (
	// WorkTimeout is how long one read or write may work with the store.
	WorkTimeout = 15 * time.Second
	// LongReadTimeout is for a read that may go through millions of links. A listener gives an answer 90 seconds.
	LongReadTimeout = 75 * time.Second
	// waitTimeout is how long a write may wait for a worker.
	waitTimeout = 10 * time.Second
)

// Caller is whoever asked for a write. auth.Principal is one.
type Caller interface {
	// CheckStillValid fails if the caller's access has ended since the request began.
	CheckStillValid(ctx context.Context) error
}

// Queue limits the writes that run at once, and the requests that wait for them.
type Queue struct {
	requests chan struct{} // a slot for each request that is waiting or running
	workers  chan struct{} // a slot for each write that is running
	refused  prometheus.Counter
}

// NewQueue returns a queue with that many workers, and room for that many more requests to wait.
func NewQueue(workers, waiting int, reg prometheus.Registerer) *Queue {
	q := &Queue{requests: make(chan struct{}, workers+waiting), workers: make(chan struct{}, workers)}
	metrics := promauto.With(reg)
	q.refused = metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_write_queue_refused_total", Help: "Writes refused because the queue was full or too slow.",
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_write_queue_depth", Help: "Write requests waiting or at work."},
		func() float64 { return float64(len(q.requests)) })
	metrics.NewGauge(prometheus.GaugeOpts{Name: "billet_write_queue_limit", Help: "The depth at which writes are refused."}).
		Set(float64(cap(q.requests)))
	return q
}

// Write runs a request that makes one write.
func (q *Queue) Write(ctx context.Context, caller Caller, write func(context.Context) error) error {
	return q.Admit(func() error { return q.OnWorker(ctx, caller, write) })
}

// Admit runs a request if the queue has room for it. A request that makes many
// writes is admitted once, and passes each of them to OnWorker.
func (q *Queue) Admit(request func() error) error {
	select {
	case q.requests <- struct{}{}:
		defer func() { <-q.requests }()
		return request()
	default:
		return q.overloaded()
	}
}

// OnWorker waits for a free worker and runs write. A write that has begun goes on
// even if its caller leaves, because redirectors must be told of a change that was made.
func (q *Queue) OnWorker(ctx context.Context, caller Caller, write func(context.Context) error) error {
	_, span := tracing.Step(ctx, "wait in the write queue")
	err := q.takeWorker(ctx)
	tracing.End(span, err)
	if err != nil {
		return err
	}
	defer func() { <-q.workers }()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), WorkTimeout)
	defer cancel()
	// A revoked token must stop working within 5 seconds, and a slow upload or a long batch can last longer.
	if err := caller.CheckStillValid(ctx); err != nil {
		return err
	}
	return write(ctx)
}

func (q *Queue) takeWorker(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	if waiting.Err() != nil {
		return q.overloaded()
	}
	select {
	case q.workers <- struct{}{}:
		return nil
	case <-waiting.Done():
		return q.overloaded()
	}
}

// BulkWorkers is how many workers one batch or import may use. The rest stay free for other callers.
func (q *Queue) BulkWorkers() int { return max(1, cap(q.workers)/2) }

func (q *Queue) overloaded() error {
	q.refused.Inc()
	return &link.Error{Code: link.Overloaded, Message: "too many writes are waiting, and this one was not made", RetryAfter: time.Second}
}
