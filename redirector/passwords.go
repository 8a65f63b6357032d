package redirector

import (
	"context"
	"net/netip"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/password"
)

// Only wrong guesses count towards these limits. A link's allowance comes back
// faster than one address can use it, so no single guesser can lock its visitors out.
const (
	guessesByAddress, addressGuessEvery = 10, 30 * time.Second
	guessesByLink, linkGuessEvery       = 50, 6 * time.Second

	maxAllowances = 20_000
)

// verdict is what came of a guess. The values are a metric's labels.
type verdict string

const (
	rightGuess     verdict = "right"
	wrongGuess     verdict = "wrong"
	tooManyGuesses verdict = "limited"
	tooBusy        verdict = "busy"
)

// passwordChecker checks visitors' guesses, and limits them.
type passwordChecker struct {
	hasher    *password.Hasher
	byAddress allowances[netip.Prefix]
	byLink    allowances[link.ID]
}

func newPasswordChecker() *passwordChecker {
	return &passwordChecker{
		hasher:    password.NewHasher(),
		byAddress: newAllowances[netip.Prefix](guessesByAddress, addressGuessEvery),
		byLink:    newAllowances[link.ID](guessesByLink, linkGuessEvery),
	}
}

func (c *passwordChecker) close() {
	c.byAddress.limiters.StopAllGoroutines()
	c.byLink.limiters.StopAllGoroutines()
}

func (c *passwordChecker) check(guarded *entry, visitor netip.Addr, guess string) verdict {
	network := clientip.Network(visitor)
	mayGuess := func() bool { return c.byAddress.hasSome(network) && c.byLink.hasSome(guarded.id) }
	if !mayGuess() {
		return tooManyGuesses
	}
	var result verdict
	err := c.hasher.InTurn(context.Background(), func() {
		switch {
		case !mayGuess(): // others were wrong while this one waited
			result = tooManyGuesses
		case password.Matches(guarded.link.PasswordHash(), guess):
			result = rightGuess
		default:
			result = wrongGuess
			c.byAddress.use(network)
			c.byLink.use(guarded.id)
		}
	})
	if err != nil {
		return tooBusy
	}
	return result
}

// allowances has a token bucket for each key that has used some of its own.
type allowances[Key comparable] struct {
	burst    int
	every    time.Duration
	limiters *otter.Cache[Key, *rate.Limiter]
}

func newAllowances[Key comparable](burst int, every time.Duration) allowances[Key] {
	// A bucket is dropped once it must be full again.
	return allowances[Key]{burst, every, otter.Must(&otter.Options[Key, *rate.Limiter]{
		MaximumSize: maxAllowances, ExpiryCalculator: otter.ExpiryAccessing[Key, *rate.Limiter](time.Duration(burst) * every),
	})}
}

func (a allowances[Key]) hasSome(key Key) bool {
	limiter, used := a.limiters.GetIfPresent(key)
	return !used || limiter.Tokens() >= 1
}

func (a allowances[Key]) use(key Key) {
	limiter, _ := a.limiters.SetIfAbsent(key, rate.NewLimiter(rate.Every(a.every), a.burst))
	limiter.Reserve() // which may leave a debt
}
