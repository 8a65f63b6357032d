package cli

import (
	"context"
	"fmt"

	"billet/client"
)

type tokensCmd struct {
	Create tokensCreateCmd `cmd:"" help:"Make a token, and print it this once."`
	List   tokensListCmd   `cmd:"" help:"List the tokens."`
	Revoke tokensRevokeCmd `cmd:"" help:"End a token. Its links and webhooks stay."`
}

type tokensCreateCmd struct {
	Owner     string   `placeholder:"NAME" help:"The team or service. Tokens of one owner share its links. An admin must name one."`
	Name      string   `help:"What it is for. Histories show this."`
	ExpiresAt timeFlag `placeholder:"TIME" help:"When it stops working: a date, a time, or a span from now such as 90d."`
	Role      string   `enum:"admin,member,reader" default:"member" help:"admin, member or reader."`
	RateLimit string   `placeholder:"RATE" help:"Links that it may create, such as 100/m, or 0 for no limit (default: the creator's)."`
	Remote    remote   `embed:""`
}

func (c tokensCreateCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	token, err := api.CreateToken(ctx, client.TokenRequest{Owner: c.Owner, Role: c.Role, RateLimit: c.RateLimit, Name: c.Name, ExpiresAt: c.ExpiresAt.Time})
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
	Owner  string `placeholder:"NAME" help:"Only this owner's tokens. A member must name their own."`
	Remote remote `embed:""`
}

func (c tokensListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	tokens, err := api.TokensOf(ctx, c.Owner)
	if err != nil {
		return err
	}
	header := []string{"ID", "OWNER", "ROLE", "RATE LIMIT", "CREATED", "BY", "NAME", "EXPIRES", "LAST USED"}
	return printList(t, c.Remote, tokens, header, func(token client.Token) []string {
		return []string{
			token.ID, token.Owner, token.Role, describeRateLimit(token), when(&token.CreatedAt), token.CreatedBy,
			token.Name, when(token.ExpiresAt), when(token.LastUsedAt),
		}
	})
}

func describeRateLimit(token client.Token) string {
	switch {
	case token.RateLimit == "0", token.Role == "admin": // admins are never limited
		return "none"
	case token.RateLimit == "":
		return "default"
	default:
		return token.RateLimit
	}
}

type tokensRevokeCmd struct {
	ID     string `arg:"" name:"id" help:"The token's id."`
	Remote remote `embed:""`
}

func (c tokensRevokeCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	err = api.RevokeToken(ctx, c.ID)
	return t.done(err, "Revoked %s.", c.ID)
}
