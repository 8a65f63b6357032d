// Package redirector owns the read path: the public listener, the cache, and
// the look-up behind them. It needs the store and nothing else.
package redirector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"billet/internal/clientip"
	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
)

// Config is a redirector's settings.
type Config struct {
	CacheSize ByteSize `env:"BILLET_CACHE_SIZE" default:"256MiB" help:"Memory for cached links."`
	ClickConfig
	ElsewhereConfig
}

// Memory is what the cache and the clicks may take together.
func (c Config) Memory() uint64 {
	if c.NoClicks {
		return uint64(c.CacheSize)
	}
	return uint64(c.CacheSize + c.ClickMemory)
}

// ByteSize is an amount of memory, written 256MiB or 1GB.
type ByteSize uint64

// UnmarshalText lets a ByteSize be a flag.
func (b *ByteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n < 64<<10 {
		return fmt.Errorf("%q is not a size of 64KiB or more, such as 256MiB", text)
	}
	*b = ByteSize(n)
	return nil
}

// Redirector answers short URLs.
type Redirector struct {
	base      link.Base
	elsewhere ElsewhereConfig
	store     store.Reader
	cache     *cache
	feed      *feed.Follower
	clicks    *counting // nil under --no-clicks
	pages     pages
	metrics   metrics
	log       *slog.Logger
	faultLog  rate.Sometimes // an outage would otherwise log a line for each visitor
	draining  atomic.Bool

	noQuorum atomic.Bool // the last read of a link found none
	probing  atomic.Bool
	probes   sync.WaitGroup
}

// New starts following changes. Of the base URL, only the prefix matters.
func New(ctx context.Context, cfg Config, base link.Base, proxies clientip.Proxies, s store.Reader, counts store.ClickWriter, log *slog.Logger, reg prometheus.Registerer) (*Redirector, error) {
	elsewhere, err := cfg.checked(base)
	if err != nil {
		return nil, err
	}
	r := &Redirector{
		base: base, elsewhere: elsewhere, store: s, cache: newCache(cfg.CacheSize), pages: newPages(), log: log,
		faultLog: rate.Sometimes{Interval: 5 * time.Second},
	}
	if r.feed, err = feed.Start(ctx, s, r.cache, log, prometheus.WrapRegistererWith(prometheus.Labels{"follower": "redirector"}, reg)); err != nil {
		r.cache.close()
		return nil, err
	}
	if !cfg.NoClicks {
		if r.clicks, err = newCounting(cfg.ClickConfig, proxies, counts, log, reg); err != nil {
			return nil, errors.Join(err, r.Close(ctx))
		}
	}
	r.metrics = newMetrics(reg, r.cache)
	return r, nil
}

// Drain makes /-/healthz fail, so that a load balancer stops sending visitors.
func (r *Redirector) Drain() { r.draining.Store(true) }

// Close stores the last clicks, trying until ctx ends. The listener must have stopped.
func (r *Redirector) Close(ctx context.Context) error {
	defer r.cache.close()
	defer r.probes.Wait()
	return errors.Join(r.feed.Close(), r.clicks.close(ctx))
}
