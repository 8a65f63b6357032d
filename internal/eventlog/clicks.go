package eventlog

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/client"
	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// clickBytes is about what a click takes, in memory and as JSON, beside its referrer and destination.
	clickBytes = 200
	// An entry is closed once it has maxEntryBytes.
	maxEntryBytes = 48 << 10
	// entriesPerWrite bounds the JSON that is in memory at once.
	entriesPerWrite = 32
)

// Click is a visit to a link that asks for events.
type Click struct {
	LinkID link.ID
	// Link's Key and Domain may point into a request's buffer. Nothing else may.
	Link    Link
	At      time.Time
	Details Details
}

// The parts of a Click are stored as readers get them.
type (
	// Link is the link that was visited.
	Link = client.EventLink
	// Details is what is known of the visit.
	Details = client.Click
)

// batch is an entry that is being filled, or that waits to be written.
type batch struct {
	Entry
	linkIndex map[linkVersion]int
	bytes     int64
}

type linkVersion struct {
	id      link.ID
	version int64
}

// Clicks gathers a redirector's click events in memory, and writes them from a goroutine of its own.
type Clicks struct {
	store  store.EventWriter
	log    *slog.Logger
	memory int64

	mu      sync.Mutex
	filling map[string]*batch // by owner
	closed  []*batch          // oldest first
	bytes   int64
	waiting int

	batchClosed     chan struct{}
	logged, dropped prometheus.Counter
	stop            context.CancelFunc
	writing         sync.WaitGroup
}

// NewClicks returns a Clicks that writes at each interval until Close, and holds about memory bytes at most.
func NewClicks(s store.EventWriter, memory int64, interval time.Duration, log *slog.Logger, reg prometheus.Registerer) *Clicks {
	metrics := promauto.With(reg)
	c := &Clicks{
		store: s, log: log, memory: memory, filling: map[string]*batch{}, batchClosed: make(chan struct{}, 1),
		logged: metrics.NewCounter(prometheus.CounterOpts{Name: "billet_click_events_total", Help: "Click events that were written to the log."}),
		dropped: metrics.NewCounter(prometheus.CounterOpts{
			Name: "billet_click_events_dropped_total", Help: "Click events that were given up, because their memory was full.",
		}),
	}
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_click_events_waiting", Help: "Click events that are yet to be written."},
		func() float64 { return float64(c.countWaiting()) })
	var ctx context.Context
	ctx, c.stop = context.WithCancel(context.Background())
	c.writing.Go(func() { c.writeUntilDone(ctx, interval) })
	return c
}

func (c *Clicks) countWaiting() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waiting
}

// Add never waits for the store. If there is no room, it drops the event.
func (c *Clicks) Add(click *Click) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes >= c.memory {
		c.dropped.Inc()
		return
	}
	b := c.filling[click.Link.Owner]
	if b == nil {
		b = &batch{Entry: Entry{ID: link.NewID(), Type: client.LinkClicked}, linkIndex: map[linkVersion]int{}}
		c.filling[click.Link.Owner] = b
	}
	c.bytes += b.add(click)
	c.waiting++
	if b.bytes < maxEntryBytes {
		return
	}
	c.closeBatch(click.Link.Owner)
	select {
	case c.batchClosed <- struct{}{}:
	default: // a write has been asked for already
	}
}

// add returns the bytes by which the batch grew.
func (b *batch) add(click *Click) int64 {
	logged := loggedClick{Millis: click.At.UnixMilli(), Click: click.Details}
	if logged.Destination == click.Link.URL {
		logged.Destination = ""
	}
	bytes := clickBytes + len(logged.Referrer) + len(logged.Destination)
	version := linkVersion{click.LinkID, click.Link.Version}
	var known bool
	if logged.Link, known = b.linkIndex[version]; !known {
		l := loggedLink{click.LinkID, click.Link}
		l.Key, l.Domain = strings.Clone(l.Key), strings.Clone(l.Domain)
		logged.Link, b.linkIndex[version] = len(b.Links), len(b.Links)
		b.Links = append(b.Links, l)
		bytes += Size(&l.EventLink)
	}
	b.Clicks = append(b.Clicks, logged)
	b.bytes += int64(bytes)
	return int64(bytes)
}

// closeBatch needs the lock. A closed batch never changes, so its events keep their ids if it is written twice.
func (c *Clicks) closeBatch(owner string) {
	c.closed = append(c.closed, c.filling[owner])
	delete(c.filling, owner)
}

func (c *Clicks) closeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for owner := range c.filling {
		c.closeBatch(owner)
	}
}

func (c *Clicks) writeUntilDone(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for wasFailing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-c.batchClosed:
		case <-ticker.C:
			// While the store is away, batches are left to fill, which takes less memory.
			if !wasFailing {
				c.closeAll()
			}
		}
		err := c.writeClosed(ctx)
		if err != nil && !wasFailing && ctx.Err() == nil {
			c.log.Warn("cannot store click events; keeping them in memory", "error", err)
		}
		if wasFailing = err != nil; wasFailing {
			_ = backoff.Sleep(ctx, interval) // the loop sees why it failed
		}
	}
}

// writeClosed writes, in order, the batches that are closed when it begins. If it went on
// with those that close meanwhile, a busy owner could keep a quiet one's from ever being closed.
func (c *Clicks) writeClosed(ctx context.Context) error {
	c.mu.Lock()
	closed := c.closed
	c.mu.Unlock()
	for batches := range slices.Chunk(closed, entriesPerWrite) {
		entries := make([]store.NewEntry, len(batches))
		for i, b := range batches {
			entries[i] = store.NewEntry{ID: b.ID, Owner: b.Links[0].Owner, Body: b.encode()}
		}
		if err := c.store.AppendEvents(ctx, entries); err != nil {
			return err
		}
		c.forgetOldest(len(batches))
	}
	return nil
}

func (c *Clicks) forgetOldest(count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.closed[:count] {
		c.bytes, c.waiting = c.bytes-b.bytes, c.waiting-len(b.Clicks)
		c.logged.Add(float64(len(b.Clicks)))
	}
	clear(c.closed[:count])
	c.closed = c.closed[count:]
}

// Close writes all that was added, trying until ctx ends. Add must not be called again.
func (c *Clicks) Close(ctx context.Context) error {
	c.stop()
	c.writing.Wait()
	c.closeAll()
	for failures := 0; ; failures++ {
		err := c.writeClosed(ctx)
		if err == nil {
			return nil
		}
		if backoff.Pause(ctx, failures) != nil {
			return fmt.Errorf("up to %d click events were lost, because the store did not take them: %w", c.countWaiting(), err)
		}
	}
}
