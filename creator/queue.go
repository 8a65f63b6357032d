package creator

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
)

const (
	// queueTimeout bounds the wait for a worker, and workTimeout the work.
	queueTimeout = 10 * time.Second
	workTimeout  = 15 * time.Second
)

// queue bounds the writes in a creator, so that overload is refused at the
// door rather than piled up in memory.
type queue struct {
	places  chan struct{} // held by requests, waiting or at work
	workers chan struct{}
	refused prometheus.Counter
}

func newQueue(workers, waiting int, metrics promauto.Factory) *queue {
	q := &queue{places: make(chan struct{}, workers+waiting), workers: make(chan struct{}, workers)}
	q.refused = metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_write_queue_refused_total", Help: "Writes refused because the queue was full or too slow.",
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_write_queue_depth", Help: "Write requests waiting or at work."},
		func() float64 { return float64(len(q.places)) })
	metrics.NewGauge(prometheus.GaugeOpts{Name: "billet_write_queue_limit", Help: "The depth at which writes are refused."}).
		Set(float64(cap(q.places)))
	return q
}

// write runs one request's write.
func (s *Service) write(ctx context.Context, caller link.Token, write func(context.Context) error) error {
	return s.queue.enter(func() error { return s.work(ctx, caller, write) })
}

// work runs write on a worker, unless its caller's token was revoked while it
// waited: a slow upload and a long batch can outlast the 5 seconds allowed.
func (s *Service) work(ctx context.Context, caller link.Token, write func(context.Context) error) error {
	return s.queue.work(ctx, func(ctx context.Context) error {
		if err := s.stillValid(ctx, caller); err != nil {
			return err
		}
		return write(ctx)
	})
}

// enter holds a place while a request runs, or refuses it at once.
func (q *queue) enter(request func() error) error {
	select {
	case q.places <- struct{}{}:
		defer func() { <-q.places }()
		return request()
	default:
		return q.overloaded()
	}
}

// work runs write on a worker. Once begun, it does not end with its caller: a
// change that is made must also be announced.
func (q *queue) work(ctx context.Context, write func(context.Context) error) error {
	waiting, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	if waiting.Err() != nil {
		return q.overloaded()
	}
	select {
	case q.workers <- struct{}{}:
		defer func() { <-q.workers }()
	case <-waiting.Done():
		return q.overloaded()
	}
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), workTimeout)
	defer cancel()
	return write(ctx)
}

func (q *queue) overloaded() error {
	q.refused.Inc()
	return &link.Error{Code: link.Overloaded, Message: "too many writes are waiting, and this one was not made", RetryAfter: time.Second}
}
