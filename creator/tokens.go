package creator

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"billet/internal/link"
	"billet/internal/store"
)

const maxOwnerLength = 100

// CreateToken returns a new token and its secret, which cannot be had again.
// An empty rateLimit stands for the creator's own.
func (s *Service) CreateToken(ctx context.Context, caller link.Token, owner string, role link.Role, rateLimit string) (token link.Token, secret string, err error) {
	if err := MayAdminister(caller); err != nil {
		return token, "", err
	}
	token = link.Token{ID: randomKey(10), Owner: owner, Role: role, CreatedBy: caller.ID, CreatedAt: link.Now()}
	if rateLimit != "" {
		token.RateLimit = new(link.Rate)
		if err := token.RateLimit.UnmarshalText([]byte(rateLimit)); err != nil {
			return token, "", link.Refuse(link.Invalid, "rate_limit", "%v", err)
		}
	}
	if token, err = checkToken(token); err != nil {
		return token, "", err
	}
	secret = "billet_" + token.ID + "_" + randomKey(32)
	token.Hash = hashToken(secret)
	err = s.write(ctx, caller, func(ctx context.Context) error {
		all, err := store.Tokens.All(ctx, s.store)
		if err != nil {
			return err
		}
		if len(all) >= link.MaxTokens {
			return link.Refuse(link.OverLimit, "", "the limit of %d tokens is reached", link.MaxTokens)
		}
		if _, err := store.Tokens.Add(ctx, s.store, token); err != nil {
			return err
		}
		s.auditToken(ctx, caller, token)
		return nil
	})
	return token, secret, err
}

func checkToken(t link.Token) (_ link.Token, err error) {
	switch t.Owner, err = link.CheckName("owner", t.Owner, maxOwnerLength); {
	case err != nil:
	case t.Role != link.Admin && t.Role != link.Member && t.Role != link.Reader:
		err = link.Refuse(link.Invalid, "role", "must be admin, member or reader")
	case t.Role == link.Admin && t.RateLimit != nil && t.RateLimit.Count > 0:
		err = link.Refuse(link.Invalid, "rate_limit", "admins have no rate limit")
	}
	return t, err
}

func (s *Service) auditToken(ctx context.Context, caller link.Token, t link.Token) {
	s.audit(ctx, caller, tokenCreated, slog.String("token", t.ID), slog.String("owner", t.Owner), slog.String("token_role", string(t.Role)))
}

// Tokens lists the tokens, oldest first. --admin-token is not among them.
func (s *Service) Tokens(ctx context.Context, caller link.Token) ([]link.Token, error) {
	if err := MayAdminister(caller); err != nil {
		return nil, err
	}
	tokens, err := store.Tokens.All(ctx, s.store)
	slices.SortFunc(tokens, func(a, b link.Token) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return tokens, err
}

// RevokeToken ends a token. Its links stay with its owner.
func (s *Service) RevokeToken(ctx context.Context, caller link.Token, id string) error {
	if err := MayAdminister(caller); err != nil {
		return err
	}
	if id == firstAdmin {
		return link.Refuse(link.Invalid, "id", "the first admin's token is not stored; change --admin-token to end it")
	}
	return s.write(ctx, caller, func(ctx context.Context) error {
		token, err := absent(store.Tokens.Get(ctx, s.store, id))
		if err != nil {
			return err
		}
		if token.ID == "" {
			return link.Refuse(link.NotFound, "", "there is no such token")
		}
		if err := store.Tokens.Delete(ctx, s.store, id); err != nil {
			return err
		}
		s.callers.tokens.Invalidate(id)
		s.audit(ctx, caller, tokenRevoked, slog.String("token", id), slog.String("owner", token.Owner))
		return nil
	})
}
