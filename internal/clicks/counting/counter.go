// Package counting owns counting visits in a redirector. It keeps no visitor's address.
//
// A Counter queues each visit (queue.go), and then adds it to an accumulator in memory, one for each link
// and hour (counter.go, accumulator.go). It does the same for the totals of the link's owner and of
// the site. Every few seconds it flushes: each accumulator overwrites its own row in the
// store with its running totals (flush.go). Package clicks has the rows' format, and reads them.
package counting

import (
	"context"
	"crypto/aes"
	"hash/maphash"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// Visit is one redirect. Its Ref, Agent, Referrer and Channel may point into a request's
// buffer, and are not kept.
type Visit struct {
	Link  link.ID
	Ref   link.Ref
	Owner string
	At    time.Time

	Address         netip.Addr
	Agent, Referrer string
	Channel         string // empty for none
	Country         Country
	Place           link.Place
	// Target is the URL at Place, and TargetName its name if it has one. Both are kept, as Owner is.
	Target, TargetName string
}

// Details is what is kept of a visit. A bot has no device, browser or system.
type Details struct {
	Referrer, Country, Device, Browser, System string
	IsBot                                      bool
}

// shard is some of the accumulators. Its lock is never held across a call to the store.
type shard struct {
	mu           sync.Mutex
	accumulators map[accumulatorKey]*accumulator
	block        [aes.BlockSize]byte // for visitorKeys.hash
}

// Counter adds up visits in memory, and writes the totals to the store from time
// to time. memoryLimits says what it does when its memory fills.
type Counter struct {
	store  store.ClickWriter
	log    *slog.Logger
	limits memoryLimits
	used   atomic.Int64 // the accumulators' bytes
	queue  *visitQueue
	agents *clicks.Agents
	keys   visitorKeys
	seed   maphash.Seed // for referrers
	// The last byte of a link's id picks its shard. The end of the id also picks its
	// partition in Cassandra, so the rows of one shard make large batches.
	shards [256]shard

	// Each counted visit is later either stored or abandoned.
	counted, stored, abandoned atomic.Int64

	folded         prometheus.Counter // clicks of which some detail became Other
	failedFlushes  prometheus.Counter
	lostToMemory   prometheus.Counter
	lostToAge      prometheus.Counter
	lostFromTotals prometheus.Counter

	// This belongs to the flushing goroutine.
	firstShard int // where a flush starts

	memoryShort chan struct{} // asks for an early flush
	stop        context.CancelFunc
	background  sync.WaitGroup
}

// NewCounter returns a Counter that flushes at each interval until Close, and
// takes about memory bytes at most.
func NewCounter(writer store.ClickWriter, memory int64, interval time.Duration, log *slog.Logger, reg prometheus.Registerer) *Counter {
	clicks.PrepareAgents()
	ctx, stop := context.WithCancel(context.Background())
	c := &Counter{
		store: writer, log: log, agents: clicks.NewAgents(), seed: maphash.MakeSeed(),
		limits: newMemoryLimits(memory), memoryShort: make(chan struct{}, 1), stop: stop,
	}
	for i := range c.shards {
		c.shards[i].accumulators = map[accumulatorKey]*accumulator{}
	}
	c.queue = newVisitQueue(c.countNow)
	c.registerMetrics(promauto.With(reg))
	c.keys.store, c.keys.log = writer, log
	c.keys.refresh(ctx)
	c.background.Go(func() { c.keys.keepFresh(ctx) })
	c.background.Go(func() { c.queue.countUntilDone(ctx) })
	c.background.Go(func() { c.flushUntilDone(ctx, interval) })
	return c
}

func (c *Counter) registerMetrics(metrics promauto.Factory) {
	metrics.NewCounterFunc(prometheus.CounterOpts{Name: "billet_clicks_counted_total", Help: "Visits counted, bots included."},
		func() float64 {
			c.queue.countAll()
			return float64(c.counted.Load())
		})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_clicks_waiting", Help: "Visits counted that the store has yet to acknowledge."},
		func() float64 { return float64(c.waiting()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_clicks_memory_bytes", Help: "Estimated memory of the counts."},
		func() float64 { return float64(c.used.Load()) })
	c.folded = metrics.NewCounter(prometheus.CounterOpts{Name: "billet_clicks_folded_total", Help: `Clicks of which some detail became "other" for lack of room.`})
	c.failedFlushes = metrics.NewCounter(prometheus.CounterOpts{Name: "billet_click_flush_errors_total", Help: "Flushes that failed, and are left to the next."})
	c.lostFromTotals = metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_overview_clicks_lost_total", Help: "Visits that a link has, but that its owner's or the site's totals lack.",
	})
	lost := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_clicks_lost_total", Help: "Visits given up: because memory was full, or because the store was away until their day had closed.",
	}, []string{"reason"})
	c.lostToMemory, c.lostToAge = lost.WithLabelValues("memory"), lost.WithLabelValues("age")
}

