package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize/english"

	"billet/cmd/billet/app"
	"billet/internal/checkup"
)

type doctorCmd struct {
	app.Doctor
	JSON bool `name:"json" help:"Print JSON."`
}

func (c doctorCmd) Run(ctx context.Context, line *kong.Context, t terminal) error {
	c.Chosen = chosenListeners(line)
	findings := c.Examine(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	var rows [][]string
	count := map[checkup.Verdict]int{}
	for _, f := range findings {
		count[f.Verdict]++
		verdict := string(f.Verdict)
		if f.Verdict == checkup.Wrong {
			verdict = strings.ToUpper(verdict)
		}
		rows = append(rows, []string{verdict, string(f.Subject), f.Text})
	}
	var err error
	if c.JSON {
		err = printJSON(t.out, findings...)
	} else {
		err = printTable(t.out, rows)
	}
	switch {
	case err != nil:
		return err
	case count[checkup.Wrong] > 0:
		return fmt.Errorf("%s wrong", english.Plural(count[checkup.Wrong], "thing is", "things are"))
	case count[checkup.Unchecked] > 0:
		fmt.Fprintf(t.err, "Nothing was found wrong, but %s not be checked.\n", english.Plural(count[checkup.Unchecked], "thing could", "things could"))
	default:
		fmt.Fprintln(t.err, "Nothing was found wrong.")
	}
	return nil
}
