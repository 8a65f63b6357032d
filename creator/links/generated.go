package links

import (
	"cmp"
	"context"

	"billet/internal/link"
	"billet/internal/store"
)

// This file makes links whose keys Billet generates.
//
// Callers who send the same request agree on one key through a claim, which is a
// row named after the owner and the request. Any of them may then write the link
// under that key. So one who crashes after claiming leaves work for the next,
// and never a second link.

// reuseOrCreate gives an owner one link for one request, however many ask at once.
func (c *creation) reuseOrCreate(ctx context.Context) (result Result, err error) {
	var claim linkClaim
	isDone := func() (done bool, err error) {
		claim, result.Link, err = c.readLinkClaim(ctx, c.reuseClaimName())
		if err != nil || !result.Exists() {
			return false, err
		}
		return c.canReuse(result.Link)
	}
	err = c.rowLocks.DoUnlessDone(ctx, c.reuseClaimName(), isDone, func() (err error) {
		result, err = c.createUnderClaim(ctx, &claim, c.canReuse)
		return err
	})
	return result, err
}

// createWithoutReuse makes a new link, even if the owner has one for the same request.
func (c *creation) createWithoutReuse(ctx context.Context, claim *linkClaim) (Result, error) {
	_, earlier, err := c.readLinkClaim(ctx, c.reuseClaimName())
	if err != nil {
		return Result{}, err
	}
	if c.wouldEvadeAdmin(earlier) {
		return Result{}, errLockedByAdmin()
	}
	// A link under this claim was made by an earlier try of this very request.
	return c.createUnderClaim(ctx, claim, func(link.Link) (bool, error) { return true, nil })
}

// canReuse reports whether the link of the reuse claim can be the answer.
func (c *creation) canReuse(l link.Link) (bool, error) {
	if c.wouldEvadeAdmin(l) {
		return false, errLockedByAdmin()
	}
	// Importing a file again must not make a second link, whatever has become of the first.
	if c.imported != nil && (l.Version > 1 || l.Deleted || l.IsUsedUp()) {
		return true, nil
	}
	return c.isSatisfiedBy(l), nil
}

// wouldEvadeAdmin reports whether the request asks again for l, which an admin disabled.
func (c *creation) wouldEvadeAdmin(l link.Link) bool {
	return l.URL == c.req.URL && c.caller.LockedOutOf(l)
}

// createUnderClaim writes the link under the claim's key. If that key has some
// other link, or the claim's own link is one that accept turns down, it moves the
// claim to a new key and tries again.
//
// A claim is moved only off a key whose row exists, and rows are never removed.
// So a slow rival who still has the old key cannot write a second link there.
//
// On return, *claim is the claim as it was last stored, by this call or by a rival.
func (c *creation) createUnderClaim(ctx context.Context, claim *linkClaim, accept func(link.Link) (bool, error)) (result Result, err error) {
	for {
		if keyIsTaken := result.Exists(); keyIsTaken || claim.key == "" {
			result, err = c.writeUnderNewKey(ctx, claim)
		} else {
			result, err = c.writeClaimedLink(ctx, *claim)
		}
		switch {
		case err != nil || result.Created:
			return result, err
		case !result.Exists():
			// Only claims were written, by this request or a rival. The next turn writes the link.
		case result.ID == claim.linkID:
			if accepted, err := accept(result.Link); accepted || err != nil {
				return result, err
			}
		case claim.key == c.proposed.key:
			c.Keys.noteCollision(ctx, c.proposed, result.Link)
		}
	}
}

// writeUnderNewKey proposes a key, moves the claim to it, writes the link, and returns the row at that key. The result
// is zero if the link is still to be written, as when a rival moved the claim first. The claim then has the rival's key.
func (c *creation) writeUnderNewKey(ctx context.Context, claim *linkClaim) (_ Result, err error) {
	if err := c.chargeOnce(); err != nil {
		return Result{}, err
	}
	firstTry := claim.key == ""
	if c.proposed, err = c.Keys.next(ctx, c.req.URL, c.req.KeyLength, firstTry); err != nil {
		return Result{}, err
	}
	l := c.newLink(c.proposed.key, c.newID())
	claims := c.claimsFor(l, *claim)
	if claims == nil {
		*claim = claim.movedTo(l)
		return Result{}, nil
	}
	// An external id or a count of visits is stored before its link, and only for the link that the rivals have agreed on.
	if l.ExternalID != "" || l.VisitsSpent > 0 {
		tried, _, err := store.PutClaimsInOrder(ctx, claims, c.Store.PutClaim)
		return Result{}, cmp.Or(err, c.adoptClaims(tried, claim))
	}
	if l, err = c.prepareLink(ctx, l); err != nil {
		return Result{}, err
	}
	tried, stored, err := c.Store.ClaimAndCommit(ctx, claims, l)
	if err != nil {
		return Result{}, err
	}
	return c.resultOfWrite(ctx, l, stored), c.adoptClaims(tried, claim)
}

// claimsFor returns the claims that must lead to l before it is written. A request with neither reuse nor an idempotency key has none.
func (c *creation) claimsFor(l link.Link, reuse linkClaim) (claims []store.Claim) {
	// With reuse, the idempotency claim need not follow each move, since a retry finds the link by the reuse claim.
	if once := c.idempotency; once.name != (link.Digest{}) && (once.version == 0 || c.req.NoReuse) {
		once.linkClaim = once.movedTo(l)
		claims = append(claims, once.encode())
	}
	if !c.req.NoReuse {
		claims = append(claims, reuse.movedTo(l).encode())
	}
	return claims
}

// adoptClaims brings the request's claims up to date with what is stored, whoever wrote that.
func (c *creation) adoptClaims(stored []store.Claim, reuse *linkClaim) (err error) {
	for _, claim := range stored {
		if claim.Name == c.idempotency.name {
			err = c.idempotency.adopt(claim)
		} else {
			*reuse = decodeLinkClaim(claim)
		}
	}
	return err
}

// writeClaimedLink writes the link if the claim's key is free, and returns the row there.
func (c *creation) writeClaimedLink(ctx context.Context, claim linkClaim) (Result, error) {
	l := c.newLink(claim.key, claim.linkID)
	// Whoever else proposed the key has probably written it, and a read is cheaper than a failed write.
	if claim.key != c.proposed.key {
		stored, err := c.readLink(ctx, l.Ref)
		if err != nil || stored.Exists() {
			return existing(stored), err
		}
	}
	return c.writeLink(ctx, link.Link{}, l)
}
