package creator

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"math"
	"regexp"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"billet/internal/link"
	"billet/internal/store"
)

// tokenTrust is how long a token is accepted without asking the store, and so
// how long one that was revoked on another creator may still work.
const tokenTrust = 3 * time.Second

// firstAdmin is the id and the owner of --admin-token.
const firstAdmin = "admin"

var (
	tokenID    = regexp.MustCompile(`^[0-9a-zA-Z]{10}$`)
	tokenShape = regexp.MustCompile(`^billet_([0-9a-zA-Z]{10})_[0-9a-zA-Z]{32}$`)
)

// callers is what a creator remembers of the tokens in use, by id.
type callers struct {
	tokens   *otter.Cache[string, checkedToken]
	limiters *otter.Cache[string, *rate.Limiter]
	// visitors is by network, and apart, so that the public cannot evict a token's limiter.
	visitors *otter.Cache[string, *rate.Limiter]
}

type checkedToken struct {
	link.Token
	readAt time.Time
}

func newCallers() *callers {
	return &callers{
		tokens:   otter.Must(&otter.Options[string, checkedToken]{MaximumSize: link.MaxTokens}),
		limiters: otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: link.MaxTokens}),
		visitors: otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: 100_000}),
	}
}

func (c *callers) close() {
	c.tokens.StopAllGoroutines()
	c.limiters.StopAllGoroutines()
	c.visitors.StopAllGoroutines()
}

// hashToken needs no salt or stretching, because tokens are long and random.
func hashToken(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Authenticate says who holds a token.
func (s *Service) Authenticate(ctx context.Context, secret string) (link.Token, error) {
	if secret == "" {
		return link.Token{}, errNoToken()
	}
	hash := hashToken(secret)
	if subtle.ConstantTimeCompare(hash, hashToken(s.cfg.AdminToken)) == 1 {
		return firstAdminToken(), nil
	}
	if m := tokenShape.FindStringSubmatch(secret); m != nil {
		token, err := s.token(ctx, m[1])
		if err != nil || subtle.ConstantTimeCompare(hash, token.Hash) == 1 {
			return token, err
		}
	}
	return link.Token{}, errWrongToken()
}

func firstAdminToken() link.Token {
	return link.Token{ID: firstAdmin, Owner: firstAdmin, Role: link.Admin}
}

func errNoToken() error {
	return link.Refuse(link.Unauthorized, "", "a token is required, as Authorization: Bearer TOKEN")
}

func errWrongToken() error {
	return link.Refuse(link.Unauthorized, "", "the token is wrong, or has been revoked")
}

// stillValid refuses a caller whose token has been revoked since the request began.
func (s *Service) stillValid(ctx context.Context, caller link.Token) error {
	if caller.Hash == nil {
		return nil // it is not a stored one
	}
	token, err := s.token(ctx, caller.ID)
	if err == nil && token.ID == "" {
		return errWrongToken()
	}
	return err
}

// token returns the zero Token for an id that is unknown.
func (s *Service) token(ctx context.Context, id string) (link.Token, error) {
	if held, ok := s.callers.tokens.GetIfPresent(id); ok && time.Since(held.readAt) < tokenTrust {
		return held.Token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	readAt := time.Now()
	token, err := absent(store.Tokens.Get(ctx, s.store, id))
	if token.ID != "" {
		s.callers.tokens.Set(token.ID, checkedToken{token, readAt})
	}
	return token, err
}

// charge counts a new link against its caller's rate limit, once. Finding a link
// that exists is free, so a batch that was cut short can be sent again whole.
func (s *Service) charge(d *draft) error {
	limit := s.cfg.RateLimit
	if d.caller.RateLimit != nil {
		limit = *d.caller.RateLimit
	}
	if d.charged || d.caller.Role == link.Admin {
		return nil
	}
	err := spend(s.callers.limiters, d.caller.ID, limit, "this token")
	d.charged = err == nil
	return err
}

// spend takes one from the allowance with a name, and says whose it is if there is none left.
func spend(limiters *otter.Cache[string, *rate.Limiter], name string, limit link.Rate, who string) error {
	if limit.Count == 0 {
		return nil
	}
	limiter, _ := limiters.ComputeIfAbsent(name, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Limit(float64(limit.Count)/limit.Period().Seconds()), limit.Count), false
	})
	if limiter.Allow() {
		return nil
	}
	refusal := link.Refuse(link.RateLimited, "", "%s may create %s links, and has used that up", who, limit)
	refusal.RetryAfter = time.Duration(max(1, math.Ceil((1-limiter.Tokens())/float64(limiter.Limit())))) * time.Second
	return refusal
}
