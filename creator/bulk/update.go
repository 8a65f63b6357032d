package bulk

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
	"billet/internal/requests"
)

// MaxChosenLinks is the most links that an update can name one by one.
const MaxChosenLinks = 1000

// Updater makes one change to many links.
type Updater struct {
	Index     *search.Index
	Editor    *links.Editor
	Queue     *admission.Queue
	Transfers *admission.Slots
	Expensive *admission.Expensive
}

// Update says which links to change, and how.
type Update struct {
	Filter search.Filter
	// Refs, unless it is empty, names the links in place of the Filter.
	Refs []link.Ref
	// Expect, unless it is nil, is how many links must match for anything to be done.
	Expect *int64
	links.BulkEdit
}

// UpdateSummary counts what an update has done so far, or in a dry run would have.
// A link that is already as it should be is only Matched.
type UpdateSummary struct{ Matched, Changed, Failed, Warnings int64 }

// UpdatedLink is what became of one link.
type UpdatedLink struct {
	link.Ref
	links.Outcome
	Refusal *link.Error // nil unless it failed
}

// UpdateWatcher follows an update. Either function may be nil. They are never called at once, and an error from one ends the update.
type UpdateWatcher struct {
	// Link is told of each link that is changed, is refused or has a warning.
	Link     func(UpdatedLink) error
	Progress func(UpdateSummary) error
}

// updateRun is one update.
type updateRun struct {
	*Updater
	caller    auth.Principal
	request   *requests.Record
	selection search.Selection
	refs      []link.Ref // in place of the selection, unless it is empty
	edit      links.BulkEdit
	watcher   UpdateWatcher

	mu           sync.Mutex // guards the fields below, and the watcher
	summary      UpdateSummary
	lastProgress time.Time
}

// Update changes each link as an edit of its own would. A link that is refused is told to the watcher, and
// an error means that the rest were not tried. Running it again changes only what is left.
func (u *Updater) Update(ctx context.Context, caller auth.Principal, update Update, watcher UpdateWatcher) (UpdateSummary, error) {
	return u.run(ctx, caller, update, watcher, func(r *updateRun) error {
		if len(r.refs) == 0 {
			r.edit.Applies = r.selection.StillHas
		}
		return r.walk(ctx, func(page []link.Link) error { return r.changeAll(ctx, page) })
	})
}

// run checks an update, and does its work as one of the caller's transfers.
func (u *Updater) run(ctx context.Context, caller auth.Principal, update Update, watcher UpdateWatcher, work func(*updateRun) error) (_ UpdateSummary, err error) {
	r := &updateRun{Updater: u, caller: caller, request: requests.Of(ctx), refs: update.Refs, watcher: watcher, lastProgress: time.Now()}
	if err := cmp.Or(caller.RequireWriter(), update.checkChoice()); err != nil {
		return r.summary, err
	}
	if r.selection, err = u.Index.Select(ctx, caller, update.Filter); err != nil {
		return r.summary, err
	}
	if r.edit, err = u.Editor.Prepare(ctx, caller, update.BulkEdit); err != nil {
		return r.summary, err
	}
	end, err := u.Transfers.Begin(caller.Owner)
	if err != nil {
		return r.summary, err
	}
	defer end()
	if err := update.checkCount(ctx, r.selection); err != nil {
		return r.summary, err
	}
	r.request.WorksOnMany()
	err = work(r)
	return r.summary, err
}

func (u Update) checkChoice() error {
	switch {
	case len(u.Refs) > MaxChosenLinks:
		return link.Refuse(link.OverLimit, "", "%d links are chosen; the limit is %d", len(u.Refs), MaxChosenLinks)
	case len(u.Refs) == 0 && u.Filter.State == link.Deleted:
		return link.Refuse(link.Invalid, "state", "cannot be deleted, since a deleted link must be restored before it is changed")
	case len(u.Refs) == 0 && u.Filter.IsEmpty():
		return link.Refuse(link.Invalid, "filter", "must not be empty; for all of an owner's links, name the owner")
	case u.Expect != nil && *u.Expect < 0:
		return link.Refuse(link.Invalid, "expect", "must be 0 or more, not %d", *u.Expect)
	}
	return nil
}

func (u Update) checkCount(ctx context.Context, selection search.Selection) (err error) {
	if u.Expect == nil {
		return nil
	}
	count := int64(len(u.Refs))
	if count == 0 {
		if count, err = selection.Count(ctx); err != nil {
			return err
		}
	}
	if count != *u.Expect {
		return link.Refuse(link.CountMismatch, "expect", "the number of links that match is %d, not the expected %d, so nothing was changed", count, *u.Expect)
	}
	return nil
}

// walk calls visit with the update's links, a page at a time. It counts a chosen link that is missing as failed.
func (r *updateRun) walk(ctx context.Context, visit func([]link.Link) error) error {
	if len(r.refs) == 0 {
		return r.selection.Walk(ctx, r.Expensive.PaceOf(r.caller.Owner), visit)
	}
	var found []link.Link
	for _, ref := range r.refs {
		l, err := r.Editor.FindEvenDeleted(ctx, r.caller, ref)
		if err == nil && (!l.Deleted || !r.edit.Delete) {
			found = append(found, l)
		} else if err := r.count(ref, links.Outcome{}, err); err != nil {
			return err
		}
	}
	return visit(found)
}

func (r *updateRun) changeAll(ctx context.Context, page []link.Link) error {
	running, working := errgroup.WithContext(ctx)
	running.SetLimit(r.Queue.BulkWorkers())
	for _, l := range page {
		running.Go(func() error {
			var outcome links.Outcome
			err := onWorkerWithRetries(working, r.Queue, r.caller, func(ctx context.Context) (err error) {
				outcome, err = r.Editor.EditOneOfMany(ctx, r.caller, l, r.edit)
				return err
			})
			return r.count(l.Ref, outcome, err)
		})
	}
	if err := running.Wait(); err != nil {
		return err
	}
	// A long search may find nothing for many pages, and its caller should know that it is alive.
	return r.reportProgress()
}

// count takes the outcome for one link, and returns any error that ends the update.
func (r *updateRun) count(ref link.Ref, outcome links.Outcome, err error) error {
	refusal, refused := errors.AsType[*link.Error](err)
	if err != nil && (!refused || refusal.Code == link.Unauthorized) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.Matched++
	switch {
	case refused:
		r.summary.Failed++
		r.request.CountRefusal(refusal)
	case outcome.Changed:
		r.summary.Changed++
	}
	if outcome.Warning != "" {
		r.summary.Warnings++
	}
	if r.watcher.Link != nil && (refused || outcome != links.Outcome{}) {
		if err := r.watcher.Link(UpdatedLink{ref, outcome, refusal}); err != nil {
			return err
		}
	}
	return r.reportProgress()
}

// reportProgress needs the lock while links are being worked on.
func (r *updateRun) reportProgress() error {
	if r.watcher.Progress == nil || time.Since(r.lastProgress) < progressInterval {
		return nil
	}
	r.lastProgress = time.Now()
	return r.watcher.Progress(r.summary)
}
