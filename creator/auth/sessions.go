package auth

import (
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// TokenSessionLife is how long whoever signs in with a token stays so.
	TokenSessionLife = 14 * 24 * time.Hour
	// PersonSessionLife is how long a person stays signed in before the identity provider is asked again.
	PersonSessionLife = 12 * time.Hour

	sessionPurpose Purpose = "session"
)

// Sessions issues and verifies the credentials that signed-in browsers hold. One is a sealed text, which works on every
// creator. It names a token or a person and holds no rights, so it is short, and follows any change of theirs.
type Sessions struct {
	authenticator *Authenticator
	signingKey    [32]byte
	claims        store.Claims
	checkedAt     *otter.Cache[string, time.Time] // by id: when a session was last found not to be signed out
}

// NewSessions signs with a key that every creator shares.
func NewSessions(authenticator *Authenticator, signingKey [32]byte, claims store.Claims) *Sessions {
	const maxRemembered = 10_000
	return &Sessions{authenticator, signingKey, claims, otter.Must(&otter.Options[string, time.Time]{MaximumSize: maxRemembered})}
}

// Close stops the cache's upkeep.
func (s *Sessions) Close() { s.checkedAt.StopAllGoroutines() }

// session is what a credential says.
type session struct {
	id      string // random, so that each browser has its own
	expires time.Time

	token string // its id; empty for a person

	person, series string // the ID and SessionSeries of a account.Person
	owner          string // that they have switched to
}

func (s *Sessions) seal(c session) string {
	values := url.Values{"id": {c.id}, "token": {c.token}, "person": {c.person}, "series": {c.series}, "owner": {c.owner}}
	return s.Seal(sessionPurpose, values, c.expires)
}

// unseal gives the zero session, which has expired, for any text that is not a valid credential.
func (s *Sessions) unseal(credential string) session {
	v, expires := s.Unseal(sessionPurpose, credential)
	if v == nil {
		return session{}
	}
	return session{id: v.Get("id"), expires: expires, token: v.Get("token"), person: v.Get("person"), series: v.Get("series"), owner: v.Get("owner")}
}

// Start returns the credential of a new session for the holder of a token.
func (s *Sessions) Start(caller Principal) string {
	return s.seal(session{id: rand.Text(), expires: time.Now().Add(TokenSessionLife), token: caller.ID})
}

// StartForPerson records a sign-in that the identity provider has vouched for, and returns the credential of a new session.
func (s *Sessions) StartForPerson(ctx context.Context, who Identity) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	person, changedTokens, err := s.authenticator.people.noteSignIn(ctx, who)
	for _, id := range changedTokens {
		s.authenticator.cache.Invalidate(id)
	}
	if err != nil {
		return "", err
	}
	if len(person.Groups) == 0 {
		return "", link.Refuse(link.Forbidden, "", "%s is in no group that may use this Billet; ask its admin for access", who.Address)
	}
	return s.seal(session{id: rand.Text(), expires: time.Now().Add(PersonSessionLife), person: person.ID, series: person.SessionSeries}), nil
}

// SwitchOwner returns the caller's session, working for another of their owners, and how long it has left.
func (s *Sessions) SwitchOwner(caller Principal, owner string) (credential string, left time.Duration, err error) {
	if !slices.ContainsFunc(caller.Grants, func(g Grant) bool { return g.Owner == owner }) {
		return "", 0, link.Refuse(link.Forbidden, "", "none of your groups works for %.100q", owner)
	}
	caller.session.owner = owner
	return s.seal(caller.session), time.Until(caller.session.expires), nil
}

// Verify says whose credential this is.
func (s *Sessions) Verify(ctx context.Context, credential string) (Principal, error) {
	return s.holderOf(ctx, s.unseal(credential))
}

func (s *Sessions) holderOf(ctx context.Context, c session) (holder Principal, err error) {
	if err := s.checkNotEnded(ctx, c); err != nil {
		return Principal{}, err
	}
	if c.token != "" {
		holder, err = s.authenticator.holderOf(ctx, c.token)
	} else {
		holder, err = s.authenticator.people.holderOf(ctx, c)
	}
	if err != nil {
		return Principal{}, err
	}
	holder.session, holder.sessions = c, s
	return holder, nil
}

func errSessionEnded() error { return link.Refuse(link.Unauthorized, "", "this sign-in has ended") }
