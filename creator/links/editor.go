package links

import (
	"cmp"
	"context"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
)

// Editor reads, edits, deletes and restores links. Another owner's link does not exist for a caller who is no admin.
type Editor struct {
	*Services
}

// Precondition makes a change safe against other writers, and safe to retry.
type Precondition struct {
	// Versions, unless it is nil, lists the versions that the link may be at.
	Versions []int64
	// IdempotencyKey lets a retry of the link's latest change succeed, where it
	// would otherwise find the version moved or the link deleted.
	IdempotencyKey string
}

// Find returns a link without counting its clicks.
func (e *Editor) Find(ctx context.Context, caller auth.Principal, ref link.Ref) (link.Link, error) {
	l, err := e.FindEvenDeleted(ctx, caller, ref)
	if err == nil && l.Deleted {
		return link.Link{}, errNoLink()
	}
	return l, err
}

// Get returns a link with its clicks.
func (e *Editor) Get(ctx context.Context, caller auth.Principal, ref link.Ref) (link.Counted, error) {
	l, err := e.Find(ctx, caller, ref)
	if err != nil {
		return link.Counted{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	return e.Clicks.Count(ctx, l)
}

// Edit changes a link, and returns it once redirectors have been told.
func (e *Editor) Edit(ctx context.Context, caller auth.Principal, ref link.Ref, p Patch, pre Precondition) (link.Counted, error) {
	if p.Password != nil {
		// Hashing is slow, and so waits until it is known that the link may be edited.
		l, err := e.Find(ctx, caller, ref)
		if err := cmp.Or(err, caller.RequireWriter()); err != nil {
			return link.Counted{}, err
		}
		if p, err = e.withPasswordHashed(ctx, p, editPurpose(l)...); err != nil {
			return link.Counted{}, err
		}
	}
	if err := e.checkNewOwner(ctx, caller, p); err != nil {
		return link.Counted{}, err
	}
	description, err := p.describe()
	if err != nil {
		return link.Counted{}, err
	}
	c := e.newEdit(caller, link.ActionUpdated, pre, description, func(l link.Link) (link.Link, error) { return p.apply(e.Site, caller, l) })
	c.countsPastVisits = p.CountsPastVisits
	l, err := c.run(ctx, ref)
	if err != nil {
		return link.Counted{}, err
	}
	return e.Clicks.Count(ctx, l)
}

// checkNewOwner refuses a hand-over to a mistyped name, after which no team would see the link.
func (e *Editor) checkNewOwner(ctx context.Context, caller auth.Principal, p Patch) error {
	if p.Owner == nil || !caller.IsAdmin() {
		return nil
	}
	return e.Owners.CheckSpellings(ctx, "owner", *p.Owner)
}

// Delete ends a link. Visitors are told that it is gone, and its key stays its owner's.
func (e *Editor) Delete(ctx context.Context, caller auth.Principal, ref link.Ref, pre Precondition) error {
	_, err := e.newEdit(caller, link.ActionDeleted, pre, "delete", deleted).run(ctx, ref)
	return err
}

func deleted(l link.Link) (link.Link, error) {
	l.Deleted = true
	return l, nil
}

// Lock disables l as an admin. Unlike Edit it takes a deleted link too, whose owner could otherwise bring it back.
func (e *Editor) Lock(ctx context.Context, caller auth.Principal, l link.Link) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	c := e.newEdit(caller, link.ActionUpdated, Precondition{}, "", func(current link.Link) (link.Link, error) {
		if current.ID != l.ID || current.IsPurged() {
			return current, errNoLink()
		}
		current.Disabled = link.DisabledByAdmin
		return current, nil
	})
	c.takesDeleted = true
	_, err := c.run(ctx, l.Ref)
	return err
}

// FindEvenDeleted is Find for a link that may have been deleted.
func (e *Editor) FindEvenDeleted(ctx context.Context, caller auth.Principal, ref link.Ref) (_ link.Link, err error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if ref.Domain, err = e.Site.StoredDomain(ref.Domain); err != nil {
		return link.Link{}, err
	}
	if ref.Key, err = link.CheckKey(ref.Key); err != nil {
		return link.Link{}, errNoLink()
	}
	l, err := e.readLink(ctx, ref)
	if err != nil {
		return link.Link{}, err
	}
	if !l.Exists() || !caller.MayRead(l) {
		return link.Link{}, errNoLink()
	}
	return l, nil
}

func errNoLink() error { return link.Refuse(link.NotFound, "", "there is no such link") }
