package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// This file has the sessions of people, who come by single sign-on. Such a session holds the
// person's groups and not their roles, so a change of the GroupMap takes effect at once.

const (
	// PersonSessionLife is how long a person stays signed in before the identity provider is asked again.
	PersonSessionLife = 12 * time.Hour

	// personPrefix starts the credential. No token's id has a hyphen, so an older creator refuses it.
	personPrefix  = "sso-"
	personPurpose = "person"
)

// Seal returns values as text that only a creator can have made, and that is valid until a time. Anyone can read it.
func (s *Sessions) Seal(purpose Purpose, values url.Values, expires time.Time) string {
	claims := base64.RawURLEncoding.EncodeToString([]byte(values.Encode())) + "." + strconv.FormatInt(expires.Unix(), 10)
	return claims + "." + s.sealSignature(purpose, claims)
}

// Unseal undoes Seal. The values are nil if the text is forged, has expired, or has another purpose.
func (s *Sessions) Unseal(purpose Purpose, sealed string) (values url.Values, expires time.Time) {
	parts := strings.Split(sealed, ".")
	if len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(s.sealSignature(purpose, parts[0]+"."+parts[1]))) {
		return nil, expires
	}
	// Seal wrote these, so they can be read.
	encoded, _ := base64.RawURLEncoding.DecodeString(parts[0])
	seconds, _ := strconv.ParseInt(parts[1], 10, 64)
	if expires = time.Unix(seconds, 0); time.Now().Before(expires) {
		values, _ = url.ParseQuery(string(encoded))
	}
	return values, expires
}

func (s *Sessions) sealSignature(purpose Purpose, claims string) string {
	mac := hmac.New(sha256.New, s.signingKey[:])
	fmt.Fprintf(mac, "seal.%s.%s.%x", purpose, claims, hashSecret(s.authenticator.adminToken))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// StartForPerson returns the credential of a new session, for someone whom the identity provider has vouched for.
// The name must have an @ in it, so that it cannot pass for a token's id.
func (s *Sessions) StartForPerson(name string, groups []string) (string, error) {
	ids := s.groups.known(groups)
	if len(ids) == 0 {
		return "", link.Refuse(link.Forbidden, "", "%s is in no group that may use this Billet; ask its admin for access", name)
	}
	values := url.Values{"id": {rand.Text()}, "name": {name}, "groups": {strings.Join(ids, " ")}}
	return personPrefix + s.Seal(personPurpose, values, time.Now().Add(PersonSessionLife)), nil
}

// SwitchOwner returns the same session, working for another of its person's owners, and how long it has left.
func (s *Sessions) SwitchOwner(credential, owner string) (switched string, left time.Duration, err error) {
	values, expires := s.Unseal(personPurpose, strings.TrimPrefix(credential, personPrefix))
	if !slices.ContainsFunc(s.grantsIn(values), func(g Grant) bool { return g.Owner == owner }) {
		return "", 0, link.Refuse(link.Forbidden, "", "none of your groups works for %.100q", owner)
	}
	values.Set("owner", owner)
	return personPrefix + s.Seal(personPurpose, values, expires), time.Until(expires), nil
}

func (s *Sessions) grantsIn(session url.Values) []Grant {
	return s.groups.grantsOf(strings.Fields(session.Get("groups")))
}

func (s *Sessions) verifyPerson(ctx context.Context, sealed string) (Principal, error) {
	values, expires := s.Unseal(personPurpose, sealed)
	grants := s.grantsIn(values)
	if len(grants) == 0 {
		return Principal{}, errSessionEnded()
	}
	chosen := grants[max(0, slices.IndexFunc(grants, func(g Grant) bool { return g.Owner == values.Get("owner") }))]
	person := Principal{ID: values.Get("name"), Owner: chosen.Owner, Role: chosen.Role, Grants: grants}
	return s.requireLive(ctx, person, newSessionID(values.Get("id"), expires))
}
