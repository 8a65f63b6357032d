package abuse

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/store"
)

// Count is the number of links whose reports are waiting. It reads the store only when it is asked, and not too often.
type Count struct {
	store store.RecordReader

	mu      sync.Mutex
	waiting int
	readAt  time.Time
}

// NewCount also exports the count as a metric.
func NewCount(s store.RecordReader, reg prometheus.Registerer) *Count {
	c := &Count{store: s}
	promauto.With(reg).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_abuse_reports_waiting", Help: "Reported links that no admin has dealt with. Every creator has the same number.",
	}, func() float64 { return float64(c.get()) })
	return c
}

// get gives the last known number while the store is away, so that a scrape does not fail then.
func (c *Count) get() int {
	const life, timeout = 10 * time.Second, time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) < life {
		return c.waiting
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if bodies, err := c.store.Records(ctx, string(store.AbuseReports)); err == nil {
		c.waiting = len(bodies)
	}
	c.readAt = time.Now()
	return c.waiting
}

// forget is for when this creator has changed the number.
func (c *Count) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readAt = time.Time{}
}
