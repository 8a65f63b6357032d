package links

import (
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

// reuseClaimName names the claim that all of an owner's equal requests share.
func reuseClaimName(owner string, request link.Digest) link.Digest {
	return link.DigestOf("reuse", owner, string(request[:]))
}

// claimForReuse makes l the link that a repeat of its request finds, unless another already is.
func (s *Services) claimForReuse(ctx context.Context, l link.Link) error {
	_, err := s.Store.PutClaim(ctx, store.Claim{Name: reuseClaimName(l.Owner, l.RequestDigest), Version: 1, Key: l.Key, LinkID: l.ID})
	return err
}

// reuseOrCreate gives an owner one link for one request, however many ask at once.
func (c *creation) reuseOrCreate(ctx context.Context) (result Result, err error) {
	var claim store.Claim
	isDone := func() (done bool, err error) {
		claim, result.Link, err = c.readReuseClaim(ctx)
		if err != nil || !result.Exists() {
			return false, err
		}
		return c.canReuse(result.Link)
	}
	err = c.rowLocks.DoUnlessDone(ctx, reuseClaimName(c.owner, c.digest), isDone, func() (err error) {
		result, err = c.createUnderClaim(ctx, &claim, c.canReuse)
		return err
	})
	return result, err
}

// createWithoutReuse makes a new link, even if the owner has one for the same request.
func (c *creation) createWithoutReuse(ctx context.Context, claim *store.Claim) (Result, error) {
	_, earlier, err := c.readReuseClaim(ctx)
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

// readReuseClaim returns the request's claim, at version 0 if there is none yet,
// and the claim's link, which is zero if it has not been written.
func (c *creation) readReuseClaim(ctx context.Context) (store.Claim, link.Link, error) {
	name := reuseClaimName(c.owner, c.digest)
	claim, err := store.ZeroIfNotFound(c.Store.Claim(ctx, name))
	claim.Name = name
	if err != nil || claim.Key == "" {
		return claim, link.Link{}, err
	}
	l, err := c.readLink(ctx, c.refOf(claim.Key))
	if l.ID != claim.LinkID {
		return claim, link.Link{}, err
	}
	return claim, l, err
}

// createUnderClaim writes the link under the claim's key. If that key has some
// other link, or the claim's own link is one that accept turns down, it moves the
// claim to a new key and tries again.
//
// A claim is moved only off a key whose row exists, and rows are never removed.
// So a slow rival who still has the old key cannot write a second link there.
//
// On return, *claim is the claim as it was last stored, by this call or by a rival.
func (c *creation) createUnderClaim(ctx context.Context, claim *store.Claim, accept func(link.Link) (bool, error)) (Result, error) {
	for {
		if claim.Key != "" {
			proposedHere := claim.Key == c.proposed.key
			result, err := c.writeClaimedLink(ctx, *claim, proposedHere)
			if err != nil || result.Created {
				return result, err
			}
			if result.ID == claim.LinkID {
				accepted, err := accept(result.Link)
				if accepted || err != nil {
					return result, err
				}
			} else if proposedHere {
				c.Keys.noteCollision(ctx, c.proposed, result.Link)
			}
		}
		if err := c.claimNewKey(ctx, claim); err != nil {
			return Result{}, err
		}
	}
}

// claimNewKey proposes a key, and moves the claim to it. If a rival moved the
// claim first, the claim is left with the rival's key.
func (c *creation) claimNewKey(ctx context.Context, claim *store.Claim) (err error) {
	if err := c.chargeOnce(); err != nil {
		return err
	}
	firstTry := claim.Key == ""
	if c.proposed, err = c.Keys.next(ctx, c.req.URL, c.req.KeyLength, firstTry); err != nil {
		return err
	}
	claim.Key, claim.LinkID = c.proposed.key, link.NewID()
	if claim.Name == (link.Digest{}) {
		return nil
	}
	if err := c.recordProposal(ctx, *claim); err != nil {
		return err
	}
	return c.advanceClaim(ctx, claim)
}

// writeClaimedLink writes the link if the claim's key is free, and returns the row there.
func (c *creation) writeClaimedLink(ctx context.Context, claim store.Claim, proposedHere bool) (Result, error) {
	l := c.newLink(claim.Key, claim.LinkID)
	// Whoever else proposed the key has probably written it, and a read is cheaper than a failed write.
	if !proposedHere {
		stored, err := c.readLink(ctx, l.Ref)
		if err != nil || stored.Exists() {
			return existing(stored), err
		}
	}
	return c.writeLink(ctx, link.Link{}, l)
}
