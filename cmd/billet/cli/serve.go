package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"billet/cmd/billet/app"
)

type serveCmd struct{ app.Serve }

func (c serveCmd) Run(ctx context.Context, line *kong.Context, t terminal) error {
	c.Chosen = chosenListeners(line)
	return c.Start(ctx, t.err, func(addresses app.Addresses) {
		// JSON logs are read by a program, which the welcome would confuse.
		if c.Process.LogFormat != "json" {
			c.printWelcome(t, addresses)
		}
	})
}

func chosenListeners(line *kong.Context) app.ChosenListeners {
	return app.ChosenListeners{Public: wasGiven(line, "redirect-listen"), API: wasGiven(line, "api-listen")}
}

// wasGiven tells a flag that is on the command line or in the environment from one that has its default.
func wasGiven(line *kong.Context, name string) bool {
	onLine := func(step *kong.Path) bool { return step.Flag != nil && step.Flag.Name == name }
	inEnvironment := func(flag *kong.Flag) bool { return flag.Name == name && os.Getenv(flag.Envs[0]) != "" }
	return slices.ContainsFunc(line.Path, onLine) || slices.ContainsFunc(line.Flags(), inEnvironment)
}

const welcome = `
Billet is running.

  Redirects     %s
  Short URLs    %sKEY
  API           %s/api/v1
  Web UI        %s
  Metrics       %s/metrics
  Admin token   %s
%s
Make a first link, in another terminal in this folder:

  %s https://example.com/hello

`

func (c serveCmd) printWelcome(t terminal, addresses app.Addresses) {
	webUI := addresses.UI
	if addresses.Invited {
		webUI += "\n                (signs you in once, within 15 minutes)"
	}
	adminToken := "in " + c.Data.TokenPath()
	if c.Creator.AdminToken != "" {
		adminToken = "the one that you gave"
	}
	var certificates string
	if c.ACME.IsSet() {
		certificates = fmt.Sprintf("  Certificates  in %s; the log says when a new one has come\n", c.Data.CertificatesPath())
	}
	fmt.Fprintf(t.err, welcome, addresses.Public, addresses.Base, addresses.API, webUI, addresses.Ops, adminToken, certificates, c.shortenCommand(t.program))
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
