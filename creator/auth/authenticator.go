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
	"billet/internal/account"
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
	return Principal{ID: firstAdminID, Owner: firstAdminID, Role: account.Admin}
}

// Authenticator finds out who holds a token.
type Authenticator struct {
	store      store.RecordReader
	adminToken string
	people     *People
	cache      *otter.Cache[string, cachedToken] // by id
	// unknown is apart from cache, so that strangers cannot evict tokens.
	unknown       *otter.Cache[string, time.Time]
	strangerReads *semaphore.Weighted
	uses          *useRecorder
}

type cachedToken struct {
	account.Token
	readAt time.Time
}

// NewAuthenticator accepts the tokens in s, and adminToken.
func NewAuthenticator(s store.Records, adminToken string, people *People, log *slog.Logger) *Authenticator {
	return &Authenticator{
		store: s, adminToken: adminToken, people: people, strangerReads: semaphore.NewWeighted(maxStrangerReads), uses: startUseRecorder(s, log),
		cache:   otter.Must(&otter.Options[string, cachedToken]{MaximumSize: account.MaxTokens}),
		unknown: otter.Must(&otter.Options[string, time.Time]{MaximumSize: account.MaxTokens}),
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
	token, err := a.lookUp(ctx, match[1])
	if err != nil {
		return Principal{}, err
	}
	if subtle.ConstantTimeCompare(hashOfToken(secret, token.ExpiresAt), token.Hash) != 1 {
		return Principal{}, errWrongToken()
	}
	return a.admit(ctx, token)
}

// holderOf is for a caller who is known to hold the token with this id.
func (a *Authenticator) holderOf(ctx context.Context, id string) (Principal, error) {
	if id == firstAdminID {
		return FirstAdmin(), nil
	}
	token, err := a.lookUp(ctx, id)
	if err != nil {
		return Principal{}, err
	}
	if token.ID == "" {
		return Principal{}, errWrongToken()
	}
	return a.admit(ctx, token)
}

// admit returns a token's holder, or says why the token does not work now.
func (a *Authenticator) admit(ctx context.Context, token account.Token) (Principal, error) {
	standing, err := a.people.standingOf(ctx, token)
	if err != nil {
		return Principal{}, err
	}
	if standing.State != Active {
		return Principal{}, link.Refuse(link.Unauthorized, "", "the token %s", standing.Reason).Because(link.TokenNotInForce)
	}
	a.uses.note(token.ID)
	return Principal{
		ID: token.ID, Owner: token.Owner, Role: token.Role, RateLimit: token.RateLimit, Name: token.Label,
		token: token, authenticator: a,
	}, nil
}

// lookUp returns a stored token, or the zero Token if the id is unknown.
func (a *Authenticator) lookUp(ctx context.Context, id string) (account.Token, error) {
	token, wasFound, isCurrent := a.remembered(id)
	if isCurrent {
		return token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if !wasFound {
		if err := a.strangerReads.Acquire(ctx, 1); err != nil {
			return account.Token{}, err
		}
		defer a.strangerReads.Release(1)
		// Another request may have read it during the wait.
		if token, _, isCurrent := a.remembered(id); isCurrent {
			return token, nil
		}
	}
	readAt := time.Now()
	token, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, a.store, id))
	switch {
	case err != nil:
	case token.ID == "":
		a.cache.Invalidate(id)
		a.unknown.Set(id, readAt)
	default:
		a.cache.Set(id, cachedToken{token, readAt})
	}
	return token, err
}

// remembered returns what the caches know of an id.
func (a *Authenticator) remembered(id string) (token account.Token, wasFound, isCurrent bool) {
	if cached, ok := a.cache.GetIfPresent(id); ok {
		return cached.Token, true, time.Since(cached.readAt) < tokenCacheLife
	}
	readAt, ok := a.unknown.GetIfPresent(id)
	return account.Token{}, false, ok && time.Since(readAt) < unknownTokenLife
}

// hashSecret needs no salt or stretching, because secrets are long and random.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// hashOfToken is stored, and so cannot lose its special case for a token that expires.
func hashOfToken(secret string, expiresAt time.Time) []byte {
	if expiresAt.IsZero() {
		return hashSecret(secret)
	}
	return hashSecret("expiring " + secret)
}

// ErrNoToken is the refusal of a caller who gave no token.
func ErrNoToken() error {
	return link.Refuse(link.Unauthorized, "", "a token is required").Because(link.NoToken)
}

func errWrongToken() error {
	return link.Refuse(link.Unauthorized, "", "the token is wrong, or has been revoked")
}
