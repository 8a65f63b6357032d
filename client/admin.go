package client

import (
	"context"
	"net/http"
	"net/url"
)

// CreateToken returns a token with its secret, which cannot be had again. It is
// not repeated after a try that may have worked, as that could leave a stray token.
func (c *Client) CreateToken(ctx context.Context, req TokenRequest) (t Token, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/tokens", body: req, answer: &t, unrepeatable: true})
	return t, err
}

// Tokens lists the tokens, without their secrets.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	var list TokenList
	err := c.do(ctx, call{method: http.MethodGet, path: "/tokens", answer: &list})
	return list.Tokens, err
}

// RevokeToken ends a token on every creator within 5 seconds.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.remove(ctx, "/tokens/", id)
}

// AddDomain gives a host keys of its own.
func (c *Client) AddDomain(ctx context.Context, host string) (d Domain, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/domains", body: DomainRequest{Host: host}, answer: &d})
	return d, err
}

// Domains lists the added domains.
func (c *Client) Domains(ctx context.Context) ([]Domain, error) {
	var list DomainList
	err := c.do(ctx, call{method: http.MethodGet, path: "/domains", answer: &list})
	return list.Domains, err
}

// RemoveDomain makes a domain's links answer 410, until it is added again.
func (c *Client) RemoveDomain(ctx context.Context, host string) error {
	return c.remove(ctx, "/domains/", host)
}

// AddBlock refuses new links to a host or path, and stops those that exist.
func (c *Client) AddBlock(ctx context.Context, req BlockRequest) (b Block, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/blocks", body: req, answer: &b})
	return b, err
}

// Blocks lists the blocks.
func (c *Client) Blocks(ctx context.Context) ([]Block, error) {
	var list BlockList
	err := c.do(ctx, call{method: http.MethodGet, path: "/blocks", answer: &list})
	return list.Blocks, err
}

// RemoveBlock lifts a block.
func (c *Client) RemoveBlock(ctx context.Context, id string) error {
	return c.remove(ctx, "/blocks/", id)
}

func (c *Client) remove(ctx context.Context, collection, name string) error {
	return c.do(ctx, call{method: http.MethodDelete, path: collection + url.PathEscape(name), removes: true})
}
