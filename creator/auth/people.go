package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"billet/creator/admission"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// Identity is what the identity provider says of someone who signs in.
type Identity struct {
	ID      string // is theirs alone, for ever
	Address string // names them in histories. It has an @, so that it cannot pass for a token's id
	// TokensMadeAs is the name that their tokens have for them, if those were stored without an ID.
	TokensMadeAs string
	Groups       []string
}

// People keeps the groups that each person had at their last sign-in. Their sessions and
// tokens get their rights from those at each request, so a change of the GroupMap holds at once.
type People struct {
	store  store.Records
	groups GroupMap
	// pauseAfter is how long after a person's last sign-in their tokens work. Zero is for ever.
	pauseAfter units.Span
	cache      *otter.Cache[string, cachedPerson] // by id
}

type cachedPerson struct {
	account.Person
	readAt time.Time
}

// NewPeople returns the people in s.
func NewPeople(s store.Records, groups GroupMap, pauseAfter units.Span) *People {
	const maxRemembered = 10_000
	return &People{s, groups, pauseAfter, otter.Must(&otter.Options[string, cachedPerson]{MaximumSize: maxRemembered})}
}

// Close stops the cache's upkeep.
func (p *People) Close() { p.cache.StopAllGoroutines() }

// lookUp returns the zero Person for an id that is unknown.
func (p *People) lookUp(ctx context.Context, id string) (account.Person, error) {
	if cached, ok := p.cache.GetIfPresent(id); ok && time.Since(cached.readAt) < tokenCacheLife {
		return cached.Person, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	readAt := time.Now()
	person, err := store.ZeroIfNotFound(store.People.Get(ctx, p.store, id))
	// Their first request may reach this creator a moment after they have signed in on another.
	if err == nil && len(person.Groups) > 0 {
		p.cache.Set(id, cachedPerson{person, readAt})
	}
	return person, err
}

func (p *People) holderOf(ctx context.Context, c session) (Principal, error) {
	person, err := p.lookUp(ctx, c.person)
	if err != nil {
		return Principal{}, err
	}
	grants := p.groups.grantsOf(person.Groups)
	if len(grants) == 0 || person.SessionSeries != c.series {
		return Principal{}, errSessionEnded()
	}
	chosen := grants[max(0, slices.IndexFunc(grants, func(g Grant) bool { return g.Owner == c.owner }))]
	return Principal{ID: person.Address, Owner: chosen.Owner, Role: chosen.Role, Grants: grants}, nil
}

// noteSignIn stores what the provider said, even if that gives no role, and brings the person's tokens in line with it.
func (p *People) noteSignIn(ctx context.Context, who Identity) (person account.Person, changedTokens []string, err error) {
	person = account.Person{ID: who.ID, Address: who.Address, Groups: p.groups.known(who.Groups), SignedInAt: link.Now(), SessionSeries: rand.Text()}
	if person, err = p.save(ctx, person); err != nil {
		return person, nil, err
	}
	tokens, err := store.Tokens.All(ctx, p.store)
	for i := 0; i < len(tokens) && err == nil; i++ {
		token := tokens[i]
		isNewlyTheirs := token.Person == "" && token.IsPersonal() && token.SharesLimitOf == who.TokensMadeAs
		losesRole := (isNewlyTheirs || token.Person == person.ID) && token.RoleLostAt.IsZero() && !p.groups.allows(person.Groups, token)
		if !isNewlyTheirs && !losesRole {
			continue
		}
		changedTokens = append(changedTokens, token.ID)
		_, err = store.ZeroIfNotFound(store.Tokens.Update(ctx, p.store, token.ID, func(stored account.Token) (account.Token, error) {
			stored.Person, stored.UpgradedAt = person.ID, time.Time{}
			if losesRole && stored.RoleLostAt.IsZero() {
				stored.RoleLostAt = person.SignedInAt
			}
			return stored, nil
		}))
	}
	return person, changedTokens, err
}

// save keeps no record of a stranger, since anyone may have an account at the provider.
func (p *People) save(ctx context.Context, person account.Person) (stored account.Person, err error) {
	defer p.cache.Invalidate(person.ID)
	keepLatest := func(stored account.Person) (account.Person, error) {
		if !stored.SignedInAt.After(person.SignedInAt) {
			stored.Address, stored.Groups, stored.SignedInAt = person.Address, person.Groups, person.SignedInAt
		}
		return stored, nil
	}
	if len(person.Groups) > 0 {
		stored, err = store.People.AddOrUpdate(ctx, p.store, person, keepLatest)
	} else {
		stored, err = store.People.Update(ctx, p.store, person.ID, keepLatest)
	}
	if errors.Is(err, store.ErrNotFound) {
		return person, nil
	}
	return stored, err
}

// withAddress returns the ids of the people who had an address at their last sign-in.
func (p *People) withAddress(ctx context.Context, address string) (ids []string, err error) {
	if !account.IsPersonsName(address) {
		return nil, nil
	}
	all, err := store.People.All(ctx, p.store)
	for _, person := range all {
		if strings.EqualFold(person.Address, address) {
			ids = append(ids, person.ID)
		}
	}
	return ids, err
}

// forget ends all of a person's sessions.
func (p *People) forget(ctx context.Context, id string) error {
	defer p.cache.Invalidate(id)
	return p.store.DeleteRecord(ctx, string(store.People), id)
}
