package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/site"
	"billet/internal/link"
)

type (
	idInput struct {
		ID string `path:"id"`
	}
	hostInput struct {
		Host string `path:"host"`
	}
	tokenInput    struct{ Body client.TokenRequest }
	tokenOutput   struct{ Body client.Token }
	tokensOutput  struct{ Body client.TokenList }
	domainInput   struct{ Body client.DomainRequest }
	domainsOutput struct{ Body client.DomainList }
	blockInput    struct{ Body client.BlockRequest }
	blocksOutput  struct{ Body client.BlockList }
	domainOutput  struct {
		Status int
		Body   client.Domain
	}
	blockOutput struct {
		Status int
		Body   client.Block
	}
)

func (a *api) adminRoutes() {
	tokens, domains, blocks := []string{"Tokens"}, []string{"Domains"}, []string{"Blocks"}
	route(a, huma.Operation{
		OperationID: "create-token", Method: http.MethodPost, Path: "/tokens", Summary: "Make a token (admins)", Tags: tokens,
		DefaultStatus: http.StatusCreated,
	}, a.createToken)
	route(a, huma.Operation{OperationID: "list-tokens", Method: http.MethodGet, Path: "/tokens", Summary: "List tokens (admins)", Tags: tokens}, a.tokens)
	route(a, huma.Operation{OperationID: "revoke-token", Method: http.MethodDelete, Path: "/tokens/{id}", Summary: "Revoke a token (admins)", Tags: tokens}, a.revokeToken)

	route(a, huma.Operation{
		OperationID: "add-domain", Method: http.MethodPost, Path: "/domains", Summary: "Add a domain (admins)", Tags: domains,
		DefaultStatus: http.StatusCreated, Responses: a.alreadyThere(reflect.TypeFor[client.Domain]()),
	}, a.addDomain)
	route(a, huma.Operation{OperationID: "list-domains", Method: http.MethodGet, Path: "/domains", Summary: "List domains", Tags: domains}, a.domains)
	route(a, huma.Operation{OperationID: "remove-domain", Method: http.MethodDelete, Path: "/domains/{host}", Summary: "Remove a domain (admins)", Tags: domains}, a.removeDomain)

	route(a, huma.Operation{
		OperationID: "add-block", Method: http.MethodPost, Path: "/blocks", Summary: "Block a host or a path on it (admins)", Tags: blocks,
		DefaultStatus: http.StatusCreated, Responses: a.alreadyThere(reflect.TypeFor[client.Block]()),
	}, a.addBlock)
	route(a, huma.Operation{OperationID: "list-blocks", Method: http.MethodGet, Path: "/blocks", Summary: "List blocks (admins)", Tags: blocks}, a.blocks)
	route(a, huma.Operation{OperationID: "remove-block", Method: http.MethodDelete, Path: "/blocks/{id}", Summary: "Lift a block (admins)", Tags: blocks}, a.removeBlock)
}

func (a *api) createToken(ctx context.Context, caller auth.Principal, in *tokenInput) (*tokenOutput, error) {
	token, secret, err := a.Tokens.Create(ctx, caller, auth.TokenRequest{Owner: in.Body.Owner, Role: link.Role(in.Body.Role), RateLimit: in.Body.RateLimit})
	out := &tokenOutput{wireToken(token)}
	out.Body.Token = secret
	return out, err
}

func (a *api) tokens(ctx context.Context, caller auth.Principal, _ *struct{}) (*tokensOutput, error) {
	tokens, err := a.Tokens.List(ctx, caller)
	return &tokensOutput{client.TokenList{Tokens: wireAll(tokens, wireToken)}}, err
}

func (a *api) revokeToken(ctx context.Context, caller auth.Principal, in *idInput) (*struct{}, error) {
	return nil, a.Tokens.Revoke(ctx, caller, in.ID)
}

func wireToken(t link.Token) client.Token {
	out := client.Token{ID: t.ID, Owner: t.Owner, Role: string(t.Role), CreatedBy: t.CreatedBy, CreatedAt: t.CreatedAt}
	if t.RateLimit != nil {
		out.RateLimit = t.RateLimit.String()
	}
	return out
}

func (a *api) addDomain(ctx context.Context, caller auth.Principal, in *domainInput) (*domainOutput, error) {
	domain, added, err := a.Domains.Add(ctx, caller, in.Body.Host)
	out := &domainOutput{createdOrOK(added), wireDomain(domain)}
	if added {
		out.Body.Warning = site.TakeoverWarning
	}
	return out, err
}

func (a *api) domains(ctx context.Context, _ auth.Principal, _ *struct{}) (*domainsOutput, error) {
	domains, err := a.Domains.List(ctx)
	return &domainsOutput{client.DomainList{Domains: wireAll(domains, wireDomain)}}, err
}

func (a *api) removeDomain(ctx context.Context, caller auth.Principal, in *hostInput) (*struct{}, error) {
	return nil, a.Domains.Remove(ctx, caller, in.Host)
}

func wireDomain(d link.Domain) client.Domain {
	return client.Domain{Host: d.Host, CreatedBy: d.CreatedBy, CreatedAt: d.CreatedAt}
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
