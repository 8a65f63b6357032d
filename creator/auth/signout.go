package auth

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

// Nothing is stored of a session until its holder signs out. That leaves a claim,
// named after the session, which lasts until the session would have expired.

// clockMargin keeps such a claim for a creator whose clock is behind.
const clockMargin = time.Minute

func signOutClaim(c session) link.Digest { return link.DigestOf("signed out", c.id) }

// End makes a session stop working on every creator, within tokenCacheLife. It takes any text that a cookie had.
func (s *Sessions) End(ctx context.Context, credential string) error {
	c := s.unseal(credential)
	if c.id == "" {
		return nil // it has ended already
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	_, err := s.claims.PutClaim(ctx, store.Claim{Name: signOutClaim(c), Version: 1, ExpiresAt: c.expires.Add(clockMargin)})
	s.checkedAt.Invalidate(c.id)
	return err
}

// checkNotEnded asks the store whether a session was signed out, unless that said no a moment ago.
func (s *Sessions) checkNotEnded(ctx context.Context, c session) error {
	now := time.Now()
	if !now.Before(c.expires) {
		return errSessionEnded()
	}
	if checked, ok := s.checkedAt.GetIfPresent(c.id); ok && now.Sub(checked) < tokenCacheLife {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	signOut, err := store.ZeroIfNotFound(s.claims.Claim(ctx, signOutClaim(c)))
	switch {
	case err != nil:
		return err
	case signOut.Version > 0:
		return errSessionEnded()
	}
	s.checkedAt.Set(c.id, now)
	return nil
}