// waiting is how many visits the store has yet to acknowledge.
func (c *Counter) waiting() int64 {
	c.queue.countAll()
	// Reading counted last keeps the result from being negative.
	finished := c.stored.Load() + c.abandoned.Load()
	return c.counted.Load() - finished
}

// Describe names a visit's details as they are counted.
func (c *Counter) Describe(v *Visit) Details {
	agent := c.agents.Classify(v.Agent)
	return Details{
		Referrer: strings.Clone(clicks.ReferrerName(v.Referrer)), Country: v.Country.String(),
		Device: agent.Device(), Browser: agent.Browser(), System: agent.System(), IsBot: agent == clicks.Bot,
	}
}

// Count adds a visit. It never waits for the store.
func (c *Counter) Count(v *Visit) { c.queue.add(v) }

func (c *Counter) countNow(v *Visit) {
	visit := click{millis: v.At.UnixMilli(), agent: c.agents.Classify(v.Agent)}
	key := accumulatorKey{v.Link, int32(visit.millis / time.Hour.Milliseconds())}
	if visit.agent != clicks.Bot {
		host := clicks.ReferrerHost(v.Referrer)
		visit.country, visit.referrer, visit.channel = v.Country, referrer{maphash.String(c.seed, host), host}, v.Channel
	}
	used := c.used.Load()
	if used >= c.limits.hurry {
		select {
		case c.memoryShort <- struct{}{}:
		default: // a flush has been asked for already
		}
	}

	a, owner, count := c.countForLink(key, v, &visit, used)
	if a == nil {
		c.lostToMemory.Inc()
		return
	}
	c.countForTotal(accumulatorKey{owner.Total, key.hour}, &visit, clicks.Share{Name: a.name, Clicks: owner.Clicks}, used)
	c.countForTotal(accumulatorKey{a.siteTotal, key.hour}, &visit, clicks.Share{Name: a.name, Clicks: count}, used)
}

// CountMiss adds a visit that led to no link. Of those, only the numbers of people and of bots are kept.
func (c *Counter) CountMiss(at time.Time, agent string) {
	visit := click{millis: at.UnixMilli(), agent: c.agents.Classify(agent)}
	key := accumulatorKey{clicks.MissesID(), int32(visit.millis / time.Hour.Milliseconds())}
	s := c.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accumulators[key]
	if a == nil {
		a = c.keep(s, key, newTotalAccumulator())
	}
	a.add(&visit, false)
}

func (c *Counter) shardOf(key accumulatorKey) *shard { return &c.shards[key.link[len(key.link)-1]] }

// countForLink fills in the visitor and the label. It returns the link's accumulator, or nil if there is
// no room for one, and its clicks so far: for the visit's owner, and in all.
func (c *Counter) countForLink(key accumulatorKey, v *Visit, visit *click, used int64) (_ *accumulator, owner clicks.OwnerCount, count int64) {
	s := c.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accumulators[key]
	if a == nil {
		if used >= c.limits.full {
			return nil, clicks.OwnerCount{}, 0
		}
		a = c.keep(s, key, newLinkAccumulator(v))
	}
	visit.visitor = c.keys.hash(&s.block, key.day(), v.Address, v.Agent)
	bytesBefore := a.bytes
	if folded := a.add(visit, used < c.limits.stopGrowing); folded {
		c.folded.Inc()
	}
	a.bytes += a.owners.add(v, visit.agent == clicks.Bot)
	if visit.agent != clicks.Bot {
		var bytes int32
		visit.label, bytes = a.destinations.add(v)
		a.bytes += bytes
	}
	c.noteGrowth(a.bytes - bytesBefore)
	c.counted.Add(1)
	return a, a.owners.latest, a.Clicks
}

// countForTotal makes room even if memory is full, so that a total has all that its links have.
func (c *Counter) countForTotal(key accumulatorKey, visit *click, visited clicks.Share, used int64) {
	s := c.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accumulators[key]
	if a == nil {
		a = c.keep(s, key, newTotalAccumulator())
	}
	bytesBefore, mayGrow := a.bytes, used < c.limits.stopGrowing
	a.add(visit, mayGrow)
	a.bytes += a.labels.add(visit.label, mayGrow)
	if mayGrow {
		a.bytes += topLinkBytes * int32(a.topLinks.offer(visited.Name, visited.Clicks))
	}
	c.noteGrowth(a.bytes - bytesBefore)
}

func (c *Counter) keep(s *shard, key accumulatorKey, a *accumulator) *accumulator {
	s.accumulators[key] = a
	c.used.Add(int64(a.bytes))
	return a
}

func (c *Counter) noteGrowth(bytes int32) {
	// Most visits add no memory, and are spared a write that all cores would contend for.
	if bytes != 0 {
		c.used.Add(int64(bytes))
	}
}
