package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"regexp"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

// tokenCacheLife is how long a token is accepted without asking the store, and
// so how long one that was revoked on another creator may still work.
const tokenCacheLife = 3 * time.Second

const (
	// unknownTokenLife is how long an id that the store lacks is refused without asking again.
	unknownTokenLife = time.Second
	// maxStrangerReads is how many ids that have never been accepted are looked up at once. Anyone can send those.
	maxStrangerReads = 8
)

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
	// unknown is apart from cache, so that strangers cannot evict tokens.
	unknown       *otter.Cache[string, time.Time]
	strangerReads *semaphore.Weighted
	uses          *useRecorder
}

type cachedToken struct {
	holder Principal
	readAt time.Time
}

// NewAuthenticator accepts the tokens in s, and adminToken unless it is empty.
func NewAuthenticator(s store.Records, adminToken string, log *slog.Logger) *Authenticator {
	return &Authenticator{
		store: s, adminToken: adminToken, strangerReads: semaphore.NewWeighted(maxStrangerReads), uses: startUseRecorder(s, log),
		cache:   otter.Must(&otter.Options[string, cachedToken]{MaximumSize: link.MaxTokens}),
		unknown: otter.Must(&otter.Options[string, time.Time]{MaximumSize: link.MaxTokens}),
	}
}

// Close stops the work in the background.
func (a *Authenticator) Close() {
	a.uses.close()
	a.cache.StopAllGoroutines()
	a.unknown.StopAllGoroutines()
}

// Authenticate says who holds a token's secret.
func (a *Authenticator) Authenticate(ctx context.Context, secret string) (Principal, error) {
	if secret == "" {
		return Principal{}, ErrNoToken()
	}
	if subtle.ConstantTimeCompare(hashSecret(secret), hashSecret(a.adminToken)) == 1 {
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
	if subtle.ConstantTimeCompare(hashOfToken(secret, holder.expiresAt), holder.tokenHash) != 1 {
		return Principal{}, errWrongToken()
	}
	if holder.hasExpired() {
		return Principal{}, errExpired(holder)
	}
	a.uses.note(holder.ID)
	return holder, nil
}

// lookUp returns the holder of a stored token, or the zero Principal if the id is unknown.
func (a *Authenticator) lookUp(ctx context.Context, id string) (Principal, error) {
	holder, wasAccepted, isCurrent := a.remembered(id)
	if isCurrent {
		return holder, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if !wasAccepted {
		if err := a.strangerReads.Acquire(ctx, 1); err != nil {
			return Principal{}, err
		}
		defer a.strangerReads.Release(1)
		// Another request may have read it during the wait.
		if holder, _, isCurrent := a.remembered(id); isCurrent {
			return holder, nil
		}
	}
	readAt := time.Now()
	token, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, a.store, id))
	if err != nil {
		return Principal{}, err
	}
	if token.ID == "" {
		a.cache.Invalidate(id)
		a.unknown.Set(id, readAt)
		return Principal{}, nil
	}
	holder = Principal{
		ID: token.ID, Owner: token.Owner, Role: token.Role, RateLimit: token.RateLimit, Name: token.Label,
		expiresAt: token.ExpiresAt, sharesLimitOf: token.SharesLimitOf, tokenHash: token.Hash, authenticator: a,
	}
	a.cache.Set(token.ID, cachedToken{holder, readAt})
	return holder, nil
}

// remembered returns what the caches know of an id.
func (a *Authenticator) remembered(id string) (holder Principal, wasAccepted, isCurrent bool) {
	if cached, ok := a.cache.GetIfPresent(id); ok {
		return cached.holder, true, time.Since(cached.readAt) < tokenCacheLife
	}
	readAt, ok := a.unknown.GetIfPresent(id)
	return Principal{}, false, ok && time.Since(readAt) < unknownTokenLife
}

// hashSecret needs no salt or stretching, because secrets are long and random.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// hashOfToken gives a token that expires another kind of hash. An older creator
// knows nothing of expiry, and so refuses such a token rather than accept it for ever.
func hashOfToken(secret string, expiresAt time.Time) []byte {
	if expiresAt.IsZero() {
		return hashSecret(secret)
	}
	return hashSecret("expiring " + secret)
}

func errExpired(holder Principal) error {
	return link.Refuse(link.Unauthorized, "", "the token expired at %s", holder.expiresAt.Format(time.RFC3339)).Because(link.TokenExpired)
}

// ErrNoToken is the refusal of a caller who gave no token.
func ErrNoToken() error {
	return link.Refuse(link.Unauthorized, "", "a token is required").Because(link.NoToken)
}

func errWrongToken() error {
	return link.Refuse(link.Unauthorized, "", "the token is wrong, or has been revoked")
}
