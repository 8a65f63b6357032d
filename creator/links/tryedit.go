package links

import (
	"context"

	"billet/creator/auth"
	"billet/creator/search"
	"billet/internal/link"
)

// asIfEdited returns what Edit would make of l, or Edit's refusal. It writes nothing.
func (e *Editor) asIfEdited(ctx context.Context, caller auth.Principal, l link.Link, p Patch) (next link.Link, err error) {
	if err := caller.RequireWriter(); err != nil {
		return l, err
	}
	if p, err = e.withPasswordHashed(ctx, p, "try"); err != nil {
		return l, err
	}
	if err := e.checkNewOwner(ctx, caller, p); err != nil {
		return l, err
	}
	if next, err = p.apply(e.Site, caller, l); err != nil {
		return l, err
	}
	if mayCloseLoop(l, next) {
		if err := e.checkNoLoop(ctx, next); err != nil {
			return l, err
		}
	}
	if err := e.checkExternalIDFree(ctx, next); err != nil || next.MaxVisits == 0 {
		return next, err
	}
	// A link without a limit is read without the visits that an earlier limit counted, and those still count.
	count, err := e.Store.VisitCount(ctx, l.ID)
	next.VisitsSpent = count.Spent
	return next, err
}

// keysWith is the store as it would be with one link edited.
type keysWith struct {
	search.Keys
	edited link.Link
}

func (k keysWith) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	if ref == k.edited.Ref {
		return k.edited, nil
	}
	return k.Keys.Link(ctx, ref)
}
