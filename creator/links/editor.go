package links

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/creator/auth"
	"billet/creator/stats"
	"billet/internal/link"
)

// Editor reads, edits and deletes links. Another owner's link does not exist for a caller who is no admin.
type Editor struct{ *Shared }

// Guard makes a change safe against other writers, and safe to retry.
type Guard struct {
	// Versions, unless it is nil, lists the versions that the link may be at.
	Versions []int64
	// IdempotencyKey lets a retry of the link's latest change succeed, where it
	// would otherwise find the version moved or the link deleted.
	IdempotencyKey string
}

// Find returns a link without counting its clicks.
func (e *Editor) Find(ctx context.Context, caller auth.Principal, ref link.Ref) (link.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	l, err := e.findEvenDeleted(ctx, caller, ref)
	if err == nil && l.Deleted {
		return link.Link{}, errNoLink()
	}
	return l, err
}

// Get returns a link with its clicks.
func (e *Editor) Get(ctx context.Context, caller auth.Principal, ref link.Ref) (stats.Counted, error) {
	l, err := e.Find(ctx, caller, ref)
	if err != nil {
		return stats.Counted{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	return e.Stats.Count(ctx, l)
}

// Edit changes a link, and returns it once redirectors have been told.
func (e *Editor) Edit(ctx context.Context, caller auth.Principal, ref link.Ref, p Patch, g Guard) (stats.Counted, error) {
	if p.Password != nil {
		// Hashing is slow, and so waits until it is known that the link may be edited.
		l, err := e.Find(ctx, caller, ref)
		if err := cmp.Or(err, caller.RequireWriter()); err != nil {
			return stats.Counted{}, err
		}
		p.Fields = append(slices.Clip(p.Fields), "password_hash")
		if p.Values.PasswordHash, err = e.hashPassword(ctx, *p.Password, "edit", string(l.ID[:])); err != nil {
			return stats.Counted{}, err
		}
	}
	description, err := p.describe()
	if err != nil {
		return stats.Counted{}, err
	}
	c := e.newChange(caller, g, description, func(l link.Link) (link.Link, error) { return p.apply(e.Site, caller, l) })
	l, err := c.run(ctx, ref)
	if err != nil {
		return stats.Counted{}, err
	}
	return e.Stats.Count(ctx, l)
}

// Delete ends a link. Visitors are told that it is gone, and its key stays its owner's.
func (e *Editor) Delete(ctx context.Context, caller auth.Principal, ref link.Ref, g Guard) error {
	c := e.newChange(caller, g, "delete", func(l link.Link) (link.Link, error) {
		l.Deleted = true
		return l, nil
	})
	_, err := c.run(ctx, ref)
	return err
}

func (e *Editor) findEvenDeleted(ctx context.Context, caller auth.Principal, ref link.Ref) (_ link.Link, err error) {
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
	return l, l.CheckOptionsKnown()
}

func errNoLink() error { return link.Refuse(link.NotFound, "", "there is no such link") }

// change is the work on one edit or delete.
type change struct {
	*Editor
	caller   auth.Principal
	versions []int64
	writeID  link.ID
	alter    func(link.Link) (link.Link, error)
}

func (e *Editor) newChange(caller auth.Principal, g Guard, description string, alter func(link.Link) (link.Link, error)) change {
	writeID := link.NewID()
	if g.IdempotencyKey != "" {
		// A retry works out the same id, and so recognises its own write in the row.
		writeID = link.ID(link.DigestOf(caller.ID, g.IdempotencyKey, description))
	}
	return change{Editor: e, caller: caller, versions: g.Versions, writeID: writeID, alter: alter}
}

// run makes the change, and announces it before it returns.
func (c change) run(ctx context.Context, ref link.Ref) (l link.Link, err error) {
	if err := c.RateLimiter.ChargeEdit(c.caller); err != nil {
		return l, err
	}
	err = c.Queue.Write(ctx, c.caller, func(ctx context.Context) (err error) {
		if l, err = c.findEvenDeleted(ctx, c.caller, ref); err != nil {
			return err
		}
		if err := c.caller.RequireWriter(); err != nil {
			return err
		}
		l, err = c.writeWithRetries(ctx, l)
		_, refused := errors.AsType[*link.Error](err)
		if err != nil && !refused {
			return err
		}
		// A refusal is announced too. It may be the retry of a change whose
		// creator died between its write and its announcement.
		if err := c.announce(ctx, l); err != nil {
			return err
		}
		return err
	})
	return l, err
}

// writeWithRetries starts from l as it was read, and tries again whenever another
// writer comes first. With a refusal, it still returns the newest row that it saw.
func (c change) writeWithRetries(ctx context.Context, l link.Link) (link.Link, error) {
	err := c.rowLocks.Do(ctx, linkLockName(l.Ref), func(waited bool) (err error) {
		if waited {
			if l, err = c.Store.Link(ctx, l.Ref); err != nil {
				return err
			}
		}
		for l.WriteID != c.writeID {
			next, err := c.nextVersion(l)
			if err != nil {
				return err
			}
			if next.Equal(l.Settings) && next.Disabled == l.Disabled && !next.Deleted {
				return nil // there is nothing to change
			}
			if l, err = c.write(ctx, l, next); err != nil {
				return err
			}
		}
		return nil
	})
	return l, err
}

// nextVersion checks that the change may be made to l, and returns what l would become.
func (c change) nextVersion(l link.Link) (link.Link, error) {
	if l.Deleted || !c.caller.MayRead(l) {
		return l, errNoLink()
	}
	if err := l.CheckOptionsKnown(); err != nil {
		return l, err
	}
	if c.versions != nil && !slices.Contains(c.versions, l.Version) {
		return l, link.Refuse(link.VersionMismatch, FieldExpectedVersion, "the link has changed; it is now at version %d", l.Version)
	}
	next, err := c.alter(l)
	return next.NextVersion(c.writeID), err
}

// write tries once to replace l with next, and returns the row that is now stored.
func (c change) write(ctx context.Context, l, next link.Link) (link.Link, error) {
	if !slices.Equal(l.Targets(), next.Targets()) || next.ForwardPath && !l.ForwardPath {
		if err := c.checkNoLoop(ctx, next); err != nil {
			return l, err
		}
	}
	if next.ExternalID != l.ExternalID {
		if err := c.claimExternalID(ctx, next); err != nil {
			return l, err
		}
	}
	// Once l is written over, its event could no longer be worked out.
	if err := c.Events.MakeSure(ctx, l); err != nil {
		return l, err
	}
	if err := c.Index.Update(ctx, l, next); err != nil {
		return l, err
	}
	// The owner must not get round an admin by sending the request again. That is
	// noticed through the reuse claim, which a link made without reuse lacks.
	if next.Disabled == link.DisabledByAdmin && l.Disabled != link.DisabledByAdmin && l.Generated() {
		if err := c.claimForReuse(ctx, l); err != nil {
			return l, err
		}
	}
	stored, err := c.Store.PutLink(ctx, next)
	if err != nil || stored.WriteID != c.writeID {
		return stored, err
	}
	c.Index.Tidy(ctx, l, stored)
	action := audit.LinkEdited
	if stored.Deleted {
		action = audit.LinkDeleted
	}
	c.Audit.Link(ctx, c.caller.Actor(), action, stored)
	return stored, nil
}
