package links

import (
	"context"
	"slices"

	"billet/creator/auth"
	"billet/internal/link"
)

// Alteration is a change that package bulk makes to many links.
type Alteration struct {
	Patch
	Delete bool // in place of the Patch
	DryRun bool
	// Applies, unless it is nil, spares a link that someone else has meanwhile changed so that it is false.
	Applies func(link.Link) bool
}

// Prepare refuses an alteration that would be wrong for any link, and hashes its password once for all of them.
func (e *Editor) Prepare(ctx context.Context, caller auth.Principal, a Alteration) (_ Alteration, err error) {
	switch {
	case !a.Delete && a.changesNothing():
		return a, link.Refuse(link.Invalid, "", "there is nothing to change")
	case a.Delete && !a.changesNothing():
		return a, link.Refuse(link.Invalid, "delete", "cannot go with other changes")
	case slices.Contains(a.Fields, "external_id") && a.Values.ExternalID != "":
		return a, link.Refuse(link.Invalid, "external_id", "names one link, so it cannot be set for many")
	}
	if err := e.checkNewOwner(ctx, caller, a.Patch); err != nil {
		return a, err
	}
	if a.Patch, err = e.withPasswordHashed(ctx, a.Patch, "edit many", caller.Owner); err != nil {
		return a, err
	}
	// A link with no settings of its own shows what is wrong with the patch itself. Domains differ from link to link.
	sample, patch := link.Link{Settings: link.Settings{URL: "https://example.com/"}, Owner: caller.Owner}, a.Patch
	if patch.Owner != nil {
		if sample.Owner, err = patch.newOwner(caller); err != nil {
			return a, err
		}
		patch.Owner = nil
	}
	_, err = patch.apply(e.Site, caller, sample)
	return a, err
}

// Alter makes a prepared alteration to l, as it was lately read. It runs on a worker of the queue.
func (e *Editor) Alter(ctx context.Context, caller auth.Principal, l link.Link, a Alteration) (changed bool, err error) {
	action := link.ActionUpdated
	if a.Delete {
		action = link.ActionDeleted
	}
	c := e.newChange(caller, action, Guard{}, "", func(current link.Link) (link.Link, error) {
		switch {
		case current.ID != l.ID || a.Applies != nil && !a.Applies(current):
			return current, nil
		case a.Delete:
			return deleted(current)
		}
		return a.apply(e.Site, caller, current)
	})
	if a.DryRun {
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
	if a.Delete && stored.Deleted && stored.WriteID != c.writeID {
		return false, nil // someone else was quicker
	}
	return err == nil && stored.WriteID == c.writeID, err
}
