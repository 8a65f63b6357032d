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

// Tokens lists all tokens to an admin, without their secrets.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) { return c.TokensOf(ctx, "") }

// TokensOf lists one owner's tokens, which a member of that owner may do too.
func (c *Client) TokensOf(ctx context.Context, owner string) ([]Token, error) {
	var list TokenList
	err := c.do(ctx, call{method: http.MethodGet, path: withQuery("/tokens", map[string]string{"owner": owner}), response: &list})
	return list.Tokens, err
}

// RevokeToken makes a token stop working, everywhere within 5 seconds. Its links stay.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.remove(ctx, "/tokens/", id)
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
