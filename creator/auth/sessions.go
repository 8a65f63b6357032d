package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"billet/internal/link"
	"billet/internal/store"
)

// Purpose says what a signed credential is for. It is part of the signature, so
// a credential of one purpose cannot be used for another.
type Purpose string

// The purposes.
const (
	// Session is what a signed-in browser holds in its cookie.
	Session Purpose = "session"
	// Invitation can be exchanged for a Session. It is short-lived, since it is printed.
	Invitation Purpose = "invitation"
)

// Lifetime is how long a credential of this purpose lasts.
func (p Purpose) Lifetime() time.Duration {
	if p == Invitation {
		return 15 * time.Minute
	}
	return 14 * 24 * time.Hour
}

// Sessions issues and verifies credentials of the form TOKEN-ID.EXPIRY.SIGNATURE.
// One works on every creator, and ends when its token does, or its holder signs out
// (signout.go). People who come by single sign-on get another form (people.go).
type Sessions struct {
	authenticator *Authenticator
	signingKey    [32]byte
	claims        store.Claims
	groups        GroupMap
	checkedAt     *otter.Cache[link.Digest, time.Time] // when a session was last found not to be signed out
}

// NewSessions signs with a key that every creator shares.
func NewSessions(authenticator *Authenticator, signingKey [32]byte, claims store.Claims, groups GroupMap) *Sessions {
	const maxRemembered = 10_000
	return &Sessions{authenticator, signingKey, claims, groups, otter.Must(&otter.Options[link.Digest, time.Time]{MaximumSize: maxRemembered})}
}

// Close stops the cache's upkeep.
func (s *Sessions) Close() { s.checkedAt.StopAllGoroutines() }

// Issue makes a credential for a caller.
func (s *Sessions) Issue(purpose Purpose, caller Principal) string {
	return s.sign(purpose, caller, expiryOf(purpose, caller).Unix())
}

// expiryOf is no later than the token's, which an older creator would not check.
func expiryOf(purpose Purpose, caller Principal) time.Time {
	expires := time.Now().Add(purpose.Lifetime())
	if !caller.expiresAt.IsZero() && caller.expiresAt.Before(expires) {
		return caller.expiresAt
	}
	return expires
}

// Start makes the credential of a new Session for the holder of a token. Two that expire in the
// same second would be one and the same, so it passes over any that has been signed out.
func (s *Sessions) Start(ctx context.Context, caller Principal) (string, error) {
	for expires := expiryOf(Session, caller); expires.After(time.Now()); expires = expires.Add(-time.Second) {
		credential := s.sign(Session, caller, expires.Unix())
		if ended, err := s.hasEnded(ctx, newSessionID(credential, expires)); err != nil || !ended {
			return credential, err
		}
	}
	return "", errSessionEnded()
}

// Verify says whose credential this is.
func (s *Sessions) Verify(ctx context.Context, purpose Purpose, credential string) (Principal, error) {
	if sealed, ofPerson := strings.CutPrefix(credential, personPrefix); ofPerson && purpose == Session {
		return s.verifyPerson(ctx, sealed)
	}
	id, rest, _ := strings.Cut(credential, ".")
	seconds, _, _ := strings.Cut(rest, ".")
	expires, _ := strconv.ParseInt(seconds, 10, 64) // 0, and so expired, if it is not a number
	if time.Now().Unix() >= expires {
		return Principal{}, errSessionEnded()
	}
	holder, err := s.holderOf(ctx, id)
	if err != nil {
		return Principal{}, err
	}
	if !holder.SignedIn() || !hmac.Equal([]byte(credential), []byte(s.sign(purpose, holder, expires))) {
		return Principal{}, errSessionEnded()
	}
	if holder.authenticator != nil {
		s.authenticator.uses.note(holder.ID)
	}
	return s.requireLive(ctx, holder, newSessionID(credential, time.Unix(expires, 0)))
}

// holderOf returns the zero Principal for an id that names no token.
func (s *Sessions) holderOf(ctx context.Context, id string) (Principal, error) {
	if id == firstAdminID && s.authenticator.adminToken != "" {
		return FirstAdmin(), nil
	}
	if _, wellFormed := link.ParseBase62(id); !wellFormed {
		return Principal{}, nil
	}
	return s.authenticator.lookUp(ctx, id)
}

// sign includes the first admin's token, so that changing it ends every session.
// It is also the one secret that is not in the store, which a redirector may read.
func (s *Sessions) sign(purpose Purpose, holder Principal, expires int64) string {
	claims := fmt.Sprintf("%s.%d", holder.ID, expires)
	mac := hmac.New(sha256.New, s.signingKey[:])
	fmt.Fprintf(mac, "%s.%s.%x.%x", purpose, claims, holder.tokenHash, hashSecret(s.authenticator.adminToken))
	return claims + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// Derive returns about 86 characters of base62, which only a creator can work out from text.
func (s *Sessions) Derive(caller Principal, text string) string {
	mac := hmac.New(sha512.New, s.signingKey[:])
	fmt.Fprintf(mac, "derive.%s.%x.%s", caller.ID, hashSecret(s.authenticator.adminToken), text)
	return new(big.Int).SetBytes(mac.Sum(nil)).Text(62)
}
