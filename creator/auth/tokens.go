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
	Queue         *admission.Queue
	Audit         *audit.Log
}

// Create returns a new token and its secret, which cannot be read again later.
// An empty rateLimit stands for the creator's default.
func (t *Tokens) Create(ctx context.Context, caller Principal, owner string, role link.Role, rateLimit string) (token link.Token, secret string, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return token, "", err
	}
	token = link.Token{ID: link.RandomBase62(10), Owner: owner, Role: role, CreatedBy: caller.ID, CreatedAt: link.Now()}
	if rateLimit != "" {
		token.RateLimit = new(link.Rate)
		if err := token.RateLimit.UnmarshalText([]byte(rateLimit)); err != nil {
			return token, "", link.Refuse(link.Invalid, "rate_limit", "%v", err)
		}
	}
	if token, err = checkToken(token); err != nil {
		return token, "", err
	}
	secret = "billet_" + token.ID + "_" + link.RandomBase62(32)
	token.Hash = hashSecret(secret)
	err = t.Queue.Write(ctx, caller, func(ctx context.Context) error {
		all, err := store.Tokens.All(ctx, t.Store)
		if err != nil {
			return err
		}
		if len(all) >= link.MaxTokens {
			return link.Refuse(link.OverLimit, "", "the limit of %d tokens is reached", link.MaxTokens)
		}
		if _, err := store.Tokens.Add(ctx, t.Store, token); err != nil {
			return err
		}
		t.Audit.Token(ctx, caller.Actor(), audit.TokenCreated, token)
		return nil
	})
	return token, secret, err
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
		token, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, t.Store, id))
		if err != nil {
			return err
		}
		if token.ID == "" {
			return link.Refuse(link.NotFound, "", "there is no such token")
		}
		if err := store.Tokens.Delete(ctx, t.Store, id); err != nil {
			return err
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
