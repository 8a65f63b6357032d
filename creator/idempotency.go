package creator

import (
	"context"
	"time"

	"billet/internal/link"
)

const (
	idempotencyLife   = 24 * time.Hour
	maxIdempotencyKey = 255
)

// onceName names the claim of an Idempotency-Key. It is zero if there is no key.
func onceName(caller link.Token, key string) (link.Digest, error) {
	if key == "" {
		return link.Digest{}, nil
	}
	return link.DigestOf("once", caller.Owner, key), link.CheckLength("Idempotency-Key", key, maxIdempotencyKey)
}

// createOnce is create under an Idempotency-Key. The key's claim is taken first,
// and settled on the link once that exists.
func (s *Service) createOnce(ctx context.Context, d *draft, name link.Digest) (res Result, err error) {
	var claim link.Claim
	look := func() (done bool, err error) {
		if claim, err = s.readOnce(ctx, name, d.fingerprint()); err != nil || !claim.Settled {
			return false, err
		}
		res.Link, err = s.store.Link(ctx, link.Ref{Domain: d.Domain, Key: claim.Key})
		if err == nil && res.ID != claim.LinkID {
			res.Deleted = true // and its key used again
		}
		return true, err
	}
	err = s.turns.unless(ctx, name, look, func() (err error) {
		if err = s.admit(d); err != nil {
			return err
		}
		if claim, err = s.takeOnce(ctx, claim); err != nil {
			return err
		}
		if res, err = s.place(ctx, d, &claim); err != nil || claim.Settled {
			return err
		}
		claim.Version, claim.Key, claim.LinkID, claim.Settled = claim.Version+1, res.Key, res.ID, true
		_, err = s.store.PutClaim(ctx, claim)
		return err
	})
	if err == nil && res.Deleted {
		return Result{}, link.Refuse(link.NotFound, "Idempotency-Key", "the link that this request made has since been deleted")
	}
	return res, err
}

// readOnce returns a key's claim, at version 0 if it has not been taken.
func (s *Service) readOnce(ctx context.Context, name, request link.Digest) (link.Claim, error) {
	claim, err := absent(s.store.Claim(ctx, name))
	if err != nil || claim.Version == 0 {
		return link.Claim{Name: name, RequestDigest: request}, err
	}
	return claim, sameBody(claim, request)
}

// takeOnce makes sure that a claim from readOnce is stored.
func (s *Service) takeOnce(ctx context.Context, claim link.Claim) (link.Claim, error) {
	if claim.Version > 0 {
		return claim, nil
	}
	claim.Version, claim.LinkID, claim.ExpiresAt = 1, link.NewID(), link.Now().Add(idempotencyLife)
	held, err := s.store.PutClaim(ctx, claim)
	if err != nil {
		return held, err
	}
	return held, sameBody(held, claim.RequestDigest)
}

func sameBody(claim link.Claim, request link.Digest) error {
	if claim.RequestDigest != request {
		return link.Refuse(link.IdempotencyKeyReused, "Idempotency-Key", "was used in the last 24 hours with another body")
	}
	return nil
}
