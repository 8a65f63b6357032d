package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"billet/client"
)

type tokensCmd struct {
	Create tokensCreateCmd `cmd:"" help:"Make a token, and print it this once."`
	List   tokensListCmd   `cmd:"" help:"List the tokens."`
	Revoke tokensRevokeCmd `cmd:"" help:"End a token with those that it made, or all that a person has. Links and webhooks stay."`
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
	Owner  string `placeholder:"NAME" help:"Only this owner's tokens. A member must name their own." xor:"filter"`
	MadeBy string `placeholder:"WHO" help:"Only those that a token or a person made: its id, or their address." xor:"filter"`
	Remote remote `embed:""`
}

func (c tokensListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	list := api.TokensOf
	if c.MadeBy != "" {
		list = api.TokensMadeBy
	}
	tokens, err := list(ctx, cmp.Or(c.MadeBy, c.Owner))
	if err != nil {
		return err
	}
	header := []string{"ID", "OWNER", "ROLE", "RATE LIMIT", "CREATED", "BY", "NAME", "EXPIRES", "LAST USED", "STATE"}
	return printList(t, c.Remote, tokens, header, func(token client.Token) []string {
		return []string{
			token.ID, token.Owner, token.Role, describeRateLimit(token), when(&token.CreatedAt), token.CreatedBy,
			token.Name, when(token.ExpiresAt), when(token.LastUsedAt), strings.TrimPrefix(strings.TrimPrefix(cmp.Or(token.StateReason, token.State), "the token "), "is "),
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
	ID     string `arg:"" optional:"" name:"id" help:"The token's id."`
	MadeBy string `placeholder:"WHO" help:"In place of an id: every token that this token or person made. A person's sessions end too."`
	DryRun bool   `help:"List the tokens that would end, and end none."`
	Remote remote `embed:""`
}

func (c tokensRevokeCmd) Run(ctx context.Context, t terminal) error {
	if (c.ID == "") == (c.MadeBy == "") {
		return errors.New("give either a token's id or --made-by")
	}
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	planned, err := api.Revoke(ctx, client.Revocation{ID: c.ID, MadeBy: c.MadeBy, DryRun: true})
	if err != nil {
		return err
	}
	if c.DryRun {
		return t.done(c.print(t, planned), "This would revoke %s. It was a dry run.", c.describe(planned))
	}
	if c.MadeBy != "" || len(planned.Tokens) > 1 {
		fmt.Fprintf(t.err, "Revoking %s.\n", printable(c.describe(planned)))
	}
	revoked, err := api.Revoke(ctx, client.Revocation{ID: c.ID, MadeBy: c.MadeBy})
	if err == nil && (c.MadeBy != "" || len(revoked.Tokens) > 1) {
		err = c.print(t, revoked)
	}
	return t.done(err, "Revoked %s.", c.describe(revoked))
}

func (c tokensRevokeCmd) print(t terminal, revoked client.Revoked) error {
	if len(revoked.Tokens) == 0 {
		return nil
	}
	return printList(t, c.Remote, revoked.Tokens, []string{"ID", "OWNER", "ROLE", "BY", "NAME"}, func(token client.Token) []string {
		return []string{token.ID, token.Owner, token.Role, token.CreatedBy, token.Name}
	})
}

func (c tokensRevokeCmd) describe(revoked client.Revoked) string {
	count := len(revoked.Tokens)
	if slices.ContainsFunc(revoked.Tokens, func(token client.Token) bool { return token.ID == c.ID }) {
		count--
	}
	tokens := english.Plural(count, "token", "")
	switch {
	case revoked.SignedOut:
		return tokens + " and every session of " + c.MadeBy
	case c.MadeBy != "":
		return tokens + " that came from " + c.MadeBy
	case count > 0:
		return c.ID + ", and " + tokens + " that came from it"
	}
	return c.ID
}
