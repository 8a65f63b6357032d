// Package cli owns the command line: one file a verb.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type commands struct {
	Serve      serveCmd      `cmd:"" group:"Run" help:"Run everything in one process, on SQLite or on a cluster."`
	Migrate    migrateCmd    `cmd:"" group:"Run" help:"Create or upgrade the schemas of Cassandra and MySQL."`
	Ticket     ticketCmd     `cmd:"" group:"Run" help:"Run the ticket service."`
	Creator    creatorCmd    `cmd:"" group:"Run" help:"Run the API and the web UI."`
	Redirector redirectorCmd `cmd:"" group:"Run" help:"Run redirects."`
	Purge      purgeCmd      `cmd:"" group:"Run" help:"Erase the targets and clicks of links that expired long ago."`

	Shorten shortenCmd `cmd:"" group:"Use" help:"Print a short URL for each long one."`
	Links   linksCmd   `cmd:"" group:"Use" help:"Find, edit and delete links."`
	Stats   statsCmd   `cmd:"" group:"Use" help:"Show a link's clicks, or your totals and top links."`
	Tokens  tokensCmd  `cmd:"" group:"Use" help:"Manage who may call the API."`
	Domains domainsCmd `cmd:"" group:"Use" help:"Manage the hosts that have keys of their own."`
	Blocks  blocksCmd  `cmd:"" group:"Use" help:"Manage the targets that are forbidden."`
	Import  importCmd  `cmd:"" group:"Use" help:"Bring in links from a spreadsheet, another shortener or an export."`
	Export  exportCmd  `cmd:"" group:"Use" help:"Write your links, or as an admin everything, to standard output."`
	Version versionCmd `cmd:"" group:"Use" help:"Print the version, commit and schema versions."`

	Completion completionCmd `cmd:"" group:"Use" help:"Print the script that completes commands in bash, zsh or fish."`
}

// terminal is where a command reads and writes. Results go to out, all else to err.
type terminal struct {
	program  string
	in       io.Reader
	out, err io.Writer
}

// newParser calls answered, where kong would exit, once it has printed help or completions.
func newParser(stdout, stderr io.Writer, answered func()) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("billet"), kong.Description("Billet is a URL shortener. Start with: billet serve"),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { answered() }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.NamedMapper("lines", kong.MapperFunc(decodeLines)), kong.Resolvers(kong.ResolverFunc(secretFromFile)),
	)
}

// Run carries out a command line, program name first, and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	answered := false
	parser := newParser(stdout, stderr, func() { answered = true })
	if kongplete.Complete(parser); answered {
		return 0
	}
	words := args[1:]
	if len(words) == 0 {
		words = []string{"--help"}
	}
	// The parser would replace the bytes, and a link would lead somewhere else.
	if i := slices.IndexFunc(words, func(word string) bool { return !utf8.ValidString(word) }); i >= 0 {
		fmt.Fprintf(stderr, "billet: argument %d is not valid UTF-8\n", i+1)
		return 2
	}
	command, err := parser.Parse(words)
	if answered {
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "billet: %s\nSee billet --help.\n", printable(err.Error()))
		return 2
	}
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(terminal{args[0], stdin, stdout, stderr}); err != nil {
		fmt.Fprintf(stderr, "billet: %s\n", printable(explain(err)))
		return 1
	}
	return 0
}

// decodeLines reads a repeatable flag, whose variable or file has a value a line.
func decodeLines(ctx *kong.DecodeContext, list reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("value", &text); err != nil {
		return err
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			list.Set(reflect.Append(list, reflect.ValueOf(line)))
		}
	}
	return nil
}

// secretFromFile gives each flag that is tagged secret a variable ending in _FILE.
func secretFromFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if !flag.Tag.Has("secret") {
		return nil, nil
	}
	variable := flag.Envs[0]
	path := os.Getenv(variable + "_FILE")
	if path == "" {
		return nil, nil
	}
	if os.Getenv(variable) != "" {
		return nil, fmt.Errorf("set %s or %[1]s_FILE, not both", variable)
	}
	text, err := os.ReadFile(path)
	secret := strings.TrimSpace(string(text))
	if err == nil && secret == "" {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("%s_FILE: %w", variable, err)
	}
	return secret, nil
}
