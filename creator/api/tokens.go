package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/internal/account"
	"billet/internal/link"
)

type (
	tokensInput struct {
		Owner  string `query:"owner" doc:"Only this owner's. A member must name their own, or a maker."`
		MadeBy string `query:"made_by" doc:"Only those that this token or person made. It is the token's id, or the person's address."`
	}
	tokenInput         struct{ Body tokenBody }
	tokenOutput        struct{ Body client.Token }
	tokensOutput       struct{ Body client.TokenList }
	revocationInput    struct{ Body client.Revocation }
	revokedOutput      struct{ Body client.Revoked }
	revokedCountOutput struct {
		Count int `header:"Billet-Tokens-Revoked" doc:"How many tokens have ended, this one included."`
	}
)

// tokenBody is validated as a client.TokenRequest. It decodes the time apart, to tell the year 1 from none.
type tokenBody struct {
	client.TokenRequest
	ExpiresAt *time.Time `json:"expires_at"`
}

func (tokenBody) Schema(r huma.Registry) *huma.Schema {
	return r.Schema(reflect.TypeFor[client.TokenRequest](), true, "")
}

func (b tokenBody) request() auth.TokenRequest {
	req := auth.TokenRequest{Name: b.Name, Owner: b.Owner, Role: account.Role(b.Role), RateLimit: b.RateLimit}
	if b.ExpiresAt != nil {
		req.ExpiresAt = link.GivenTime(*b.ExpiresAt)
	}
	return req
}

func (a *api) tokenRoutes() {
	tokens := []string{"Tokens"}
	route(a, huma.Operation{
		OperationID: "create-token", Method: http.MethodPost, Path: "/tokens", Summary: "Make a token (admins, and members for their owner)", Tags: tokens,
		DefaultStatus: http.StatusCreated,
	}, a.createToken)
	route(a, huma.Operation{OperationID: "list-tokens", Method: http.MethodGet, Path: "/tokens", Summary: "List tokens (admins, and members for their owner)", Tags: tokens}, a.tokens)
	route(a, huma.Operation{
		OperationID: "revoke-token", Method: http.MethodDelete, Path: "/tokens/{id}", Tags: tokens,
		Summary: "Revoke a token and those that depend on it (admins, and members for their owner)",
	}, a.revokeToken)
	route(a, huma.Operation{
		OperationID: "revoke-tokens", Method: http.MethodPost, Path: "/tokens:revoke", Tags: tokens,
		Summary: "Revoke a token, or all that a token or a person made, and list what has ended",
	}, a.revokeTokens)
}

func (a *api) createToken(ctx context.Context, caller auth.Principal, in *tokenInput) (*tokenOutput, error) {
	token, secret, err := a.Tokens.Create(ctx, caller, in.Body.request())
	out := &tokenOutput{wireToken(token)}
	out.Body.Token, out.Body.State = secret, string(auth.Active)
	return out, err
}

func (a *api) tokens(ctx context.Context, caller auth.Principal, in *tokensInput) (*tokensOutput, error) {
	tokens, err := a.Tokens.List(ctx, caller, auth.TokenFilter{Owner: in.Owner, MadeBy: in.MadeBy})
	return &tokensOutput{client.TokenList{Tokens: wireAll(tokens, wireListedToken)}}, err
}

func (a *api) revokeToken(ctx context.Context, caller auth.Principal, in *idInput) (*revokedCountOutput, error) {
	revoked, err := a.Tokens.Revoke(ctx, caller, auth.Revocation{ID: in.ID})
	return &revokedCountOutput{len(revoked.Tokens)}, err
}

func (a *api) revokeTokens(ctx context.Context, caller auth.Principal, in *revocationInput) (*revokedOutput, error) {
	revoked, err := a.Tokens.Revoke(ctx, caller, auth.Revocation(in.Body))
	return &revokedOutput{client.Revoked{Tokens: wireAll(revoked.Tokens, wireToken), SignedOut: revoked.SignedOut}}, err
}

func wireToken(t account.Token) client.Token {
	out := client.Token{
		ID: t.ID, Name: t.Label, Owner: t.Owner, Role: string(t.Role), CreatedBy: t.CreatedBy, CreatedAt: t.CreatedAt, ExpiresAt: timeOrNull(t.ExpiresAt),
	}
	if t.RateLimit != nil {
		out.RateLimit = t.RateLimit.String()
	}
	return out
}

func wireListedToken(t auth.ListedToken) client.Token {
	out := wireToken(t.Token)
	out.LastUsedAt, out.State, out.Dependents = timeOrNull(t.LastUsedAt), string(t.State), t.Dependents
	if t.Reason != "" {
		out.StateReason = "the token " + t.Reason
	}
	return out
}
