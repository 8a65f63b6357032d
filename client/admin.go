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

// TokensMadeBy lists the tokens that a token or a person made. It takes the token's id, or the person's address.
func (c *Client) TokensMadeBy(ctx context.Context, who string) ([]Token, error) {
	var list TokenList
	err := c.do(ctx, call{method: http.MethodGet, path: withQuery("/tokens", map[string]string{"made_by": who}), response: &list})
	return list.Tokens, err
}

// Revoke is [Client.RevokeToken] for one token or for all of a maker's, and says which have ended.
// If it had to try again, the result leaves out those that an earlier attempt ended.
func (c *Client) Revoke(ctx context.Context, r Revocation) (revoked Revoked, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/tokens:revoke", body: r, response: &revoked, isRemoval: !r.DryRun})
	return revoked, err
}

// RevokeToken makes a token stop working, everywhere within 5 seconds. Unless it is an
// admin's, so do the tokens that it made, and theirs. Their links stay.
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
