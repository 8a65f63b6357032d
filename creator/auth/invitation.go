package auth

import (
	"context"
	"crypto/rand"
	"net/url"
	"time"

	"billet/internal/link"
)

// An invitation signs one browser in as the first admin. It is printed, and so lands in a log.

const (
	invitationLife            = 15 * time.Minute
	invitationPurpose Purpose = "invitation"
)

// Invite returns a new invitation.
func (s *Sessions) Invite() string {
	return s.Seal(invitationPurpose, url.Values{"id": {rand.Text()}}, time.Now().Add(invitationLife))
}

// AcceptInvitation uses one up. Of any number who try, on any creators, one succeeds.
func (s *Sessions) AcceptInvitation(ctx context.Context, invitation string) (Principal, error) {
	values, expires := s.Unseal(invitationPurpose, invitation)
	if values == nil {
		return Principal{}, link.Refuse(link.Unauthorized, "", "that sign-in link has expired; sign in with the admin token")
	}
	isFirst, err := spentClaim{link.DigestOf("invitation", values.Get("id")), expires}.put(ctx, s.claims)
	switch {
	case err != nil:
		return Principal{}, err
	case !isFirst:
		return Principal{}, link.Refuse(link.Unauthorized, "", "that sign-in link has been used, and works only once; sign in with the admin token")
	}
	return FirstAdmin(), nil
}
