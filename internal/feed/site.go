package feed

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// maxReads is the most records read one by one in a poll; past it, all are reloaded.
const maxReads = 500

type subject struct {
	kind link.Subject
	name string
}

// ruleKeeper keeps the rules current. A notice costs one read. The whole sets
// are reloaded in the background, because a full one takes longer than a poll may.
type ruleKeeper struct {
	store   store.Reader
	rules   *atomic.Pointer[link.Site]
	running *sync.WaitGroup

	dirty      map[subject]bool
	distrusted bool // notices were missed, and no poll succeeds until a reload has begun since and ended
	loadedAt   time.Time
	reload     *reload // nil when none is under way
}

type reload struct {
	done chan struct{}
	// outdated means that notices were missed after it began.
	outdated bool
	// touched is what changed after the reload began, which it may have missed.
	touched map[subject]bool
	rules   *link.Site
	err     error
}

func (k *ruleKeeper) start(ctx context.Context) error {
	k.dirty, k.loadedAt = map[subject]bool{}, time.Now()
	rules, err := load(ctx, k.store)
	k.rules.Store(rules)
	return err
}

func load(ctx context.Context, s store.Reader) (*link.Site, error) {
	domains, err := store.Domains.All(ctx, s)
	if err != nil {
		return nil, err
	}
	blocks, err := store.Blocks.All(ctx, s)
	return link.NewSite(domains, blocks), err
}

func (k *ruleKeeper) note(n link.Notice) {
	k.dirty[subject{n.Subject, n.Name}] = true
	if k.reload != nil {
		k.reload.touched[subject{n.Subject, n.Name}] = true
	}
}

// distrust lets a reload under way finish, or a flood of notices could keep any from finishing.
func (k *ruleKeeper) distrust() {
	if k.distrusted = true; k.reload != nil {
		k.reload.outdated = true
	}
}

// update brings the rules up to date within ctx. A reload may last for life.
func (k *ruleKeeper) update(life, ctx context.Context) error {
	if len(k.dirty) > maxReads {
		k.distrust()
		clear(k.dirty)
		if k.reload != nil {
			clear(k.reload.touched)
		}
	}
	if k.reload == nil && (k.distrusted || time.Since(k.loadedAt) > MaxCacheAge) {
		r := &reload{done: make(chan struct{}), touched: map[subject]bool{}}
		k.reload = r
		k.running.Go(func() {
			defer close(r.done)
			r.rules, r.err = load(life, k.store)
		})
	}
	if err := k.publish(ctx, k.rules.Load()); err != nil || k.reload == nil {
		return err
	}
	if k.distrusted {
		select {
		case <-k.reload.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	select {
	case <-k.reload.done:
		return k.adopt(ctx)
	default:
		return nil
	}
}

func (k *ruleKeeper) adopt(ctx context.Context) error {
	r := k.reload
	k.reload = nil
	if r.err != nil {
		return r.err
	}
	maps.Copy(k.dirty, r.touched)
	if err := k.publish(ctx, r.rules); err != nil {
		return err
	}
	k.distrusted, k.loadedAt = r.outdated, time.Now()
	return nil
}

// publish reads the dirty records, and makes base with those the current rules.
func (k *ruleKeeper) publish(ctx context.Context, base *link.Site) error {
	var (
		mu      sync.Mutex
		domains []link.Domain
		blocks  []link.Block
		lifted  []string
		reads   errgroup.Group
	)
	reads.SetLimit(16)
	for s := range k.dirty {
		reads.Go(func() (err error) {
			var domain link.Domain
			var block link.Block
			switch s.kind {
			case link.AboutDomain:
				domain, err = store.Domains.Get(ctx, k.store, s.name)
			case link.AboutBlock:
				block, err = store.Blocks.Get(ctx, k.store, s.name)
			}
			mu.Lock()
			defer mu.Unlock()
			switch {
			case errors.Is(err, store.ErrNotFound):
				lifted = append(lifted, s.name)
				return nil
			case domain.Host != "":
				domains = append(domains, domain)
			case block.Host != "":
				blocks = append(blocks, block)
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	if len(k.dirty) > 0 {
		base = base.With(domains, blocks, lifted)
	}
	clear(k.dirty)
	k.rules.Store(base)
	return nil
}
