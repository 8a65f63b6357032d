package bulk

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/clicks"
	"billet/internal/eventlog"
	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
)

// PurgeStore is what a purge needs.
type PurgeStore interface {
	store.Links
	store.LinkWalker
	store.Claims
	store.Clicks
	store.Events
	store.History
	store.VisitEraser
}

// PurgeOptions say what to purge.
type PurgeOptions struct {
	EndedBefore time.Time
	// Name is the same for purges that may share their work, and so finish each other's.
	Name   string
	DryRun bool
}

// PurgeSummary counts what this process has done of a purge so far.
type PurgeSummary struct {
	Examined int64   `json:"examined"`
	Purged   int64   `json:"purged"`
	Spared   int64   `json:"spared"`            // edited during the purge, so that they were no longer due
	Events   int64   `json:"events"`            // entries of the log that were erased, also for an earlier purge
	Resumed  bool    `json:"resumed,omitempty"` // another process had begun it
	Done     float64 `json:"-"`                 // from 0 to 1
}

// Purge erases the targets, titles, tags, options, history, clicks and visits of the links that expired
// or were deleted before a time, also where a key has a newer link. Their rows stay, as deleted links, so that
// their keys stay their owners'. It is safe to repeat, and to run beside creators.
func Purge(ctx context.Context, s PurgeStore, o PurgeOptions, progress func(PurgeSummary)) (PurgeSummary, error) {
	p := &purger{store: s, clicks: clicks.NewReader(s), PurgeOptions: o, progress: progress}
	job := jobs.OverLinks("purge "+o.Name, s, func(ctx context.Context, page []link.Link, done float64) error {
		if err := cmp.Or(p.purgePage(ctx, page), ctx.Err()); err != nil {
			return err
		}
		p.report(len(page), done)
		return nil
	})
	if o.DryRun {
		err := job.RunAlone(ctx)
		return p.summary(), err
	}
	resumed, err := jobs.NewRunner(s, "purge", nil).Run(ctx, job)
	sum := p.summary()
	sum.Resumed = resumed
	if err == nil {
		sum.Events, err = eventlog.ErasePurged(ctx, s)
	}
	return sum, err
}

type purger struct {
	PurgeOptions
	store          PurgeStore
	clicks         *clicks.Reader
	purged, spared atomic.Int64

	mu       sync.Mutex // guards the fields below
	progress func(PurgeSummary)
	examined int64
	done     float64
}

func (p *purger) report(examined int, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.examined += int64(examined)
	p.done = max(p.done, done)
	p.progress(p.summary())
}

// summary needs the lock while parts are being worked on.
func (p *purger) summary() PurgeSummary {
	return PurgeSummary{Examined: p.examined, Purged: p.purged.Load(), Spared: p.spared.Load(), Done: p.done}
}

func (p *purger) purgePage(ctx context.Context, page []link.Link) error {
	var running errgroup.Group
	running.SetLimit(store.ParallelReads)
	for _, l := range page {
		if l.Earlier.LastVersion == 0 && !p.isDue(l) {
			continue
		}
		running.Go(func() error {
			// The earlier links come first, since only this link's history leads to them.
			if err := p.purgeEarlierLinks(ctx, l); err != nil || !p.isDue(l) {
				return err
			}
			return p.purge(ctx, l)
		})
	}
	return running.Wait()
}

// isDue is false once a link's target has been erased.
func (p *purger) isDue(l link.Link) bool {
	deleted := l.Deleted && p.isLongAgo(l.UpdatedAt)
	return (p.isLongAgo(l.ExpiresAt) || deleted || l.IsPurged()) && !l.IsErased()
}

func (p *purger) isLongAgo(t time.Time) bool { return !t.IsZero() && !t.After(p.EndedBefore) }

// purge first marks the link by compare-and-set, so that an edit or an undo either comes
// before and spares it, or finds it gone. The target is erased last, since it is
// what shows a later purge that this one did not finish.
func (p *purger) purge(ctx context.Context, l link.Link) (err error) {
	if p.DryRun {
		p.purged.Add(1)
		return nil
	}
	for id := l.ID; !l.IsPurged(); {
		if !p.isDue(l) {
			p.spared.Add(1)
			return nil
		}
		if l, err = p.writeDeleted(ctx, l, l); err != nil {
			return err
		}
		if l.ID != id {
			return p.purgeEarlierLinks(ctx, l) // the key has been given a new link
		}
	}
	if err := cmp.Or(p.eraseCounts(ctx, l.ID), p.store.EraseRevisions(ctx, l.HistoryID(), l.Version)); err != nil {
		return err
	}
	if !l.IsErased() {
		erased := l
		erased.URL, erased.Title, erased.Tags, erased.Options, erased.ImportedClicks, erased.Earlier = "", "", nil, link.Options{}, 0, link.EarlierLinks{}
		if _, err := p.writeDeleted(ctx, l, erased); err != nil {
			return err
		}
	}
	p.purged.Add(1)
	return nil
}

func (p *purger) eraseCounts(ctx context.Context, id link.ID) error {
	return cmp.Or(p.clicks.Erase(ctx, id), p.store.EraseVisitCount(ctx, id))
}

// writeDeleted tries to replace l with next, as deleted, and returns the row that is now stored.
func (p *purger) writeDeleted(ctx context.Context, l, next link.Link) (link.Link, error) {
	next = next.NextVersion(link.NewID())
	next.Deleted, next.Change = true, link.Change{Version: next.Version, Action: link.ActionPurged}
	return p.store.Commit(ctx, l, next)
}
