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

// Counter adds up visits in memory, and writes the totals to the store from time
// to time. memoryLimits says what it does when its memory fills.
type Counter struct {
	store  store.ClickWriter
	log    *slog.Logger
	limits memoryLimits
	used   atomic.Int64 // the accumulators' bytes
	agents agentCache
	// The last byte of a link's id picks its shard. The end of the id also picks its
	// partition in Cassandra, so the rows of one shard make large batches.
	shards [256]shard

	// Each counted visit is later either stored or abandoned.
	counted, stored, abandoned atomic.Int64

	folded            prometheus.Counter // clicks of which some detail became Other
	failedFlushes     prometheus.Counter
	lostToMemory      prometheus.Counter
	lostToAge         prometheus.Counter
	lostFromOverviews prometheus.Counter

	// These belong to the flushing goroutine.
	overviews  overviews
	firstShard int // where a flush starts

	memoryShort chan struct{} // asks for an early flush
	stop        context.CancelFunc
	flushing    sync.WaitGroup
}

// NewCounter returns a Counter that flushes at each interval until Close, and
// takes about memory bytes at most.
func NewCounter(writer store.ClickWriter, memory int64, interval time.Duration, log *slog.Logger, reg prometheus.Registerer) *Counter {
	// These are built now, so that no visitor waits for them.
	agentParser()
	crawlerEraser()
	ctx, stop := context.WithCancel(context.Background())
	c := &Counter{store: writer, log: log, limits: newMemoryLimits(memory), overviews: overviews{}, memoryShort: make(chan struct{}, 1), stop: stop}
	c.agents.seed = maphash.MakeSeed()
	for i := range c.shards {
		c.shards[i].accumulators = map[accumulatorKey]*accumulator{}
	}
	c.registerMetrics(promauto.With(reg))
	c.flushing.Go(func() { c.flushUntilDone(ctx, interval) })
	return c
}

func (c *Counter) registerMetrics(metrics promauto.Factory) {
	metrics.NewCounterFunc(prometheus.CounterOpts{Name: "billet_clicks_counted_total", Help: "Visits counted, bots included."},
		func() float64 { return float64(c.counted.Load()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_clicks_waiting", Help: "Visits counted that the store has yet to acknowledge."},
		func() float64 { return float64(c.waiting()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_clicks_memory_bytes", Help: "Estimated memory of the counts."},
		func() float64 { return float64(c.used.Load()) })
	c.folded = metrics.NewCounter(prometheus.CounterOpts{Name: "billet_clicks_folded_total", Help: `Clicks of which some detail became "other" for lack of room.`})
	c.failedFlushes = metrics.NewCounter(prometheus.CounterOpts{Name: "billet_click_flush_errors_total", Help: "Flushes that failed, and are left to the next."})
	c.lostFromOverviews = metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_overview_clicks_lost_total", Help: "Visits that a link has, but that its owner's or the site's totals lack.",
	})
	lost := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_clicks_lost_total", Help: "Visits given up: because memory was full, or because the store was away until their day had closed.",
	}, []string{"reason"})
	c.lostToMemory, c.lostToAge = lost.WithLabelValues("memory"), lost.WithLabelValues("age")
}

// waiting is how many visits the store has yet to acknowledge.
func (c *Counter) waiting() int64 {
	// Reading counted last keeps the result from being negative.
	finished := c.stored.Load() + c.abandoned.Load()
	return c.counted.Load() - finished
}

// Count adds a visit. It never waits for the store.
func (c *Counter) Count(v Visit) {
	agent := c.agents.classify(v.Agent)
	referrer := referrerHost(v.Referrer)
	used := c.used.Load()
	mayGrow := used < c.limits.stopGrowing
	if !mayGrow {
		select {
		case c.memoryShort <- struct{}{}:
		default: // a flush has been asked for already
		}
	}

	key := accumulatorKey{v.Link, link.DayOf(v.At)}
	s := &c.shards[v.Link[len(v.Link)-1]]
	s.mu.Lock()
	defer s.mu.Unlock()
	a, exists := s.accumulators[key]
	if !exists {
		if used >= c.limits.full {
			c.lostToMemory.Inc()
			return
		}
		a = newAccumulator(v)
		s.accumulators[key] = a
		c.used.Add(int64(a.bytes))
	}
	bytesBefore := a.bytes
	if folded := a.add(v.At, agent, v.Country, referrer, mayGrow); folded {
		c.folded.Inc()
	}
	// Most visits add no memory, and are spared a write that all cores would contend for.
	if a.bytes > bytesBefore {
		c.used.Add(int64(a.bytes - bytesBefore))
	}
	c.counted.Add(1)
}
