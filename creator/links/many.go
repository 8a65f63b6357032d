package links

import (
	"context"
	"slices"

	"billet/creator/auth"
	"billet/internal/link"
)

// BulkEdit is an edit that package bulk makes to many links.
type BulkEdit struct {
	Patch
	Delete bool // in place of the Patch
	DryRun bool
	// Applies, unless it is nil, spares a link that someone else has meanwhile changed so that it is false.
	Applies func(link.Link) bool
}

// Prepare refuses an edit that would be wrong for any link, and hashes its password once for all of them.
func (e *Editor) Prepare(ctx context.Context, caller auth.Principal, b BulkEdit) (_ BulkEdit, err error) {
	switch {
	case !b.Delete && b.changesNothing():
		return b, link.Refuse(link.Invalid, "", "there is nothing to change")
	case b.Delete && !b.changesNothing():
		return b, link.Refuse(link.Invalid, "delete", "cannot go with other changes")
	case slices.Contains(b.Fields, "external_id") && b.Values.ExternalID != "":
		return b, link.Refuse(link.Invalid, "external_id", "names one link, so it cannot be set for many")
	}
	if err := e.checkNewOwner(ctx, caller, b.Patch); err != nil {
		return b, err
	}
	if b.Patch, err = e.withPasswordHashed(ctx, b.Patch, "edit many", caller.Owner); err != nil {
		return b, err
	}
	// A link with no settings of its own shows what is wrong with the patch itself. Domains differ from link to link.
	sample, patch := link.Link{Settings: link.Settings{URL: "https://example.com/"}, Owner: caller.Owner}, b.Patch
	if patch.Owner != nil {
		if sample.Owner, err = patch.newOwner(caller); err != nil {
			return b, err
		}
		patch.Owner = nil
	}
	_, err = patch.apply(e.Site, caller, sample)
	return b, err
}

// EditOneOfMany makes a prepared edit to l, as it was lately read. It runs on a worker of the queue.
func (e *Editor) EditOneOfMany(ctx context.Context, caller auth.Principal, l link.Link, b BulkEdit) (changed bool, err error) {
	action := link.ActionUpdated
	if b.Delete {
		action = link.ActionDeleted
	}
	c := e.newEdit(caller, action, Precondition{}, "", func(current link.Link) (link.Link, error) {
		switch {
		case current.ID != l.ID || b.Applies != nil && !b.Applies(current):
			return current, nil
		case b.Delete:
			return deleted(current)
		}
		return b.apply(e.Site, caller, current)
	})
	if b.DryRun {
		next, err := c.nextVersion(l)
		if err == nil && (next.Owner != l.Owner || next.ExternalID != l.ExternalID) {
			err = e.checkExternalIDFree(ctx, next)
		}
		return err == nil && !isSame(l, next), err
	}
	if err := e.RateLimiter.ChargeEdit(caller); err != nil {
		return false, err
	}
	stored, err := c.writeWithRetries(ctx, l)
	if b.Delete && stored.Deleted && stored.WriteID != c.writeID {
		return false, nil // someone else was quicker
	}
	return err == nil && stored.WriteID == c.writeID, err
}
