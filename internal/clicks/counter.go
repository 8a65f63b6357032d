package clicks

import (
	"context"
	"hash/maphash"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
	"billet/internal/store"
)

// Visit is one redirect. Its Ref, Agent and Referrer may point into a request's
// buffer, and are not kept.
type Visit struct {
	Link  link.ID
	Ref   link.Ref
	Owner string
	At    time.Time

	Agent, Referrer string
	Country         Country
}

// shard is some of the accumulators. Its lock is never held across a call to the store.
type shard struct {
	mu           sync.Mutex
	accumulators map[accumulatorKey]*accumulator
}

// Counter sums visits in memory, and writes the sums to the store from time to time.
//
// Its memory fills in steps. Past a half, accumulators that the store has are
// let go. Past three quarters, new names fall to Other, and near the top those
// already held do too. When totals alone fill it, visits to further links are lost.
type Counter struct {
	store  store.ClickWriter
	log    *slog.Logger
	limit  int64
	used   atomic.Int64
	agents classifier
	// A link's shard follows from the end of its id, as its partition does in
	// Cassandra, so the rows of one shard make large batches.
	shards [256]shard

	counted, stored, abandoned atomic.Int64
	folded, lostToMemory       prometheus.Counter
	lostToAge, failedFlushes   prometheus.Counter
	lostFromBoards             prometheus.Counter

	// These belong to the flushing goroutine.
	boards    boards
	nextShard int
	failing   bool

	crowded chan struct{}
	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// NewCounter flushes at each interval until Close, and takes about memory bytes at most.
func NewCounter(s store.ClickWriter, memory int64, interval time.Duration, log *slog.Logger, reg prometheus.Registerer) *Counter {
	agentParser() // so that no visitor waits for it
	c := &Counter{store: s, log: log, limit: memory, boards: boards{}, crowded: make(chan struct{}, 1)}
	c.agents.seed = maphash.MakeSeed()
	for i := range c.shards {
		c.shards[i].accumulators = map[accumulatorKey]*accumulator{}
	}
	c.register(promauto.With(reg))
	var ctx context.Context
	ctx, c.stop = context.WithCancel(context.Background())
	c.stopped.Go(func() { c.run(ctx, interval) })
	return c
}

func (c *Counter) register(metrics promauto.Factory) {
	metrics.NewCounterFunc(prometheus.CounterOpts{Name: "billet_clicks_counted_total", Help: "Visits counted, bots included."},
		func() float64 { return float64(c.counted.Load()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_clicks_waiting", Help: "Visits counted that the store has yet to acknowledge."},
		func() float64 { return float64(c.waiting()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_clicks_memory_bytes", Help: "Estimated memory of the counts."},
		func() float64 { return float64(c.used.Load()) })
	c.folded = metrics.NewCounter(prometheus.CounterOpts{Name: "billet_clicks_folded_total", Help: `Clicks of which some detail became "other" for lack of room.`})
	c.failedFlushes = metrics.NewCounter(prometheus.CounterOpts{Name: "billet_click_flush_errors_total", Help: "Flushes that failed, and are left to the next."})
	c.lostFromBoards = metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_overview_clicks_lost_total", Help: "Visits that a link has, but that its owner's or the site's totals lack.",
	})
	lost := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_clicks_lost_total", Help: "Visits given up: because memory was full, or because the store was away until their day had closed.",
	}, []string{"reason"})
	c.lostToMemory, c.lostToAge = lost.WithLabelValues("memory"), lost.WithLabelValues("age")
}

func (c *Counter) waiting() int64 {
	settled := c.stored.Load() + c.abandoned.Load()
	return c.counted.Load() - settled
}

// Count never waits for the store.
func (c *Counter) Count(v Visit) {
	class, referrer := c.agents.classOf(v.Agent), referrerHost(v.Referrer)
	key, s := accumulatorKey{v.Link, link.DayOf(v.At)}, &c.shards[v.Link[len(v.Link)-1]]
	used := c.used.Load()
	room := used < c.limit/4*3
	if !room {
		select {
		case c.crowded <- struct{}{}:
		default:
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	a, known := s.accumulators[key]
	if !known && used >= c.limit {
		c.lostToMemory.Inc()
		return
	}
	if !known {
		a = newAccumulator(v)
		s.accumulators[key] = a
	}
	grown, folded := a.add(v.At, class, v.Country, referrer, room)
	if !known {
		grown += accumulatorBytes + int32(len(a.name))
	}
	if grown > 0 {
		a.bytes += grown
		c.used.Add(int64(grown))
	}
	if folded {
		c.folded.Inc()
	}
	c.counted.Add(1)
}
