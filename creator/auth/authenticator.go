package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"regexp"
	"time"

	"github.com/maypok86/otter/v2"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

// tokenCacheLife is how long a token is accepted without asking the store, and
// so how long one that was revoked on another creator may still work.
const tokenCacheLife = 3 * time.Second

// firstAdminID is the id and the owner of the first admin's token, which comes
// from the configuration and is not stored.
const firstAdminID = "admin"

var secretShape = regexp.MustCompile(`^billet_([0-9a-zA-Z]{10})_[0-9a-zA-Z]{32}$`)

// FirstAdmin is the caller who holds the configured admin token.
func FirstAdmin() Principal {
	return Principal{ID: firstAdminID, Owner: firstAdminID, Role: link.Admin}
}

// Authenticator finds out who holds a token.
type Authenticator struct {
	store      store.RecordReader
	adminToken string                            // empty if there is no first admin
	cache      *otter.Cache[string, cachedToken] // by id
}

type cachedToken struct {
	holder Principal
	readAt time.Time
}

// NewAuthenticator accepts the tokens in s, and adminToken unless it is empty.
func NewAuthenticator(s store.RecordReader, adminToken string) *Authenticator {
	return &Authenticator{store: s, adminToken: adminToken, cache: otter.Must(&otter.Options[string, cachedToken]{MaximumSize: link.MaxTokens})}
}

// Close stops the cache's upkeep.
func (a *Authenticator) Close() { a.cache.StopAllGoroutines() }

// Authenticate says who holds a token's secret.
func (a *Authenticator) Authenticate(ctx context.Context, secret string) (Principal, error) {
	if secret == "" {
		return Principal{}, ErrNoToken()
	}
	hash := hashSecret(secret)
	if subtle.ConstantTimeCompare(hash, hashSecret(a.adminToken)) == 1 {
		return FirstAdmin(), nil
	}
	match := secretShape.FindStringSubmatch(secret)
	if match == nil {
		return Principal{}, errWrongToken()
	}
	holder, err := a.lookUp(ctx, match[1])
	if err != nil {
		return Principal{}, err
	}
	if subtle.ConstantTimeCompare(hash, holder.tokenHash) != 1 {
		return Principal{}, errWrongToken()
	}
	return holder, nil
}

// lookUp returns the holder of a stored token, or the zero Principal if the id is unknown.
func (a *Authenticator) lookUp(ctx context.Context, id string) (Principal, error) {
	cached, ok := a.cache.GetIfPresent(id)
	if ok && time.Since(cached.readAt) < tokenCacheLife {
		return cached.holder, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	readAt := time.Now()
	token, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, a.store, id))
	if err != nil || token.ID == "" {
		return Principal{}, err
	}
	holder := Principal{ID: token.ID, Owner: token.Owner, Role: token.Role, RateLimit: token.RateLimit, tokenHash: token.Hash, authenticator: a}
	a.cache.Set(token.ID, cachedToken{holder, readAt})
	return holder, nil
}

// hashSecret needs no salt or stretching, because secrets are long and random.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// ErrNoToken is the refusal of a caller who gave no token.
func ErrNoToken() error {
	return link.Refuse(link.Unauthorized, "", "a token is required").Because(link.NoToken)
}

func errWrongToken() error {
	return link.Refuse(link.Unauthorized, "", "the token is wrong, or has been revoked")
}
