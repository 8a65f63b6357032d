package auth

import (
	"context"
	"fmt"
	"time"

	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// TokenState says whether a stored token works.
type TokenState string

// The states. Only a paused token can become active again.
const (
	Active  TokenState = "active"
	Expired TokenState = "expired"
	Paused  TokenState = "paused"
	Ended   TokenState = "ended"
)

// Standing is a token's state and, unless that is Active, the reason, as words that can follow "the token".
type Standing struct {
	State  TokenState
	Reason string
}

// standingOf lets a person's token work only while they could still get its rights.
func (p *People) standingOf(ctx context.Context, t account.Token) (Standing, error) {
	because := func(state TokenState, format string, args ...any) (Standing, error) {
		return Standing{state, fmt.Sprintf(format, args...)}, nil
	}
	now, maker := time.Now(), t.SharesLimitOf
	switch {
	case !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt):
		return because(Expired, "expired at %s", t.ExpiresAt.Format(time.RFC3339))
	case !t.RoleLostAt.IsZero():
		return because(Ended, "ended on %s, when a sign-in showed that %s has lost the role %s for %s", t.RoleLostAt.Format(time.DateOnly), maker, t.Role, t.Owner)
	case !t.IsPersonal():
		return Standing{State: Active}, nil
	}
	lastSignIn := link.Later(t.UpgradedAt, t.CreatedAt)
	if t.Person != "" {
		person, err := p.lookUp(ctx, t.Person)
		if err != nil {
			return Standing{}, err
		}
		if !p.groups.allows(person.Groups, t) {
			return because(Paused, "is paused until %s signs in to the web UI with the role %s for %s", maker, t.Role, t.Owner)
		}
		lastSignIn = person.SignedInAt
	}
	if !p.pauseAfter.IsZero() && !now.Before(p.pauseAfter.After(lastSignIn)) {
		return because(Paused, "is paused until %s signs in to the web UI, which they have not done since %s", maker, lastSignIn.Format(time.DateOnly))
	}
	return Standing{State: Active}, nil
}

// DateUpgrade gives each person's token that names no account.Person its full time from now, once.
func DateUpgrade(ctx context.Context, s store.Records) error {
	now := link.Now()
	tokens, err := store.Tokens.All(ctx, s)
	for i := 0; i < len(tokens) && err == nil; i++ {
		if needsUpgradeTime(tokens[i]) {
			_, err = store.ZeroIfNotFound(store.Tokens.Update(ctx, s, tokens[i].ID, func(t account.Token) (account.Token, error) { return withUpgradeTime(t, now), nil }))
		}
	}
	return err
}

func needsUpgradeTime(t account.Token) bool {
	return t.IsPersonal() && t.Person == "" && t.UpgradedAt.IsZero()
}

func withUpgradeTime(t account.Token, now time.Time) account.Token {
	if needsUpgradeTime(t) {
		t.UpgradedAt = now
	}
	return t
}
