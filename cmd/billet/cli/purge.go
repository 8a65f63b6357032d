package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"billet/cmd/billet/app"
)

type purgeCmd struct {
	app.Purge
	JSON bool `name:"json" help:"Print JSON."`
}

func (c purgeCmd) Run(ctx context.Context, t terminal) error {
	progress := newProgress(t.err, "links", true)
	summary, err := c.Start(ctx, t.err, func(soFar app.PurgeSummary) { progress.show(soFar.Examined, soFar.Done) })
	progress.clear()
	if err != nil && summary.Examined > 0 {
		return fmt.Errorf("stopped after purging %s links, and running it again will go on from there: %w", humanize.Comma(summary.Purged), err)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(t.out, summary)
	}
	_, err = io.WriteString(t.out, c.describe(summary))
	return err
}

func (c purgeCmd) describe(summary app.PurgeSummary) string {
	purged, examined := humanize.Comma(summary.Purged), humanize.Comma(summary.Examined)
	if c.DryRun {
		return fmt.Sprintf("Would purge %s of %s links. This was a dry run, so nothing was erased.\n", purged, examined)
	}
	text := fmt.Sprintf("Purged %s of %s links.\n", purged, examined)
	if summary.Events > 0 {
		text += fmt.Sprintf("Erased what %s entries in the log of events said of purged links.\n", humanize.Comma(summary.Events))
	}
	if summary.Resumed {
		text += "This finished a purge that had begun earlier. What that had done is not counted.\n"
	}
	if summary.Spared > 0 {
		text += fmt.Sprintf("Spared %s whose expiry was changed meanwhile.\n", humanize.Comma(summary.Spared))
	}
	return text
}
