package auth

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

// A session is a signed cookie, so nothing is stored until its holder signs out. That leaves
// a claim, named after the session, which lasts until the session would have expired.

// sessionID identifies a session for as long as it lasts.
type sessionID struct {
	name    link.Digest
	expires time.Time
}

func newSessionID(text string, expires time.Time) sessionID {
	return sessionID{link.DigestOf("signed out", text), expires}
}

// End makes a session stop working on every creator, within tokenCacheLife. It takes any text that a cookie had.
func (s *Sessions) End(ctx context.Context, credential string) error {
	holder, err := s.Verify(ctx, Session, credential)
	if _, fault := link.Refusal(err); err != nil && !fault {
		return nil // it has ended already
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	// The extra minute is for a creator whose clock is behind.
	_, err = s.claims.PutClaim(ctx, link.Claim{Name: holder.session.name, Version: 1, ExpiresAt: holder.session.expires.Add(time.Minute)})
	s.checkedAt.Invalidate(holder.session.name)
	return err
}

// hasEnded asks the store, unless that said no a moment ago.
func (s *Sessions) hasEnded(ctx context.Context, id sessionID) (bool, error) {
	now := time.Now()
	if !now.Before(id.expires) {
		return true, nil
	}
	if checked, ok := s.checkedAt.GetIfPresent(id.name); ok && now.Sub(checked) < tokenCacheLife {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	signOut, err := store.ZeroIfNotFound(s.claims.Claim(ctx, id.name))
	if err == nil && signOut.Version == 0 {
		s.checkedAt.Set(id.name, now)
	}
	return signOut.Version > 0, err
}

// requireLive gives the holder of a session, unless that has ended.
func (s *Sessions) requireLive(ctx context.Context, holder Principal, id sessionID) (Principal, error) {
	ended, err := s.hasEnded(ctx, id)
	switch {
	case err != nil:
		return Principal{}, err
	case ended:
		return Principal{}, errSessionEnded()
	}
	holder.session, holder.sessions = id, s
	return holder, nil
}

func errSessionEnded() error {
	return link.Refuse(link.Unauthorized, "", "this sign-in has expired, or its token was revoked")
}
