package links

import (
	"context"
	"time"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	idempotencyLife   = 24 * time.Hour
	maxIdempotencyKey = 255
)

// idempotencyClaimName names the claim of an idempotency key. It is zero if there is no key.
func idempotencyClaimName(caller auth.Principal, key string) (link.Digest, error) {
	if key == "" {
		return link.Digest{}, nil
	}
	return link.DigestOf("once", caller.Owner, key), link.CheckLength(FieldIdempotencyKey, key, maxIdempotencyKey)
}

// createIdempotently stores the idempotency key's claim first, then makes or finds
// the link, and last settles the claim on it. A retry that finds the claim settled only reads.
func (c *creation) createIdempotently(ctx context.Context, name link.Digest) (result Result, err error) {
	var claim link.Claim
	isDone := func() (done bool, err error) {
		claim, err = c.readIdempotencyClaim(ctx, name, c.req.idempotencyDigest())
		if err != nil || !claim.Settled {
			return false, err
		}
		if result.Link, err = c.Store.Link(ctx, c.refOf(claim.Key)); err != nil {
			return false, err
		}
		if result.ID != claim.LinkID {
			return false, errSinceDeleted() // and its key has been used again
		}
		return true, nil
	}
	err = c.rowLocks.DoUnlessDone(ctx, name, isDone, func() (err error) {
		if err := c.checkAllowedNow(); err != nil {
			return err
		}
		if claim, err = c.storeIdempotencyClaim(ctx, claim); err != nil {
			return err
		}
		result, err = c.findOrCreate(ctx, &claim)
		if err != nil || claim.Settled {
			return err
		}
		claim.Version, claim.Key, claim.LinkID, claim.Settled = claim.Version+1, result.Key, result.ID, true
		_, err = c.Store.PutClaim(ctx, claim)
		return err
	})
	if err == nil && result.Deleted {
		return Result{}, errSinceDeleted()
	}
	return result, err
}

func errSinceDeleted() error {
	return link.Refuse(link.NotFound, FieldIdempotencyKey, "the link that this request made has since been deleted")
}

// readIdempotencyClaim returns a key's claim, at version 0 if it is not stored yet.
func (m *Maker) readIdempotencyClaim(ctx context.Context, name, request link.Digest) (link.Claim, error) {
	claim, err := store.ZeroIfNotFound(m.Store.Claim(ctx, name))
	if err != nil || claim.Version == 0 {
		return link.Claim{Name: name, RequestDigest: request}, err
	}
	return claim, checkSameRequest(claim, request)
}

// storeIdempotencyClaim stores a claim from readIdempotencyClaim, unless it is stored already.
func (m *Maker) storeIdempotencyClaim(ctx context.Context, claim link.Claim) (link.Claim, error) {
	if claim.Version > 0 {
		return claim, nil
	}
	claim.Version, claim.LinkID, claim.ExpiresAt = 1, link.NewID(), link.Now().Add(idempotencyLife)
	stored, err := m.Store.PutClaim(ctx, claim)
	if err != nil {
		return stored, err
	}
	return stored, checkSameRequest(stored, claim.RequestDigest)
}

func checkSameRequest(claim link.Claim, request link.Digest) error {
	if claim.RequestDigest != request {
		return link.Refuse(link.IdempotencyKeyReused, FieldIdempotencyKey, "was used in the last 24 hours with another body")
	}
	return nil
}
