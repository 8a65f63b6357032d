package link

import "time"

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
	ID        string    `json:"id"`
	Hash      []byte    `json:"hash"`
	Owner     string    `json:"owner"`
	Role      Role      `json:"role"`
	RateLimit *Rate     `json:"rate_limit,omitempty"` // nil for the creator's default
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`

	// Label is the name that people know the token by.
	Label     string    `json:"name,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// SharesLimitOf is the member whose rate limit this token counts against, if one made it.
	SharesLimitOf string `json:"shares_limit_of,omitempty"`
}

// Name is the token's id in the store.
func (t Token) Name() string { return t.ID }
