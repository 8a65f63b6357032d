package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/internal/link"
)

type (
	idInput struct {
		ID string `path:"id"`
	}
	tokensInput struct {
		Owner string `query:"owner" doc:"Only this owner's. A member must name their own."`
	}
	tokenInput   struct{ Body tokenBody }
	tokenOutput  struct{ Body client.Token }
	tokensOutput struct{ Body client.TokenList }
	blockInput   struct{ Body client.BlockRequest }
	blocksOutput struct{ Body client.BlockList }
	blockOutput  struct {
		Status int
		Body   client.Block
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
	req := auth.TokenRequest{Name: b.Name, Owner: b.Owner, Role: link.Role(b.Role), RateLimit: b.RateLimit}
	if b.ExpiresAt != nil {
		req.ExpiresAt = link.GivenTime(*b.ExpiresAt)
	}
	return req
}

func (a *api) adminRoutes() {
	tokens, blocks := []string{"Tokens"}, []string{"Blocks"}
	route(a, huma.Operation{
		OperationID: "create-token", Method: http.MethodPost, Path: "/tokens", Summary: "Make a token (admins, and members for their owner)", Tags: tokens,
		DefaultStatus: http.StatusCreated,
	}, a.createToken)
	route(a, huma.Operation{OperationID: "list-tokens", Method: http.MethodGet, Path: "/tokens", Summary: "List tokens (admins, and members for their owner)", Tags: tokens}, a.tokens)
	route(a, huma.Operation{OperationID: "revoke-token", Method: http.MethodDelete, Path: "/tokens/{id}", Summary: "Revoke a token (admins, and members for their owner)", Tags: tokens}, a.revokeToken)

	a.domainRoutes()

	route(a, huma.Operation{
		OperationID: "add-block", Method: http.MethodPost, Path: "/blocks", Summary: "Block a host or a path on it (admins)", Tags: blocks,
		DefaultStatus: http.StatusCreated, Responses: a.alreadyThere(reflect.TypeFor[client.Block]()),
	}, a.addBlock)
	route(a, huma.Operation{OperationID: "list-blocks", Method: http.MethodGet, Path: "/blocks", Summary: "List blocks (admins)", Tags: blocks}, a.blocks)
	route(a, huma.Operation{OperationID: "remove-block", Method: http.MethodDelete, Path: "/blocks/{id}", Summary: "Lift a block (admins)", Tags: blocks}, a.removeBlock)
}

func (a *api) createToken(ctx context.Context, caller auth.Principal, in *tokenInput) (*tokenOutput, error) {
	token, secret, err := a.Tokens.Create(ctx, caller, in.Body.request())
	out := &tokenOutput{wireToken(auth.UsedToken{Token: token})}
	out.Body.Token = secret
	return out, err
}

func (a *api) tokens(ctx context.Context, caller auth.Principal, in *tokensInput) (*tokensOutput, error) {
	tokens, err := a.Tokens.List(ctx, caller, in.Owner)
	return &tokensOutput{client.TokenList{Tokens: wireAll(tokens, wireToken)}}, err
}

func (a *api) revokeToken(ctx context.Context, caller auth.Principal, in *idInput) (*struct{}, error) {
	return nil, a.Tokens.Revoke(ctx, caller, in.ID)
}

func wireToken(t auth.UsedToken) client.Token {
	out := client.Token{
		ID: t.ID, Name: t.Label, Owner: t.Owner, Role: string(t.Role), CreatedBy: t.CreatedBy, CreatedAt: t.CreatedAt,
		ExpiresAt: timeOrNull(t.ExpiresAt), LastUsedAt: timeOrNull(t.LastUsedAt),
	}
	if t.RateLimit != nil {
		out.RateLimit = t.RateLimit.String()
	}
	return out
}

func (a *api) addBlock(ctx context.Context, caller auth.Principal, in *blockInput) (*blockOutput, error) {
	block, added, err := a.Blocks.Add(ctx, caller, in.Body.Host, in.Body.PathPrefix, in.Body.Reason)
	return &blockOutput{createdOrOK(added), wireBlock(block)}, err
}

func (a *api) blocks(ctx context.Context, caller auth.Principal, _ *struct{}) (*blocksOutput, error) {
	blocks, err := a.Blocks.List(ctx, caller)
	return &blocksOutput{client.BlockList{Blocks: wireAll(blocks, wireBlock)}}, err
}

func (a *api) removeBlock(ctx context.Context, caller auth.Principal, in *idInput) (*struct{}, error) {
	return nil, a.Blocks.Remove(ctx, caller, in.ID)
}

func wireBlock(b link.Block) client.Block {
	return client.Block{ID: b.Name(), Host: b.Host, PathPrefix: b.PathPrefix, Reason: b.Reason, CreatedBy: b.CreatedBy, CreatedAt: b.CreatedAt}
}
