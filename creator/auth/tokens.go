package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// Tokens lets admins make, list and revoke tokens, and members those of their own owner.
type Tokens struct {
	Store         store.Records
	Owners        OwnerDirectory
	Authenticator *Authenticator
	Sessions      *Sessions
	RateLimiter   *RateLimiter
	Queue         *admission.Queue
	Audit         *audit.Log
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Name      string
	ExpiresAt time.Time // zero for never
	Owner     string    // a member may leave it empty
	Role      account.Role
	RateLimit string // empty for the creator's default
	// IdempotencyKey, unless it is empty, makes a repeat give the same token. The token's
	// secret is made from it, so it must be random, never logged, and new for each request.
	IdempotencyKey string
}

// Create returns a new token and its secret, which cannot be read again later.
func (t *Tokens) Create(ctx context.Context, caller Principal, req TokenRequest) (token account.Token, secret string, err error) {
	if err := caller.RequireWriter(); err != nil {
		return token, "", err
	}
	const idLength, secretLength = 10, 32
	random := link.RandomBase62(idLength + secretLength)
	if req.IdempotencyKey != "" {
		random = t.Sessions.Derive(caller, req.IdempotencyKey)[:idLength+secretLength]
	}
	token = account.Token{
		ID: random[:idLength], Owner: req.Owner, Role: req.Role, Label: req.Name, ExpiresAt: req.ExpiresAt,
		CreatedBy: caller.ID, CreatedAt: link.Now(),
	}
	if req.RateLimit != "" {
		token.RateLimit = new(units.Rate)
		if err := token.RateLimit.UnmarshalText([]byte(req.RateLimit)); err != nil {
			return token, "", link.Refuse(link.Invalid, "rate_limit", "%v", err)
		}
	}
	if token, err = withinRightsOf(caller, token); err != nil {
		return token, "", err
	}
	if token, err = checkToken(token); err != nil {
		return token, "", err
	}
	if !token.ExpiresAt.IsZero() && !token.ExpiresAt.After(token.CreatedAt) {
		return token, "", link.Refuse(link.Invalid, "expires_at", "lies in the past")
	}
	if err := t.RateLimiter.Charge(caller); err != nil {
		return token, "", err
	}
	secret = "billet_" + token.ID + "_" + random[idLength:]
	token.Hash = hashOfToken(secret, token.ExpiresAt)
	err = t.Queue.Write(ctx, caller, func(ctx context.Context) error {
		if req.IdempotencyKey != "" {
			return t.addUnlessRevoked(ctx, caller, token)
		}
		return t.add(ctx, caller, token)
	})
	return token, secret, err
}

func (t *Tokens) add(ctx context.Context, caller Principal, token account.Token) error {
	all, err := store.Tokens.All(ctx, t.Store)
	if err != nil {
		return err
	}
	if len(all) >= account.MaxTokens {
		return link.Refuse(link.OverLimit, "", "the limit of %d tokens is reached", account.MaxTokens)
	}
	if err := t.Owners.inUseWith(all).CheckSpelling("owner", token.Owner); err != nil {
		return err
	}
	if own := slices.DeleteFunc(all, func(t account.Token) bool { return t.Owner != caller.Owner }); len(own) >= maxTokensOfOwner && !caller.IsAdmin() {
		return link.Refuse(link.OverLimit, "", "%s has %d tokens, which is the most that a member may bring it to; revoke one first", caller.Owner, len(own))
	}
	if err := t.RateLimiter.ChargeAddition(caller, "token"); err != nil {
		return err
	}
	stored, err := store.Tokens.Add(ctx, t.Store, token)
	t.Authenticator.unknown.Invalidate(token.ID)
	if err != nil {
		return err
	}
	if stored.CreatedAt.Equal(token.CreatedAt) {
		t.Audit.Token(ctx, caller.Actor(), audit.TokenCreated, token)
	}
	return t.takeBackIfMakerIsGone(ctx, caller, token)
}

// addUnlessRevoked keeps a late repeat of a request from bringing back the token that it made.
func (t *Tokens) addUnlessRevoked(ctx context.Context, caller Principal, token account.Token) error {
	revoked, err := store.Tokens.WasRemoved(ctx, t.Store, token)
	if err != nil {
		return err
	}
	if revoked {
		return link.Refuse(link.NotFound, "", "the token that this request made has since been revoked")
	}
	return t.add(ctx, caller, token)
}

// ListedToken is a token, and how it is doing.
type ListedToken struct {
	account.Token
	Standing
	// LastUsedAt is up to five minutes too early, or zero for never.
	LastUsedAt time.Time
	// Dependents is how many other tokens would be revoked with it.
	Dependents int
}

// TokenFilter says which tokens to list. Either field may be empty.
type TokenFilter struct {
	Owner  string
	MadeBy string // a token's id, or a person's address
}

// List returns the stored tokens that the caller may revoke, oldest first. The first admin's token is
// not stored. Only an admin may give an empty filter.
func (t *Tokens) List(ctx context.Context, caller Principal, f TokenFilter) (list []ListedToken, err error) {
	f.Owner, f.MadeBy = strings.TrimSpace(f.Owner), strings.TrimSpace(f.MadeBy)
	if !caller.IsAdmin() && f.Owner != caller.Owner && (f.Owner != "" || f.MadeBy == "") {
		return nil, link.Refuse(link.Forbidden, "", "only an admin may do this; a member may list the tokens of their own owner by naming it, %s", caller.Owner)
	}
	if err := caller.RequireWriter(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	tokens, tokensErr := store.Tokens.All(ctx, t.Store)
	uses, usesErr := t.Authenticator.uses.all(ctx)
	who, makerErr := t.findMaker(ctx, f.MadeBy)
	if err := cmp.Or(tokensErr, usesErr, makerErr); err != nil {
		return nil, err
	}
	family := familyOf(tokens)
	for _, token := range tokens {
		if !caller.mayManage(token) || f.Owner != "" && token.Owner != f.Owner || f.MadeBy != "" && !who.made(token) {
			continue
		}
		standing, err := t.Authenticator.people.standingOf(ctx, token)
		if err != nil {
			return nil, err
		}
		list = append(list, ListedToken{token, standing, uses[token.ID], len(family.dependentsOf(token.ID))})
	}
	slices.SortFunc(list, func(a, b ListedToken) int { return oldestFirst(a.Token, b.Token) })
	return list, nil
}

func oldestFirst(a, b account.Token) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}
