package auth

import (
	"math"
	"net/netip"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"billet/internal/link"
)

const maxLimitedNetworks = 100_000

// RateLimiter limits how fast callers create links on this creator.
type RateLimiter struct {
	tokenRate, publicRate link.Rate
	// The caches are separate, so that the public cannot evict a token's limiter.
	byToken, byNetwork *otter.Cache[string, *rate.Limiter]
}

// NewRateLimiter allows tokenRate to each token that has no limit of its own,
// and publicRate to each visitor who has no token.
func NewRateLimiter(tokenRate, publicRate link.Rate) *RateLimiter {
	return &RateLimiter{
		tokenRate: tokenRate, publicRate: publicRate,
		byToken:   otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: link.MaxTokens}),
		byNetwork: otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: maxLimitedNetworks}),
	}
}

// Close stops the caches' upkeep.
func (r *RateLimiter) Close() {
	r.byToken.StopAllGoroutines()
	r.byNetwork.StopAllGoroutines()
}

// Charge counts one new link against the caller's limit. Admins have none.
func (r *RateLimiter) Charge(caller Principal) error {
	if caller.IsAdmin() {
		return nil
	}
	limit := r.tokenRate
	if caller.RateLimit != nil {
		limit = *caller.RateLimit
	}
	return takeOne(r.byToken, caller.ID, limit, "this token")
}

// ChargeVisitor counts one request against the limit of a visitor who has no token.
func (r *RateLimiter) ChargeVisitor(visitor netip.Addr) error {
	// One IPv6 subscriber has a whole /64. All whose address is unknown share the zero Prefix.
	network, _ := visitor.Prefix(min(64, visitor.BitLen()))
	return takeOne(r.byNetwork, network.String(), r.publicRate, "your address")
}

// takeOne takes one from the allowance under name. If none is left, its refusal starts with who.
func takeOne(limiters *otter.Cache[string, *rate.Limiter], name string, limit link.Rate, who string) error {
	if limit.Count == 0 {
		return nil
	}
	limiter, _ := limiters.ComputeIfAbsent(name, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Limit(float64(limit.Count)/limit.Period().Seconds()), limit.Count), false
	})
	if limiter.Allow() {
		return nil
	}
	secondsUntilNext := (1 - limiter.Tokens()) / float64(limiter.Limit())
	refusal := link.Refuse(link.RateLimited, "", "%s may create %s, and has used that up", who, limit.InWords("link"))
	refusal.RetryAfter = time.Duration(max(1, math.Ceil(secondsUntilNext))) * time.Second
	return refusal
}
