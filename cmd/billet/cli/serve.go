package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"billet/cmd/billet/app"
)

type serveCmd struct{ app.Serve }

func (c serveCmd) Run(ctx context.Context, t terminal) error {
	return c.Start(ctx, t.err, func(addresses app.Addresses) {
		// JSON logs are read by a program, which the welcome would confuse.
		if c.Process.LogFormat != "json" {
			c.printWelcome(t, addresses)
		}
	})
}

const welcome = `
Billet is running.

  Redirects     %s
  Short URLs    %sKEY
  API           %s/api/v1
  Web UI        %s
  Metrics       %s/metrics
  Admin token   %s

Make a first link, in another terminal in this folder:

  %s https://example.com/hello

`

func (c serveCmd) printWelcome(t terminal, addresses app.Addresses) {
	webUI := addresses.UI
	if addresses.Invited {
		webUI += "\n                (signs you in, for the next 15 minutes)"
	}
	adminToken := "in " + c.Data.TokenPath()
	if c.Creator.AdminToken != "" {
		adminToken = "the one that you gave"
	}
	fmt.Fprintf(t.err, welcome, addresses.Public, addresses.Base, addresses.API, webUI, addresses.Ops, adminToken, c.shortenCommand(t.program))
}

// shortenCommand returns a shell command that reaches this server when it is pasted.
func (c serveCmd) shortenCommand(program string) string {
	command := shellQuote(program)
	// "go run" builds the program in a temporary folder named go-build…, and deletes it afterwards.
	if strings.Contains(program, "go-build") {
		command = "go run ./cmd/billet"
	}
	command += " shorten"
	if c.Data.Path != app.DefaultData {
		command += " --data " + shellQuote(c.Data.Path)
	}
	if c.Creator.AdminToken != "" {
		command += ` --token "$BILLET_ADMIN_TOKEN"`
	}
	return command
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:=@+-]+$`)

func shellQuote(word string) string {
	if needsNoQuotes.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
