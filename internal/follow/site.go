package follow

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

const (
	// maxRecordReads is the most records that a poll reads one by one. Past it, all are reloaded.
	maxRecordReads = 500
	// parallelReads is how many of them are read at once.
	parallelReads = 16
)

// recordID names a domain or a block.
type recordID struct {
	subject link.Subject
	name    string
}

// siteCopy is this process's copy of the domains and blocks. A notice costs two
// reads, of the record that it names. Reloading them all is done in the
// background, because at their limits it takes longer than a poll may.
//
// Any goroutine may read current. The rest belongs to the polling goroutine.
type siteCopy struct {
	store   store.RecordReader
	current atomic.Pointer[link.Site]

	changed map[recordID]bool // named by notices, and not yet read
	// again has the same records, oldest first, to be read once more in case their notices came before their writes.
	again []laterRead
	// stale means that notices were missed. Polls then wait for a reload, and only
	// one that began after the miss clears it.
	stale    bool
	loadedAt time.Time
	reload   *reload // nil when none is under way
	reloads  sync.WaitGroup
}

type laterRead struct {
	recordID
	at time.Time
}

// reload is a read of all the domains and blocks.
type reload struct {
	// The reload may lack what happened after it began.
	changedMeanwhile map[recordID]bool
	missedMeanwhile  bool

	done chan struct{} // closed once site and err are set
	site *link.Site
	err  error
}

func newSiteCopy(ctx context.Context, records store.RecordReader) (*siteCopy, error) {
	c := &siteCopy{store: records, changed: map[recordID]bool{}, loadedAt: time.Now()}
	site, err := loadSite(ctx, records)
	if err != nil {
		return nil, err
	}
	c.current.Store(site)
	return c, nil
}

func loadSite(ctx context.Context, records store.RecordReader) (*link.Site, error) {
	domains, err := store.Domains.All(ctx, records)
	if err != nil {
		return nil, err
	}
	blocks, err := store.Blocks.All(ctx, records)
	if err != nil {
		return nil, err
	}
	return link.NewSite(domains, blocks), nil
}

// markChanged has the next update read the record that a notice names.
func (c *siteCopy) markChanged(notice link.Notice) {
	id := recordID{notice.Subject, notice.Name}
	c.again = append(c.again, laterRead{id, time.Now().Add(MaxWriteLag)})
	c.markToRead(id)
}

// markDue has the next update read the records whose second turn has come.
func (c *siteCopy) markDue() {
	for ; len(c.again) > 0 && time.Now().After(c.again[0].at); c.again = c.again[1:] {
		c.markToRead(c.again[0].recordID)
	}
}

func (c *siteCopy) markToRead(id recordID) {
	c.changed[id] = true
	if c.reload != nil {
		c.reload.changedMeanwhile[id] = true
	}
}

// markStale asks for a reload. One that is under way is left to finish, because
// otherwise a flood of notices could keep any from finishing.
func (c *siteCopy) markStale() {
	c.stale = true
	if c.reload != nil {
		c.reload.missedMeanwhile = true
	}
}

// startReloadIfDue starts a reload if notices were missed, if too many records
// changed to read each, or if the last one is MaxCacheAge old.
func (c *siteCopy) startReloadIfDue(ctx context.Context) {
	if len(c.changed) > maxRecordReads {
		c.markStale()
		clear(c.changed)
		if c.reload != nil {
			clear(c.reload.changedMeanwhile)
		}
	}
	due := c.stale || time.Since(c.loadedAt) > MaxCacheAge
	if !due || c.reload != nil {
		return
	}
	r := &reload{done: make(chan struct{}), changedMeanwhile: map[recordID]bool{}}
	c.reload = r
	c.reloads.Go(func() {
		defer close(r.done)
		r.site, r.err = loadSite(ctx, c.store)
	})
}

// update applies the changed records, and a reload that has finished.
func (c *siteCopy) update(ctx context.Context) error {
	if err := c.applyChanges(ctx, c.current.Load()); err != nil {
		return err
	}
	if c.reload == nil {
		return nil
	}
	if c.stale {
		select {
		case <-c.reload.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	select {
	case <-c.reload.done:
		return c.finishReload(ctx)
	default:
		return nil
	}
}

func (c *siteCopy) finishReload(ctx context.Context) error {
	finished := c.reload
	c.reload = nil
	if finished.err != nil {
		return finished.err
	}
	maps.Copy(c.changed, finished.changedMeanwhile)
	if err := c.applyChanges(ctx, finished.site); err != nil {
		return err
	}
	c.stale, c.loadedAt = finished.missedMeanwhile, time.Now()
	return nil
}

// applyChanges reads the changed records into site, and makes the result current.
func (c *siteCopy) applyChanges(ctx context.Context, site *link.Site) error {
	if len(c.changed) > 0 {
		var changes siteChanges
		var reads errgroup.Group
		reads.SetLimit(parallelReads)
		for id := range c.changed {
			reads.Go(func() error { return changes.read(ctx, c.store, id) })
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		site = site.With(changes.domains, changes.blocks, changes.removed)
		clear(c.changed)
	}
	c.current.Store(site)
	return nil
}

// siteChanges collects the results of concurrent reads.
type siteChanges struct {
	mu      sync.Mutex
	domains []link.Domain
	blocks  []link.Block
	removed []string // the names of blocks that no longer exist
}

func (c *siteChanges) read(ctx context.Context, records store.RecordReader, id recordID) error {
	var domain link.Domain
	var block link.Block
	var err error
	switch id.subject {
	case link.AboutDomain:
		domain, err = store.Domains.Get(ctx, records, id.name)
	case link.AboutBlock:
		block, err = store.Blocks.Get(ctx, records, id.name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case errors.Is(err, store.ErrNotFound):
		if id.subject == link.AboutBlock {
			c.removed = append(c.removed, id.name)
		}
	case err != nil:
		return err
	case id.subject == link.AboutDomain:
		c.domains = append(c.domains, domain)
	case id.subject == link.AboutBlock:
		c.blocks = append(c.blocks, block)
	}
	return nil
}
