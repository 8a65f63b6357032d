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
	return c.Start(ctx, t.err, func(at app.Addresses) {
		if c.Process.LogFormat == "json" {
			return // a program reads this stream
		}
		command, token := quote(t.program), "in "+c.Data.TokenPath()
		// "go run" builds into a folder that it names so, and removes it afterwards.
		if strings.Contains(t.program, "go-build") {
			command = "go run ./cmd/billet"
		}
		command += " shorten"
		if c.Data.Path != app.DefaultData {
			command += " --data " + quote(c.Data.Path)
		}
		if c.Creator.AdminToken != "" {
			command, token = command+` --token "$BILLET_ADMIN_TOKEN"`, "the one that you gave"
		}
		ui := at.UI
		if at.Invited {
			ui += "\n                (signs you in, for the next 15 minutes)"
		}
		fmt.Fprintf(t.err, `
Billet is running.

  Redirects     %s
  Short URLs    %sKEY
  API           %s/api/v1
  Web UI        %s
  Metrics       %s/metrics
  Admin token   %s

Make a first link, in another terminal in this folder:

  %s https://example.com/hello

`, at.Public, at.Base, at.API, ui, at.Ops, token, command)
	})
}

var shellWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

func quote(word string) string {
	if shellWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
