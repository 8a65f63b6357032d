package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"billet/cmd/billet/app"
)

type purgeCmd struct {
	app.Purge
	JSON bool `name:"json" help:"Print JSON."`
}

func (c purgeCmd) Run(ctx context.Context, t terminal) error {
	bar := newProgress(t.err, "links", true)
	sum, err := c.Start(ctx, t.err, func(sum app.PurgeSummary) { bar.show(sum.Examined, sum.Done) })
	bar.clear()
	switch {
	case err != nil && sum.Examined > 0:
		return fmt.Errorf("stopped after purging %s links, and running it again will finish: %w", humanize.Comma(sum.Purged), err)
	case err != nil:
		return err
	case c.JSON:
		return printJSON(t.out, sum)
	case c.DryRun:
		_, err = fmt.Fprintf(t.out, "Would purge %s of %s links. This was a dry run, so nothing was erased.\n", humanize.Comma(sum.Purged), humanize.Comma(sum.Examined))
		return err
	}
	_, err = fmt.Fprintf(t.out, "Purged %s of %s links.\n", humanize.Comma(sum.Purged), humanize.Comma(sum.Examined))
	if sum.Spared > 0 {
		fmt.Fprintf(t.out, "Spared %s whose expiry was changed meanwhile.\n", humanize.Comma(sum.Spared))
	}
	return err
}
