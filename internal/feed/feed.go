// Package feed owns following the store's notices. It keeps a process's copy of
// the domains and blocks current, and says which links have changed.
package feed

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	// MaxLag is the oldest that a follower's view may be when it is used, so long
	// as the store answers.
	MaxLag = 1800 * time.Millisecond
	// MaxCacheAge is how long anything is trusted without a notice. It covers the
	// change whose creator died before the notice, and whose client gave up.
	MaxCacheAge = 10 * time.Minute

	interval    = 500 * time.Millisecond
	pollTimeout = time.Second
	// overlap is read again on each poll, for notices that were slow to be
	// written and for clocks that differ.
	overlap = 5 * time.Second
	// Past this many notices in a poll, distrusting everything is cheaper.
	maxNotices = 20_000
)

// Listener is told about links. It is called from one goroutine, and must not block.
type Listener interface {
	// Changed says that the link with this Ref.String has reached a version.
	Changed(name string, version int64)
	// Missed says that any link may have changed.
	Missed()
}

// Follower polls the store for notices.
type Follower struct {
	store    store.Reader
	listener Listener
	log      *slog.Logger

	rules   atomic.Pointer[link.Site]
	epoch   time.Time
	synced  atomic.Int64 // when the last good poll began, in nanoseconds after epoch
	failing atomic.Bool
	polled  atomic.Pointer[chan struct{}] // closed when the next poll ends
	wake    chan struct{}

	// These belong to the polling goroutine.
	cursor time.Time
	seen   map[link.ID]time.Time
	keeper ruleKeeper

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// Start loads the rules, then follows until Close. The listener may be nil.
func Start(ctx context.Context, s store.Reader, listener Listener, log *slog.Logger, reg prometheus.Registerer) (*Follower, error) {
	now := time.Now()
	f := &Follower{store: s, listener: listener, log: log, epoch: now, cursor: now, seen: map[link.ID]time.Time{}, wake: make(chan struct{}, 1)}
	f.keeper = ruleKeeper{store: s, rules: &f.rules, running: &f.stopped}
	if err := f.keeper.start(ctx); err != nil {
		return nil, fmt.Errorf("load domains and blocks: %w", err)
	}
	f.polled.Store(new(make(chan struct{})))
	promauto.With(reg).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_change_lag_seconds", Help: "Age of the newest complete view of edits, domains and blocks.",
	}, func() float64 { return f.lag(time.Now()).Seconds() })
	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	f.stopped.Go(func() { f.run(ctx) })
	return f, nil
}

// Close stops following.
func (f *Follower) Close() error {
	f.stop()
	f.stopped.Wait()
	return nil
}

// Site returns the domains and blocks, once the listener has heard of all that
// happened MaxLag before now. It waits only in a process that has been paused
// or starved: once the store is known to fail, it returns what it has.
func (f *Follower) Site(now time.Time) *link.Site {
	if f.lag(now) > MaxLag && !f.Failing() {
		f.CatchUp(now.Add(-MaxLag))
	}
	return f.rules.Load()
}

// Failing reports whether the last poll failed.
func (f *Follower) Failing() bool { return f.failing.Load() }

// CatchUp waits until all that was announced before since has been heard, or
// the store is found to fail.
func (f *Follower) CatchUp(since time.Time) {
	giveUp := time.NewTimer(2 * pollTimeout)
	defer giveUp.Stop()
	for {
		polled := *f.polled.Load()
		if f.lag(since) <= 0 || f.Failing() {
			return
		}
		select {
		case f.wake <- struct{}{}:
		default:
		}
		select {
		case <-polled:
		case <-giveUp.C:
			return
		}
	}
}

func (f *Follower) lag(now time.Time) time.Duration {
	return now.Sub(f.epoch) - time.Duration(f.synced.Load())
}

func (f *Follower) run(ctx context.Context) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for excused := false; ; {
		start := time.Now()
		err := f.poll(ctx, start)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			f.synced.Store(int64(start.Sub(f.epoch)))
			if f.failing.Swap(false) {
				f.log.Info("following changes again")
			}
		case !excused && time.Since(start) > pollTimeout+interval/2:
			// A poll that outlived its own deadline was paused with the process,
			// and says nothing about the store.
			excused = true
			continue
		case !f.failing.Swap(true):
			f.log.Warn("cannot follow changes; using what is cached", "error", err)
		}
		excused = false
		close(*f.polled.Swap(new(make(chan struct{}))))
		select {
		case <-ticker.C:
		case <-f.wake:
		case <-ctx.Done():
			return
		}
	}
}

func (f *Follower) poll(life context.Context, start time.Time) error {
	ctx, cancel := context.WithTimeout(life, pollTimeout)
	defer cancel()
	// Notices carry wall-clock times, so the gap is measured by the wall clock.
	gap := start.Round(0).Sub(f.cursor).Abs() > MaxCacheAge
	from := f.cursor.Add(-overlap)
	if gap {
		from = start.Add(-overlap)
	}
	notices, err := f.store.Notices(ctx, from, start.Add(overlap), maxNotices)
	if err != nil {
		return err
	}
	if gap || len(notices) == maxNotices {
		f.keeper.distrust()
		if f.listener != nil {
			f.listener.Missed()
		}
	}
	for _, n := range notices {
		if _, seen := f.seen[n.ID]; seen {
			continue
		}
		f.seen[n.ID] = n.At
		if n.Subject != link.AboutLink {
			f.keeper.note(n)
		} else if f.listener != nil {
			f.listener.Changed(n.Name, n.Version)
		}
	}
	f.cursor = start
	maps.DeleteFunc(f.seen, func(_ link.ID, at time.Time) bool { return at.Before(from) })
	return f.keeper.update(life, ctx)
}
