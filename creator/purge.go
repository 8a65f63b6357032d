package creator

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

// PurgeSummary counts what a purge has done so far.
type PurgeSummary struct {
	Examined int64   `json:"examined"`
	Purged   int64   `json:"purged"`
	Spared   int64   `json:"spared"` // changed, after they were read, so as not to be due
	Done     float64 `json:"-"`      // from 0 to 1
}

// Purge erases the targets, titles, tags and clicks of the links that expired
// before a time. Their rows stay, as deleted links, so their keys answer 410 and
// stay their owners'. It is safe to repeat, and to run beside creators.
func Purge(ctx context.Context, s store.Store, before time.Time, dryRun bool, progress func(PurgeSummary)) (sum PurgeSummary, err error) {
	p := purger{s, clicks.NewReader(s), before}
	var purged, spared atomic.Int64
	err = s.WalkLinks(ctx, func(page []link.Link, done float64) error {
		var group errgroup.Group
		group.SetLimit(parallelReads)
		for _, l := range page {
			if !p.due(l) {
				continue
			}
			group.Go(func() (err error) {
				erased := dryRun
				if !dryRun {
					erased, err = p.purge(ctx, l)
				}
				if erased {
					purged.Add(1)
				} else if err == nil {
					spared.Add(1)
				}
				return err
			})
		}
		err := group.Wait()
		sum = PurgeSummary{sum.Examined + int64(len(page)), purged.Load(), spared.Load(), done}
		progress(sum)
		return cmp.Or(err, ctx.Err())
	})
	return sum, err
}

type purger struct {
	store  store.Store
	clicks *clicks.Reader
	before time.Time
}

func (p purger) due(l link.Link) bool {
	return l.URL != "" && !l.ExpiresAt.IsZero() && !l.ExpiresAt.After(p.before)
}

// purge first deletes the link, by compare-and-set, so that an edit either comes
// before and spares it, or finds it gone. The target goes last, since it is what
// shows a later purge that this one did not finish. No notice is needed:
// redirectors already refuse the link, and keep it for only a second.
func (p purger) purge(ctx context.Context, l link.Link) (erased bool, err error) {
	id := l.ID
	put := func(next link.Link) (err error) {
		next.Version, next.WriteID, next.UpdatedAt, next.Deleted = next.Version+1, link.NewID(), link.Now(), true
		l, err = p.store.PutLink(ctx, next)
		return err
	}
	for !l.Deleted {
		if err := put(l); err != nil || l.ID == id && !l.Deleted && !p.due(l) {
			return false, err
		}
		if l.ID != id {
			break // its key has a new link, and only its clicks are left
		}
	}
	if err := p.clicks.Erase(ctx, id); err != nil {
		return false, err
	}
	if l.ID == id && l.URL != "" {
		l.URL, l.Title, l.Tags, l.ImportedClicks = "", "", nil, 0
		err = put(l)
	}
	return err == nil, err
}
