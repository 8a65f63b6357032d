package links

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/internal/backoff"
	"billet/internal/follow"
	"billet/internal/link"
)

// createWithCustomKey makes the link under the key that the caller chose, and
// gives it id. The key's own row settles any race, so no claim is needed.
func (c *creation) createWithCustomKey(ctx context.Context, id link.ID) (result Result, err error) {
	ref := c.refOf(c.req.Key)
	isDone := func() (done bool, err error) {
		if result.Link, err = c.readLink(ctx, ref); err != nil {
			return false, err
		}
		return c.rowAnswersRequest(result.Link, id)
	}
	var previousEnded time.Time // when the key's previous link was last changed
	err = c.rowLocks.DoUnlessDone(ctx, linkLockName(ref), isDone, func() (err error) {
		isReplaceable := func(l link.Link) bool { return c.checkReplaceable(l) == nil }
		if err := c.checkTakesNoVisitors(ctx, ref, isReplaceable); err != nil {
			return err
		}
		if err := c.chargeOnce(); err != nil {
			return err
		}
		if err := c.claimSpelling(ctx, ref, isReplaceable); err != nil {
			return err
		}
		for done := false; !done && err == nil; {
			previous := result.Link
			previousEnded = previous.UpdatedAt
			if previous.IsUsedUp() {
				previousEnded = time.Now() // for all that is known
			}
			if result, err = c.writeOver(ctx, previous, c.newLink(ref.Key, id)); err != nil {
				return err
			}
			done, err = c.rowAnswersRequest(result.Link, id)
		}
		return err
	})
	if err != nil || result.IsFirstWrite() {
		return result, err
	}

	// The key has had a link before. A redirector that has yet to hear of its end would still send
	// visitors there. That end can take WorkTimeout to be written, and its notice MaxLag to be read.
	if time.Since(previousEnded) < admission.WorkTimeout+follow.MaxLag {
		return result, backoff.Sleep(ctx, follow.MaxLag)
	}
	return result, nil
}

// writeOver writes a new link in place of the key's previous one, which is zero if there is none. The key's history goes on.
func (c *creation) writeOver(ctx context.Context, previous, l link.Link) (Result, error) {
	l.Version = previous.Version + 1
	if !previous.IsErased() {
		l.Earlier = link.EarlierLinks{HistoryID: previous.HistoryID(), LastVersion: previous.Version}
		l.Change = changeBy(c.caller, link.ActionCreated, l)
		l.Change.Replaced = previous.ID
	}
	return c.writeLink(ctx, previous, l)
}

// rowAnswersRequest reports whether the row under the custom key is the requested
// link. If it is another link, the error says why that may not be written over.
func (c *creation) rowAnswersRequest(row link.Link, id link.ID) (done bool, err error) {
	switch {
	case !row.Exists():
		return false, nil
	case row.ID == id, !c.req.NoReuse && c.isSatisfiedBy(row):
		return true, nil
	}
	if err := c.checkReplaceable(row); err != nil {
		return false, err
	}
	if c.req.MayReplace != nil && !c.req.MayReplace(row) {
		return false, link.Refuse(link.KeyTaken, "key", "%q has a link that is %s, which would be replaced", row.Key, row.State(time.Now())).Because(link.WouldReplace)
	}
	return false, nil
}

// checkReplaceable lets a key be used again once its link has ended, but never change hands.
func (c *creation) checkReplaceable(l link.Link) error {
	mine := c.caller.MayRead(l)
	ended := l.Deleted || l.HasExpired(time.Now())
	switch {
	case mine && c.caller.LockedOutOf(l):
		return errLockedByAdmin()
	case mine && ended:
		return nil
	}
	return link.Refuse(link.KeyTaken, "key", "%q is taken", l.Key)
}
