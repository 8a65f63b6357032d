package client

import (
	"context"
	"net/http"
	"net/url"
)

// CreateToken makes a token. The result is the only place that its secret is ever
// shown. The call is not retried after an attempt that may have worked, because that
// could leave a second token that nobody knows of.
func (c *Client) CreateToken(ctx context.Context, req TokenRequest) (t Token, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/tokens", body: req, response: &t, notIdempotent: true})
	return t, err
}

// Tokens lists the tokens, without their secrets.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	var list TokenList
	err := c.do(ctx, call{method: http.MethodGet, path: "/tokens", response: &list})
	return list.Tokens, err
}

// RevokeToken makes a token stop working, everywhere within 5 seconds. Its links stay.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.remove(ctx, "/tokens/", id)
}

// AddDomain adds a host for short URLs. Its keys are separate from every other domain's.
func (c *Client) AddDomain(ctx context.Context, host string) (d Domain, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/domains", body: DomainRequest{Host: host}, response: &d})
	return d, err
}

// Domains lists the added domains. The default domain is not among them.
func (c *Client) Domains(ctx context.Context) ([]Domain, error) {
	var list DomainList
	err := c.do(ctx, call{method: http.MethodGet, path: "/domains", response: &list})
	return list.Domains, err
}

// RemoveDomain makes a domain's links answer 410, until it is added again.
func (c *Client) RemoveDomain(ctx context.Context, host string) error {
	return c.remove(ctx, "/domains/", host)
}

// AddBlock forbids a host or path as a target. New links to it are refused, and
// existing ones stop redirecting.
func (c *Client) AddBlock(ctx context.Context, req BlockRequest) (b Block, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/blocks", body: req, response: &b})
	return b, err
}

// Blocks lists the blocks.
func (c *Client) Blocks(ctx context.Context) ([]Block, error) {
	var list BlockList
	err := c.do(ctx, call{method: http.MethodGet, path: "/blocks", response: &list})
	return list.Blocks, err
}

// RemoveBlock removes a block, so that the links that it stopped redirect again.
func (c *Client) RemoveBlock(ctx context.Context, id string) error {
	return c.remove(ctx, "/blocks/", id)
}

func (c *Client) remove(ctx context.Context, collection, name string) error {
	return c.do(ctx, call{method: http.MethodDelete, path: collection + url.PathEscape(name), isRemoval: true})
}
