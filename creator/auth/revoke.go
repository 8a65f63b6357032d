package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"billet/creator/audit"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// A leaked token may be making others while it is revoked. None escapes, because each side writes before it reads:
// a revocation looks for tokens again after it has removed their maker, and a new token's maker is read again after it is stored.

// Revocation asks to end some tokens. It has either an ID or a MadeBy.
type Revocation struct {
	ID string
	// MadeBy is a token's id or a person's address. An admin who names a person also ends their sessions.
	MadeBy string
	DryRun bool
}

// Revoked is what a Revocation has ended, or in a dry run would.
type Revoked struct {
	Tokens    []account.Token // oldest first
	SignedOut bool            // a person's sessions
}

// Revoke ends tokens, with the tokens that depend on them. Their links stay with their owners.
// After an error, the same call finishes the work.
func (t *Tokens) Revoke(ctx context.Context, caller Principal, r Revocation) (revoked Revoked, err error) {
	if err := caller.RequireWriter(); err != nil {
		return revoked, err
	}
	r.MadeBy = strings.TrimSpace(r.MadeBy)
	switch {
	case (r.ID == "") == (r.MadeBy == ""):
		return revoked, link.Refuse(link.Invalid, "", "name either a token, or the maker whose tokens to revoke")
	case r.ID == firstAdminID && caller.IsAdmin():
		return revoked, link.Refuse(link.Invalid, "id", "the first admin's token is not stored").Because(link.FirstAdminToken)
	}
	err = t.Queue.Write(ctx, caller, func(ctx context.Context) (err error) {
		if r.ID != "" {
			revoked, err = t.revokeOne(ctx, caller, r)
		} else {
			revoked, err = t.revokeMadeBy(ctx, caller, r)
		}
		return err
	})
	slices.SortFunc(revoked.Tokens, oldestFirst)
	return revoked, err
}

func (t *Tokens) revokeOne(ctx context.Context, caller Principal, r Revocation) (revoked Revoked, err error) {
	revoked.Tokens, err = t.revokeAll(ctx, caller, r, func(token account.Token) bool {
		return token.ID == r.ID || token.CreatedBy == r.ID && !token.StandsAlone() && !account.IsPersonsName(r.ID)
	})
	switch {
	case err != nil || len(revoked.Tokens) > 0:
		return revoked, err
	case caller.IsAdmin():
		return revoked, link.Refuse(link.NotFound, "", "there is no such token")
	}
	return revoked, link.Refuse(link.Forbidden, "", "only an admin may revoke a token that is not one of yours; %s has none with this id", caller.Owner)
}

func (t *Tokens) revokeMadeBy(ctx context.Context, caller Principal, r Revocation) (revoked Revoked, err error) {
	who, err := t.findMaker(ctx, r.MadeBy)
	if err != nil {
		return revoked, err
	}
	revoked.SignedOut = caller.IsAdmin() && len(who.people) > 0
	// A person's record goes after their tokens, since a retry needs it to find those made under an earlier address.
	if revoked.Tokens, err = t.revokeAll(ctx, caller, r, who.began); err != nil {
		return revoked, err
	}
	if !revoked.SignedOut && len(revoked.Tokens) == 0 {
		return revoked, link.Refuse(link.NotFound, "made_by", "%.100q has no token or session that you could end", r.MadeBy)
	}
	if !revoked.SignedOut || r.DryRun {
		return revoked, nil
	}
	for _, id := range who.people {
		if err := t.Authenticator.people.forget(ctx, id); err != nil {
			return revoked, err
		}
	}
	t.Audit.SignOut(ctx, caller.Actor(), r.MadeBy)
	madeMeanwhile, err := t.revokeAll(ctx, caller, r, who.began)
	revoked.Tokens = append(revoked.Tokens, madeMeanwhile...)
	return revoked, err
}

// revokeAll removes the chosen tokens that the caller may, and their dependents, until it finds no more.
func (t *Tokens) revokeAll(ctx context.Context, caller Principal, r Revocation, isChosen func(account.Token) bool) (revoked []account.Token, err error) {
	for {
		all, err := store.Tokens.All(ctx, t.Store)
		if err != nil {
			return revoked, err
		}
		all = slices.DeleteFunc(all, func(token account.Token) bool { return !caller.mayManage(token) })
		family := familyOf(all)
		found := slices.DeleteFunc(all, func(token account.Token) bool { return !isChosen(token) })
		found = append(found, family.dependentsOf(idsOf(slices.Concat(found, revoked))...)...)
		if revoked = append(revoked, found...); len(found) == 0 || r.DryRun {
			return revoked, nil
		}
		if err := t.removeMakersLast(ctx, caller, found); err != nil {
			return revoked, err
		}
	}
}

func idsOf(tokens []account.Token) []string {
	ids := make([]string, len(tokens))
	for i, token := range tokens {
		ids[i] = token.ID
	}
	return ids
}

// removeMakersLast leaves, wherever it stops, the makers through which a retry finds the rest.
func (t *Tokens) removeMakersLast(ctx context.Context, caller Principal, tokens []account.Token) error {
	for len(tokens) > 0 {
		isMaker := map[string]bool{}
		for _, token := range tokens {
			isMaker[token.CreatedBy] = true
		}
		makers := slices.DeleteFunc(slices.Clone(tokens), func(token account.Token) bool { return !isMaker[token.ID] })
		if len(makers) == len(tokens) {
			makers, isMaker = nil, nil // only an edited export can have tokens that made each other
		}
		var removals errgroup.Group
		removals.SetLimit(store.ParallelReads)
		for _, token := range tokens {
			if !isMaker[token.ID] {
				removals.Go(func() error { return t.remove(ctx, caller, token) })
			}
		}
		if err := removals.Wait(); err != nil {
			return err
		}
		tokens = makers
	}
	return nil
}

func (t *Tokens) remove(ctx context.Context, caller Principal, token account.Token) error {
	removed, err := store.ZeroIfNotFound(store.Tokens.Remove(ctx, t.Store, token.ID))
	t.Authenticator.cache.Invalidate(token.ID)
	if err != nil || removed.ID == "" {
		return err
	}
	t.Audit.Token(ctx, caller.Actor(), audit.TokenRevoked, token)
	_ = t.Authenticator.uses.forget(ctx, token.ID) // a record that is left over is never shown
	return nil
}

// takeBackIfMakerIsGone reads past the caches, which can be 3 seconds behind a revocation.
func (t *Tokens) takeBackIfMakerIsGone(ctx context.Context, maker Principal, token account.Token) error {
	var isGone bool
	if maker.IsPerson() {
		person, err := store.ZeroIfNotFound(store.People.Get(ctx, t.Store, maker.session.person))
		if err != nil {
			return err
		}
		isGone = person.SessionSeries != maker.session.series
	} else if maker.token.ID != "" {
		stored, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, t.Store, maker.ID))
		if err != nil {
			return err
		}
		isGone = stored.ID == ""
	}
	if !isGone {
		return nil
	}
	return cmp.Or(t.remove(ctx, maker, token), errWrongToken())
}
