package links

import (
	"context"
	"time"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

// An idempotency key is a claim, which names the request and its link. Each write of
// it is a transaction, so it is written once where that is possible:
//
//   - With the key that a new link is about to get. A retry that finds that link has its answer.
//   - Or settled, which says that the link exists. A request that finds an existing link does that.
//
// Only a custom key, or a link that did not get the key that was proposed, needs both writes.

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

// newIdempotencyClaim returns a claim that is not stored yet.
func newIdempotencyClaim(name, request link.Digest) store.Claim {
	return store.Claim{Name: name, RequestDigest: request, LinkID: link.NewID(), ExpiresAt: link.Now().Add(idempotencyLife)}
}

// createIdempotently returns the link of an earlier try, or else makes or finds one and records it in the claim.
func (c *creation) createIdempotently(ctx context.Context, name link.Digest) (result Result, err error) {
	isDone := func() (done bool, err error) {
		if c.idempotency, err = c.readIdempotencyClaim(ctx, name, c.req.idempotencyDigest()); err != nil || c.idempotency.Key == "" {
			return false, err
		}
		if result.Link, err = c.readLink(ctx, c.refOf(c.idempotency.Key)); err != nil {
			return false, err
		}
		if c.idempotency.Settled && result.ID != c.idempotency.LinkID {
			return false, errSinceDeleted() // and its key has been used again
		}
		return result.ID == c.idempotency.LinkID, nil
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
	if c.req.Key != "" && claim.Version == 0 {
		if err := c.advanceClaim(ctx, claim); err != nil {
			return Result{}, err
		}
	}
	result, err := c.findOrCreate(ctx, claim)
	for err == nil && !claim.Settled && (claim.Key != result.Key || claim.LinkID != result.ID) {
		claim.Key, claim.LinkID, claim.Settled = result.Key, result.ID, true
		err = c.advanceClaim(ctx, claim)
	}
	return result, err
}

// recordProposal stores the idempotency claim, if the request has one that is not
// stored, with the key and id that the link is about to be given.
func (c *creation) recordProposal(ctx context.Context, proposal store.Claim) error {
	claim := &c.idempotency
	if claim.Name == (link.Digest{}) || claim.Name == proposal.Name || claim.Version > 0 {
		return nil
	}
	claim.Key, claim.LinkID = proposal.Key, proposal.LinkID
	return c.advanceClaim(ctx, claim)
}

func errSinceDeleted() error {
	return link.Refuse(link.NotFound, FieldIdempotencyKey, "the link that this request made has since been deleted")
}

// readIdempotencyClaim returns a key's claim, at version 0 if it is not stored yet.
func (m *Maker) readIdempotencyClaim(ctx context.Context, name, request link.Digest) (store.Claim, error) {
	claim, err := store.ZeroIfNotFound(m.Store.Claim(ctx, name))
	if err != nil || claim.Version == 0 {
		return newIdempotencyClaim(name, request), err
	}
	return claim, checkSameRequest(claim, request)
}

// advanceClaim tries to store the claim's next version, and leaves it as it is then stored.
// A rival's version is fine, unless it is of another request with the same idempotency key.
func (m *Maker) advanceClaim(ctx context.Context, claim *store.Claim) (err error) {
	next := *claim
	next.Version++
	if *claim, err = m.Store.PutClaim(ctx, next); err != nil {
		return err
	}
	return checkSameRequest(*claim, next.RequestDigest)
}

func checkSameRequest(claim store.Claim, request link.Digest) error {
	if claim.RequestDigest != request {
		return link.Refuse(link.IdempotencyKeyReused, FieldIdempotencyKey, "was used in the last 24 hours with another body")
	}
	return nil
}
