package auth

import (
	"context"
	"slices"
	"strings"

	"billet/internal/account"
)

// This file says which tokens come from whom.

// maker is a token or a person, as an admin named them.
type maker struct {
	name   string
	people []string // the ids of those who have that address
}

func (t *Tokens) findMaker(ctx context.Context, name string) (maker, error) {
	people, err := t.Authenticator.people.withAddress(ctx, name)
	return maker{name, people}, err
}

// made reports whether m made the token themselves.
func (m maker) made(t account.Token) bool {
	// The second case is a person whose address has changed since.
	return m.isCalled(t.CreatedBy) || account.IsPersonsName(t.CreatedBy) && slices.Contains(m.people, t.Person)
}

// began reports whether m made the token, or the first token in its line.
func (m maker) began(t account.Token) bool {
	return m.made(t) || m.isCalled(t.SharesLimitOf) || slices.Contains(m.people, t.Person)
}

func (m maker) isCalled(stored string) bool {
	if !account.IsPersonsName(m.name) {
		return stored == m.name
	}
	// Some stored addresses have an @ and the provider's host after them.
	return strings.HasPrefix(strings.ToLower(stored)+"@", strings.ToLower(m.name)+"@")
}

// family has, by a token's id, the tokens that end with it.
type family map[string][]account.Token

func familyOf(tokens []account.Token) family {
	isStored := map[string]bool{}
	for _, t := range tokens {
		isStored[t.ID] = true
	}
	f := family{}
	for _, t := range tokens {
		if t.StandsAlone() {
			continue
		}
		f[t.CreatedBy] = append(f[t.CreatedBy], t)
		// A token whose maker is gone still belongs to the first in its line.
		if !isStored[t.CreatedBy] && t.SharesLimitOf != t.CreatedBy {
			f[t.SharesLimitOf] = append(f[t.SharesLimitOf], t)
		}
	}
	return f
}

// dependentsOf returns the tokens that those with these ids made, and theirs.
func (f family) dependentsOf(ids ...string) (dependents []account.Token) {
	seen := map[string]bool{}
	for _, id := range ids {
		seen[id] = true
	}
	for next := slices.Clone(ids); len(next) > 0; next = next[1:] {
		for _, t := range f[next[0]] {
			if !seen[t.ID] {
				seen[t.ID], dependents, next = true, append(dependents, t), append(next, t.ID)
			}
		}
	}
	return dependents
}
