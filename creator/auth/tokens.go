package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/internal/link"
	"billet/internal/store"
)

// Tokens lets admins make, list and revoke tokens, and members those of their own owner.
type Tokens struct {
	Store         store.Records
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
	Role      link.Role
	RateLimit string // empty for the creator's default
	// IdempotencyKey, unless it is empty, makes a repeat give the same token. The token's
	// secret is made from it, so it must be random, never logged, and new for each request.
	IdempotencyKey string
}

// Create returns a new token and its secret, which cannot be read again later.
func (t *Tokens) Create(ctx context.Context, caller Principal, req TokenRequest) (token link.Token, secret string, err error) {
	if err := caller.RequireWriter(); err != nil {
		return token, "", err
	}
	const idLength, secretLength = 10, 32
	random := link.RandomBase62(idLength + secretLength)
	if req.IdempotencyKey != "" {
		random = t.Sessions.Derive(caller, req.IdempotencyKey)[:idLength+secretLength]
	}
	token = link.Token{
		ID: random[:idLength], Owner: req.Owner, Role: req.Role, Label: req.Name, ExpiresAt: req.ExpiresAt,
		CreatedBy: caller.ID, CreatedAt: link.Now(),
	}
	if req.RateLimit != "" {
		token.RateLimit = new(link.Rate)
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

func (t *Tokens) add(ctx context.Context, caller Principal, token link.Token) error {
	all, err := store.Tokens.All(ctx, t.Store)
	if err != nil {
		return err
	}
	if len(all) >= link.MaxTokens {
		return link.Refuse(link.OverLimit, "", "the limit of %d tokens is reached", link.MaxTokens)
	}
	if err := OwnersOf(all).CheckSpelling("owner", token.Owner); err != nil {
		return err
	}
	if own := slices.DeleteFunc(all, func(t link.Token) bool { return t.Owner != caller.Owner }); len(own) >= maxTokensOfOwner && !caller.IsAdmin() {
		return link.Refuse(link.OverLimit, "", "%s has %d tokens, which is the most that a member may bring it to; revoke one first", caller.Owner, len(own))
	}
	stored, err := store.Tokens.Add(ctx, t.Store, token)
	t.Authenticator.unknown.Invalidate(token.ID)
	if err == nil && stored.CreatedAt.Equal(token.CreatedAt) {
		t.Audit.Token(ctx, caller.Actor(), audit.TokenCreated, token)
	}
	return err
}

// addUnlessRevoked keeps a late repeat of a request from bringing back the token that it made.
func (t *Tokens) addUnlessRevoked(ctx context.Context, caller Principal, token link.Token) error {
	revoked, err := store.Tokens.WasRemoved(ctx, t.Store, token)
	if err != nil {
		return err
	}
	if revoked {
		return link.Refuse(link.NotFound, "", "the token that this request made has since been revoked")
	}
	return t.add(ctx, caller, token)
}

// UsedToken is a token, and when it was last used: up to five minutes too early, or zero for never.
type UsedToken struct {
	link.Token
	LastUsedAt time.Time
}

// List returns an owner's stored tokens that the caller may revoke, oldest first. With no owner named it returns
// all, and as in the first release is for admins alone. The first admin's token is not stored.
func (t *Tokens) List(ctx context.Context, caller Principal, owner string) (list []UsedToken, err error) {
	if owner = strings.TrimSpace(owner); !caller.IsAdmin() && owner != caller.Owner {
		return nil, link.Refuse(link.Forbidden, "", "only an admin may do this; a member may list the tokens of their own owner by naming it, %s", caller.Owner)
	}
	if err := caller.RequireWriter(); err != nil {
		return nil, err
	}
	tokens, tokensErr := store.Tokens.All(ctx, t.Store)
	uses, usesErr := t.Authenticator.uses.all(ctx)
	for _, token := range tokens {
		if caller.mayManage(token) && (owner == "" || token.Owner == owner) {
			list = append(list, UsedToken{token, uses[token.ID]})
		}
	}
	slices.SortFunc(list, func(a, b UsedToken) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return list, cmp.Or(tokensErr, usesErr)
}

// Revoke ends a token. Its links stay with its owner.
func (t *Tokens) Revoke(ctx context.Context, caller Principal, id string) error {
	if err := caller.RequireWriter(); err != nil {
		return err
	}
	if id == firstAdminID && caller.IsAdmin() {
		return link.Refuse(link.Invalid, "id", "the first admin's token is not stored").Because(link.FirstAdminToken)
	}
	return t.Queue.Write(ctx, caller, func(ctx context.Context) error {
		if !caller.IsAdmin() {
			if token, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, t.Store, id)); err != nil || !caller.mayManage(token) {
				return cmp.Or(err, error(link.Refuse(link.Forbidden, "", "only an admin may revoke a token that is not one of yours; %s has none with this id", caller.Owner)))
			}
		}
		token, err := store.ZeroIfNotFound(store.Tokens.Remove(ctx, t.Store, id))
		if err != nil {
			return err
		}
		if token.ID == "" {
			return link.Refuse(link.NotFound, "", "there is no such token")
		}
		t.Authenticator.cache.Invalidate(id)
		t.Audit.Token(ctx, caller.Actor(), audit.TokenRevoked, token)
		_ = t.Authenticator.uses.forget(ctx, id) // a record that is left over is never shown
		return nil
	})
}
