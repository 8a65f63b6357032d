package cli

import (
	"cmp"
	"context"
	"fmt"

	"billet/client"
)

type tokensCmd struct {
	Create tokensCreateCmd `cmd:"" help:"Make a token, and print it this once."`
	List   tokensListCmd   `cmd:"" help:"List the tokens."`
	Revoke tokensRevokeCmd `cmd:"" help:"End a token. Its links stay."`
}

type tokensCreateCmd struct {
	Owner     string `required:"" placeholder:"NAME" help:"The team or service. Tokens of one owner share its links."`
	Role      string `enum:"admin,member,reader" default:"member" help:"admin, member or reader."`
	RateLimit string `placeholder:"RATE" help:"Links that it may create, such as 100/m, or 0 for no limit (default: the creator's)."`
	Remote    remote `embed:""`
}

func (c tokensCreateCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	token, err := api.CreateToken(ctx, client.TokenRequest{Owner: c.Owner, Role: c.Role, RateLimit: c.RateLimit})
	if err != nil {
		return err
	}
	if c.Remote.JSON {
		return printJSON(t.out, token)
	}
	_, err = fmt.Fprintln(t.out, token.Token)
	return t.done(err, "Made the token with id %s. Keep it now: it cannot be shown again.", token.ID)
}

type tokensListCmd struct {
	Remote remote `embed:""`
}

func (c tokensListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	tokens, err := api.Tokens(ctx)
	if err != nil {
		return err
	}
	return printList(t, c.Remote, tokens, []string{"ID", "OWNER", "ROLE", "RATE LIMIT", "CREATED", "BY"}, func(token client.Token) []string {
		limit := cmp.Or(token.RateLimit, "default")
		if limit == "0" || token.Role == "admin" {
			limit = "none"
		}
		return []string{token.ID, token.Owner, token.Role, limit, when(&token.CreatedAt), token.CreatedBy}
	})
}

type tokensRevokeCmd struct {
	ID     string `arg:"" name:"id" help:"The token's id."`
	Remote remote `embed:""`
}

func (c tokensRevokeCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err == nil {
		err = api.RevokeToken(ctx, c.ID)
	}
	return t.done(err, "Revoked %s.", c.ID)
}
