package auth

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

// clockMargin keeps a spentClaim for a creator whose clock is behind.
const clockMargin = time.Minute

// spentClaim says that a session was signed out, or an invitation used. Nothing is
// stored of either until then, and the claim lasts until it would have expired anyway.
type spentClaim struct {
	name    link.Digest
	expires time.Time // of the session or invitation
}

// put reports whether this call was the first to store the claim.
func (c spentClaim) put(ctx context.Context, s store.Claims) (isFirst bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	writeID := link.NewID()
	stored, err := s.PutClaim(ctx, store.Claim{Name: c.name, Version: 1, LinkID: writeID, ExpiresAt: c.expires.Add(clockMargin)})
	return stored.LinkID == writeID, err
}

func (c spentClaim) isStored(ctx context.Context, s store.Claims) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	stored, err := store.ReadClaim(ctx, s, c.name)
	return stored.Version > 0, err
}
