// Package redirector owns the read path: the public listener, the cache, and
// the look-up behind them. It needs the store and nothing else.
//
// To follow a redirect, start at handleShortURL in handler.go. It finds the link
// (lookup.go, cache.go, overload.go), asks package resolve what the link does, writes the
// answer (response.go) and counts the click (clicks.go).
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
	"billet/internal/page"
	"billet/internal/store"
)

// Config is a redirector's settings.
type Config struct {
	CacheSize ByteSize `env:"BILLET_CACHE_SIZE" default:"256MiB" help:"Memory for cached links."`
	ClickConfig
	FallbackConfig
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
	base       link.Base
	fallbacks  FallbackConfig
	store      store.RedirectReader
	cache      *cache
	triage     *triage
	proxies    clientip.Proxies
	feed       *feed.Follower
	clicks     *clickRecorder // nil under --no-clicks
	errorPages map[int][]byte // by status
	pagePolicy string         // the Content-Security-Policy of every page
	metrics    metrics
	log        *slog.Logger
	outageLog  rate.Sometimes // an outage would otherwise log a line for each visitor
	draining   atomic.Bool

	probingQuorum sync.Mutex  // held by the one read that tries a quorum which is down
	quorumFailing atomic.Bool // the last read of a link reached no quorum
	refreshing    atomic.Bool // refreshInBackground is at work
	refreshes     sync.WaitGroup
}

// New returns a Redirector that follows changes to links until Close. Of the
// base URL, only the prefix matters.
func New(ctx context.Context, cfg Config, base link.Base, proxies clientip.Proxies, reader store.Reader, clickWriter store.ClickWriter,
	log *slog.Logger, reg prometheus.Registerer,
) (*Redirector, error) {
	fallbacks, err := cfg.checked(base)
	if err != nil {
		return nil, err
	}
	r := &Redirector{
		base:       base,
		fallbacks:  fallbacks,
		store:      reader,
		cache:      newCache(cfg.CacheSize),
		triage:     newTriage(),
		proxies:    proxies,
		errorPages: renderErrorPages(),
		pagePolicy: page.Policy(),
		log:        log,
		outageLog:  rate.Sometimes{Interval: 5 * time.Second},
	}
	r.feed, err = feed.Start(ctx, reader, changeListener{r.cache, r.triage}, log, prometheus.WrapRegistererWith(prometheus.Labels{"follower": "redirector"}, reg))
	if err != nil {
		r.cache.close()
		return nil, err
	}
	if !cfg.NoClicks {
		r.clicks, err = newClickRecorder(cfg.ClickConfig, proxies, clickWriter, log, reg)
		if err != nil {
			return nil, errors.Join(err, r.Close(ctx))
		}
	}
	r.metrics = newMetrics(reg, r.cache, r.triage)
	return r, nil
}

// changeListener passes notices to the cache. A link that changes also exists, which the triage should know.
type changeListener struct {
	*cache
	triage *triage
}

func (l changeListener) Changed(notice link.Notice) {
	l.triage.noteKey(notice.Name)
	l.cache.Changed(notice)
}

// Drain makes /-/healthz fail, so that a load balancer stops sending visitors.
func (r *Redirector) Drain() { r.draining.Store(true) }

// Close stores the last clicks, trying until ctx ends. The listener must have stopped.
func (r *Redirector) Close(ctx context.Context) error {
	defer r.cache.close()
	defer r.refreshes.Wait()
	return errors.Join(r.feed.Close(), r.clicks.close(ctx))
}
