package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"billet/client"
	"billet/internal/resolve"
)

type linksTryCmd struct {
	Link      oneLink  `embed:""`
	As        string   `xor:"agent" placeholder:"KIND" help:"The visitor: iphone, ipad, android, android-tablet, windows, mac, linux, chromebook or bot."`
	UserAgent string   `xor:"agent" placeholder:"TEXT" help:"Or the visitor's whole User-Agent."`
	Language  string   `placeholder:"CODE" help:"The visitor's language, such as de-AT."`
	Country   string   `placeholder:"CODE" help:"The visitor's country, such as DE."`
	Query     string   `placeholder:"TEXT" help:"The visitor's query, such as a=1&b=2."`
	Path      string   `help:"What follows the key, for a link that forwards paths or has placeholders."`
	At        timeFlag `placeholder:"TIME" help:"When the visitor comes: a date, a time, or a span from now such as 2h."`
}

func (c linksTryCmd) Run(ctx context.Context, t terminal) error {
	visitor := client.Visitor{UserAgent: c.UserAgent, Language: c.Language, Country: c.Country, Query: c.Query, Path: c.Path, At: c.At.Time}
	if c.As != "" {
		if visitor.UserAgent = resolve.SampleAgentNamed(strings.ToLower(c.As)); visitor.UserAgent == "" {
			return fmt.Errorf("--as knows no %q; see billet links try --help", c.As)
		}
	}
	api, ref, err := c.Link.find(ctx)
	if err != nil {
		return err
	}
	d, err := api.Destination(ctx, ref, visitor)
	if err != nil {
		return err
	}
	if c.Link.Remote.JSON {
		return printJSON(t.out, d)
	}
	rows := [][]string{{"Status", describeStatus(d.Status)}, {"Goes to", d.URL}, {"Rule", "none"}}
	if d.Rule != nil {
		rows[2][1] = fmt.Sprintf("rules[%d]", *d.Rule)
	}
	if d.Split != nil {
		rows = append(rows, []string{"Or any of", formatSplit(d.Split)})
	}
	return printTable(t.out, append(rows, []string{"Because", d.Reason}))
}

func describeStatus(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "401, a form that asks for the password"
	case http.StatusOK:
		return "200, a page with a Continue button"
	}
	return fmt.Sprint(status, " ", http.StatusText(status))
}
