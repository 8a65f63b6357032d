package bulk

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// PurgeStore is what a purge needs.
type PurgeStore interface {
	store.Links
	store.LinkWalker
	store.Clicks
}

// PurgeSummary counts what a purge has done so far.
type PurgeSummary struct {
	Examined int64   `json:"examined"`
	Purged   int64   `json:"purged"`
	Spared   int64   `json:"spared"` // edited during the purge, so that they were no longer due
	Done     float64 `json:"-"`      // from 0 to 1
}

// Purge erases the targets, titles, tags, options and clicks of the links that
// expired or were deleted before a time. Their rows stay, as deleted links, so that
// their keys stay their owners'. It is safe to repeat, and to run beside creators.
func Purge(ctx context.Context, s PurgeStore, endedBefore time.Time, dryRun bool, progress func(PurgeSummary)) (sum PurgeSummary, err error) {
	p := &purger{store: s, clicks: clicks.NewReader(s), endedBefore: endedBefore, dryRun: dryRun}
	err = s.WalkLinks(ctx, func(page []link.Link, done float64) error {
		err := p.purgePage(ctx, page)
		sum = PurgeSummary{Examined: sum.Examined + int64(len(page)), Purged: p.purged.Load(), Spared: p.spared.Load(), Done: done}
		progress(sum)
		return cmp.Or(err, ctx.Err())
	})
	return sum, err
}

type purger struct {
	store          store.Links
	clicks         *clicks.Reader
	endedBefore    time.Time
	dryRun         bool
	purged, spared atomic.Int64
}

func (p *purger) purgePage(ctx context.Context, page []link.Link) error {
	var running errgroup.Group
	running.SetLimit(store.ParallelReads)
	for _, l := range page {
		switch {
		case !p.isDue(l):
		case p.dryRun:
			p.purged.Add(1)
		default:
			running.Go(func() error { return p.purge(ctx, l) })
		}
	}
	return running.Wait()
}

// isDue is false once a link's target has been erased. A link whose options
// cannot be read is left for a newer Billet to purge.
func (p *purger) isDue(l link.Link) bool {
	expired := !l.ExpiresAt.IsZero() && !l.ExpiresAt.After(p.endedBefore)
	deleted := l.Deleted && !l.UpdatedAt.After(p.endedBefore)
	return (expired || deleted) && l.URL != "" && !l.UnknownOptions
}

// purge first deletes the link by compare-and-set, so that an edit either comes
// before and spares it, or finds it gone. The target is erased last, since it is
// what shows a later purge that this one did not finish. No notice is needed:
// redirectors already refuse the link, and cache it for only a second.
func (p *purger) purge(ctx context.Context, l link.Link) (err error) {
	id := l.ID
	// If the id changes, the key has been given a new link, and only the old one's clicks are left to erase.
	for l.ID == id && !l.Deleted {
		if !p.isDue(l) {
			p.spared.Add(1)
			return nil
		}
		if l, err = p.writeDeleted(ctx, l); err != nil {
			return err
		}
	}
	if err := p.clicks.Erase(ctx, id); err != nil {
		return err
	}
	if l.ID == id && l.URL != "" {
		l.URL, l.Title, l.Tags, l.Options, l.ImportedClicks = "", "", nil, link.Options{}, 0
		if _, err := p.writeDeleted(ctx, l); err != nil {
			return err
		}
	}
	p.purged.Add(1)
	return nil
}

// writeDeleted tries to store l's next version as deleted, and returns the row that is now stored.
func (p *purger) writeDeleted(ctx context.Context, l link.Link) (link.Link, error) {
	l.Version, l.WriteID, l.UpdatedAt, l.Deleted = l.Version+1, link.NewID(), link.Now(), true
	return p.store.PutLink(ctx, l)
}
