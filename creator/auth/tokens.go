package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"regexp"
	"slices"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/internal/link"
	"billet/internal/store"
)

var tokenIDShape = regexp.MustCompile(`^[0-9a-zA-Z]{10}$`)

// Tokens lets admins make, list and revoke tokens.
type Tokens struct {
	Store         store.Records
	Authenticator *Authenticator
	Sessions      *Sessions
	Queue         *admission.Queue
	Audit         *audit.Log
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Owner     string
	Role      link.Role
	RateLimit string // empty for the creator's default
	// IdempotencyKey, unless it is empty, makes a repeat give the same token. The token's
	// secret is made from it, so it must be random, never logged, and new for each request.
	IdempotencyKey string
}

// Create returns a new token and its secret, which cannot be read again later.
func (t *Tokens) Create(ctx context.Context, caller Principal, req TokenRequest) (token link.Token, secret string, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return token, "", err
	}
	const idLength, secretLength = 10, 32
	random := link.RandomBase62(idLength + secretLength)
	if req.IdempotencyKey != "" {
		random = t.Sessions.Derive(caller, req.IdempotencyKey)[:idLength+secretLength]
	}
	token = link.Token{ID: random[:idLength], Owner: req.Owner, Role: req.Role, CreatedBy: caller.ID, CreatedAt: link.Now()}
	if req.RateLimit != "" {
		token.RateLimit = new(link.Rate)
		if err := token.RateLimit.UnmarshalText([]byte(req.RateLimit)); err != nil {
			return token, "", link.Refuse(link.Invalid, "rate_limit", "%v", err)
		}
	}
	if token, err = checkToken(token); err != nil {
		return token, "", err
	}
	secret = "billet_" + token.ID + "_" + random[idLength:]
	token.Hash = hashSecret(secret)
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
	if other, found := OwnersOf(all).LookAlike(token.Owner); found {
		return link.Refuse(link.Invalid, "owner", "%q differs only by case from the owner %q, and would not see its links; write it the same way, or choose another name",
			token.Owner, other)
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

// List returns the stored tokens, oldest first. The first admin's is not among them.
func (t *Tokens) List(ctx context.Context, caller Principal) ([]link.Token, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	tokens, err := store.Tokens.All(ctx, t.Store)
	slices.SortFunc(tokens, func(a, b link.Token) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return tokens, err
}

// Revoke ends a token. Its links stay with its owner.
func (t *Tokens) Revoke(ctx context.Context, caller Principal, id string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	if id == firstAdminID {
		return link.Refuse(link.Invalid, "id", "the first admin's token is not stored").Because(link.FirstAdminToken)
	}
	return t.Queue.Write(ctx, caller, func(ctx context.Context) error {
		token, err := store.ZeroIfNotFound(store.Tokens.Remove(ctx, t.Store, id))
		if err != nil {
			return err
		}
		if token.ID == "" {
			return link.Refuse(link.NotFound, "", "there is no such token")
		}
		t.Authenticator.cache.Invalidate(id)
		t.Audit.Token(ctx, caller.Actor(), audit.TokenRevoked, token)
		return nil
	})
}

// checkToken returns a token as it is stored.
func checkToken(t link.Token) (_ link.Token, err error) {
	if t.Owner, err = link.CheckName("owner", t.Owner, MaxOwnerLength); err != nil {
		return t, err
	}
	if t.Role != link.Admin && t.Role != link.Member && t.Role != link.Reader {
		return t, link.Refuse(link.Invalid, "role", "must be admin, member or reader")
	}
	if t.Role == link.Admin && t.RateLimit != nil && t.RateLimit.Count > 0 {
		return t, link.Refuse(link.Invalid, "rate_limit", "admins have no rate limit")
	}
	return t, nil
}

// CheckExportedToken returns a token from an export as it is stored.
func CheckExportedToken(t link.Token) (link.Token, error) {
	t, err := checkToken(t)
	if err != nil {
		return t, err
	}
	if err := CheckCreatedBy(t.CreatedBy); err != nil {
		return t, err
	}
	if !tokenIDShape.MatchString(t.ID) || len(t.Hash) != sha256.Size {
		return t, link.Refuse(link.Invalid, "", "a token needs the id and the hash that an export gives it")
	}
	return t, nil
}

// CheckCreatedBy refuses a maker's id, as a file gives it, that is too long to store.
func CheckCreatedBy(id string) error { return link.CheckLength("created_by", id, MaxOwnerLength) }
