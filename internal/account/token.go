// Package account owns what an owner has beside links: tokens, people and webhooks, as they are stored.
package account

import (
	"strings"
	"time"

	"billet/internal/units"
)

// MaxTokens is limited because a process may hold them all in memory.
const MaxTokens = 10_000

// Role is what a token may do.
type Role string

// The roles.
const (
	Admin  Role = "admin"  // anything
	Member Role = "member" // manages its owner's links
	Reader Role = "reader" // reads its owner's links
)

// Token is the stored record of an API token. Only a hash of its secret is kept.
type Token struct {
	ID        string      `json:"id"`
	Hash      []byte      `json:"hash"`
	Owner     string      `json:"owner"`
	Role      Role        `json:"role"`
	RateLimit *units.Rate `json:"rate_limit,omitempty"` // nil for the creator's default
	CreatedBy string      `json:"created_by"`
	CreatedAt time.Time   `json:"created_at"`

	// Label is the name that people know the token by.
	Label     string    `json:"name,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// SharesLimitOf is the member whose rate limit this token counts against, if one made it.
	// Where a member's token made it, it is the first member in that line: a token's id, or a person's address.
	SharesLimitOf string `json:"shares_limit_of,omitempty"`

	// Person is the id of that first member, if it is a person.
	Person string `json:"person,omitempty"`
	// UpgradedAt is set on a person's token that was stored without Person. It stands
	// for their last sign-in until they sign in again, which fills Person in.
	UpgradedAt time.Time `json:"upgraded_at,omitzero"`
	// RoleLostAt is when a sign-in showed that the person could no longer get this token's rights. That ends it.
	RoleLostAt time.Time `json:"role_lost_at,omitzero"`
}

// StandsAlone reports whether an admin made the token. Any other ends with its maker.
func (t Token) StandsAlone() bool { return t.SharesLimitOf == "" }

// IsPersonal reports whether the token has its rights from a person who is no admin.
func (t Token) IsPersonal() bool { return IsPersonsName(t.SharesLimitOf) }

// IsPersonsName tells a person from a token's id, which never has an @.
func IsPersonsName(who string) bool { return strings.Contains(who, "@") }

// Name is the token's id in the store.
func (t Token) Name() string { return t.ID }

// TokenUse is when a token was last used. It is a record apart from the token's, so that writing it cannot disturb that.
type TokenUse struct {
	Token string    `json:"token"`
	At    time.Time `json:"at"`
}

// Name is the token's id.
func (u TokenUse) Name() string { return u.Token }

// Person is what the identity provider said of someone at their last sign-in.
type Person struct {
	// ID comes from the provider's own id for them. An address would not do, since it can change hands.
	ID         string    `json:"id"`
	Address    string    `json:"address"`
	Groups     []string  `json:"groups"` // digests of those that gave a role
	SignedInAt time.Time `json:"signed_in_at"`
	// SessionSeries is in each of their sessions. It is random, so deleting the record ends them for good.
	SessionSeries string `json:"session_series,omitempty"`
}

// Name is the person's id in the store.
func (p Person) Name() string { return p.ID }
