package auth

import (
	"context"
	"time"

	"billet/internal/link"
)

func signOutClaim(c session) spentClaim {
	return spentClaim{link.DigestOf("signed out", c.id), c.expires}
}

// End makes a session stop working on every creator, within tokenCacheLife. It takes any text that a cookie had.
func (s *Sessions) End(ctx context.Context, credential string) error {
	c := s.unseal(credential)
	if c.id == "" {
		return nil // it has ended already
	}
	_, err := signOutClaim(c).put(ctx, s.claims)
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
	isSignedOut, err := signOutClaim(c).isStored(ctx, s.claims)
	switch {
	case err != nil:
		return err
	case isSignedOut:
		return errSessionEnded()
	}
	s.checkedAt.Set(c.id, now)
	return nil
}
