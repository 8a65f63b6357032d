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

// idempotencyClaim ties an idempotency key to a request and its link. A write of it
// can cost a transaction, so it is written once where that is possible:
//
//   - With the key that a new link is about to get. A retry that finds that link has its answer.
//   - Or settled. A request that finds an existing link does that.
//
// Only a custom key, or a link that did not get the key that was proposed, needs both writes.
type idempotencyClaim struct {
	linkClaim
	request   link.Digest // tells a retry from a different request with the same key
	isSettled bool        // the link exists, and the claim will not change again
	expiresAt time.Time
}

func (c idempotencyClaim) encode() store.Claim {
	stored := c.linkClaim.encode()
	stored.RequestDigest, stored.Settled, stored.ExpiresAt = c.request, c.isSettled, c.expiresAt
	return stored
}

// adopt decodes the stored claim into c. A rival's is fine, unless it is of another request.
func (c *idempotencyClaim) adopt(stored store.Claim) error {
	if stored.RequestDigest != c.request {
		return errIdempotencyKeyReused()
	}
	c.linkClaim, c.isSettled, c.expiresAt = decodeLinkClaim(stored), stored.Settled, stored.ExpiresAt
	return nil
}

// readIdempotencyClaim sets c.idempotency, to a new claim at version 0 if none is stored.
func (c *creation) readIdempotencyClaim(ctx context.Context, name link.Digest) error {
	c.idempotency = idempotencyClaim{
		linkClaim: linkClaim{name: name, linkID: link.NewID()},
		request:   c.req.idempotencyDigest(), expiresAt: link.Now().Add(idempotencyLife),
	}
	stored, err := store.ReadClaim(ctx, c.Store, name)
	if err != nil || stored.Version == 0 {
		return err
	}
	return c.idempotency.adopt(stored)
}

// writeIdempotencyClaim tries to store the next version of c.idempotency, and leaves that as it is then stored.
func (c *creation) writeIdempotencyClaim(ctx context.Context) error {
	c.idempotency.version++
	stored, err := c.Store.PutClaim(ctx, c.idempotency.encode())
	if err != nil {
		return err
	}
	return c.idempotency.adopt(stored)
}

// createIdempotently returns the link of an earlier try, or else makes or finds one and records it in the claim.
func (c *creation) createIdempotently(ctx context.Context, name link.Digest) (result Result, err error) {
	claim := &c.idempotency
	isDone := func() (done bool, err error) {
		if err := c.readIdempotencyClaim(ctx, name); err != nil || claim.key == "" {
			return false, err
		}
		if result.Link, err = c.readLink(ctx, c.refOf(claim.key)); err != nil {
			return false, err
		}
		if claim.isSettled && result.ID != claim.linkID {
			return false, errSinceDeleted() // and its key has been used again
		}
		return result.ID == claim.linkID, nil
	}
	err = c.rowLocks.DoUnlessDone(ctx, name, isDone, func() (err error) {
		result, err = c.createAndRecord(ctx)
		return err
	})
	if err == nil && result.Deleted {
		return Result{}, errSinceDeleted()
	}
	return result, err
}

// createAndRecord is for a request whose idempotency claim leads to no link yet.
func (c *creation) createAndRecord(ctx context.Context) (Result, error) {
	if err := c.checkAllowedNow(); err != nil {
		return Result{}, err
	}
	claim := &c.idempotency
	// The id must be stored before a link is made under a custom key, for a retry to recognise it.
	if c.req.Key != "" && claim.version == 0 {
		if err := c.writeIdempotencyClaim(ctx); err != nil {
			return Result{}, err
		}
	}
	result, err := c.findOrCreate(ctx, &claim.linkClaim)
	for err == nil && !claim.isSettled && (claim.key != result.Key || claim.linkID != result.ID) {
		claim.key, claim.linkID, claim.isSettled = result.Key, result.ID, true
		err = c.writeIdempotencyClaim(ctx)
	}
	return result, err
}

func errSinceDeleted() error {
	return link.Refuse(link.NotFound, FieldIdempotencyKey, "the link that this request made has since been deleted")
}

func errIdempotencyKeyReused() error {
	return link.Refuse(link.IdempotencyKeyReused, FieldIdempotencyKey, "was used in the last 24 hours with another body")
}
