package auth

import (
	"math"
	"net/netip"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"billet/internal/account"
	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/units"
)

const (
	maxLimitedNetworks = 100_000
	// maxAdditionsADay is how many tokens, and how many webhooks, an owner's members may add.
	maxAdditionsADay = 500
)

// Rates are what each caller may do on one creator. A zero Rate is no limit.
type Rates struct {
	Creates       units.Rate // for a token that has no limit of its own
	PublicCreates units.Rate // for a visitor who has no token
	Edits, Reads  units.Rate
}

// RateLimiter limits how fast callers work on this creator.
type RateLimiter struct {
	rates Rates
	// The caches are separate, so that the public cannot evict a token's limiter.
	byToken, byNetwork *otter.Cache[string, *rate.Limiter]
}

// NewRateLimiter returns a limiter with which no caller has used anything up.
func NewRateLimiter(rates Rates) *RateLimiter {
	return &RateLimiter{
		rates:     rates,
		byToken:   otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: 3 * account.MaxTokens}),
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
	limit := r.rates.Creates
	if caller.RateLimit != nil {
		limit = *caller.RateLimit
	}
	return takeOne(r.byToken, caller.allowance(), limit, "this token may create", "link")
}

// ChargeEdit counts one edit or delete, even if it turns out to change nothing.
func (r *RateLimiter) ChargeEdit(caller Principal) error {
	return r.chargeOther(caller, r.rates.Edits, "edit")
}

// ChargeRead counts one request that only reads.
func (r *RateLimiter) ChargeRead(caller Principal) error {
	return r.chargeOther(caller, r.rates.Reads, "read")
}

// chargeOther spares admins, and tokens that were made to have no limit.
func (r *RateLimiter) chargeOther(caller Principal, limit units.Rate, what string) error {
	if caller.IsAdmin() || caller.RateLimit != nil && caller.RateLimit.Count == 0 {
		return nil
	}
	return takeOne(r.byToken, what+" "+caller.allowance(), limit, "this token may make", what)
}

// ChargeAddition counts one new token or webhook against its maker's owner. Each leaves a
// marker and entries in the site's history for ever, which a limit on those in use would not bound.
func (r *RateLimiter) ChargeAddition(caller Principal, what string) error {
	if caller.IsAdmin() {
		return nil
	}
	return takeOne(r.byToken, "add "+what+" "+caller.Owner, units.PerDay(maxAdditionsADay), "an owner may add", what)
}

// ChargeVisitor counts one request against the limit of a visitor who has no token.
func (r *RateLimiter) ChargeVisitor(visitor netip.Addr) error {
	return takeOne(r.byNetwork, clientip.Network(visitor).String(), r.rates.PublicCreates, "your address may create", "link")
}

// ChargeReport counts one report of abuse. Reports have an allowance of their own, of the same size.
func (r *RateLimiter) ChargeReport(visitor netip.Addr) error {
	return takeOne(r.byNetwork, "report "+clientip.Network(visitor).String(), r.rates.PublicCreates, "your address may send", "report")
}

// takeOne takes one from the allowance under name. If none is left, its refusal says who may do how many of what.
func takeOne(limiters *otter.Cache[string, *rate.Limiter], name string, limit units.Rate, whoMay, what string) error {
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
	refusal := link.Refuse(link.RateLimited, "", "%s %s, and has used that up", whoMay, limit.InWords(what))
	refusal.RetryAfter = time.Duration(max(1, math.Ceil(secondsUntilNext))) * time.Second
	return refusal
}
