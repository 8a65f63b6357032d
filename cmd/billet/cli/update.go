package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type linksUpdateCmd struct {
	Filter filterArgs `embed:"" group:"Which links"`

	URL         *string      `name:"set-url" group:"What changes" help:"The new target."`
	ReplaceFrom *string      `and:"replace" placeholder:"URL" group:"What changes" help:"The start of the targets to change, also in rules, splits and expired URLs."`
	ReplaceTo   *string      `and:"replace" placeholder:"URL" group:"What changes" help:"What takes the place of that start. The rest of each target is kept."`
	Settings    settingFlags `embed:"" prefix:"set-" group:"What changes"`
	AddTags     []string     `name:"add-tag" sep:"none" placeholder:"TAG" group:"What changes" help:"A tag to add. Repeatable."`
	RemoveTags  []string     `name:"remove-tag" sep:"none" placeholder:"TAG" group:"What changes" help:"A tag to remove. Repeatable."`
	Disable     bool         `xor:"state" group:"What changes" help:"Make them answer 410 until they are enabled."`
	Enable      bool         `xor:"state" group:"What changes" help:"Make them redirect again."`
	Delete      bool         `xor:"state" group:"What changes" help:"Delete them. Each can be restored for 30 days."`
	HandTo      *string      `placeholder:"OWNER" group:"What changes" help:"Give them to another owner, with their clicks (admins)."`

	DryRun bool   `help:"Print the links that would change, and how, but write nothing."`
	Expect *int64 `placeholder:"N" help:"Do nothing unless exactly this many links match."`
	Remote remote `embed:""`
}

func (c linksUpdateCmd) request() (client.UpdateRequest, error) {
	filter, filterErr := c.Filter.filter()
	patch, patchErr := c.Settings.patch()
	patch.URL, patch.Owner = c.URL, c.HandTo
	if c.Disable || c.Enable {
		patch.Disabled = &c.Disable
	}
	req := client.UpdateRequest{Filter: filter, Set: &patch, AddTags: c.AddTags, RemoveTags: c.RemoveTags, Delete: c.Delete, DryRun: c.DryRun, Expect: c.Expect}
	if c.ReplaceFrom != nil && c.ReplaceTo != nil {
		req.Replace = &client.Replacement{From: *c.ReplaceFrom, To: *c.ReplaceTo}
	}
	return req, errors.Join(filterErr, patchErr)
}

// maxPrintedWarnings keeps a warning that holds for a whole campaign from filling the screen.
const maxPrintedWarnings = 10

func (c linksUpdateCmd) Run(ctx context.Context, t terminal) error {
	req, err := c.request()
	if err != nil {
		return err
	}
	printWarnings(t, c.Settings.warnings())
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	progress := newProgress(t.err, "links", false)
	warnings := 0
	summary, err := api.Update(ctx, req, func(event client.UpdateEvent) error {
		if event.Type == "progress" {
			progress.show(event.Matched, 0)
			return nil
		}
		progress.clear()
		if event.Type == "warning" {
			if warnings++; warnings <= maxPrintedWarnings {
				printWarnings(t, []string{event.ShortURL + ": " + event.Detail})
			}
		}
		return c.printEvent(t, event)
	})
	progress.clear()
	if warnings > maxPrintedWarnings {
		printWarnings(t, []string{fmt.Sprintf("only the first %d warnings are shown; --json prints them all", maxPrintedWarnings)})
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; running it again will finish the update")
	case err == nil && summary.Failed > 0:
		return fmt.Errorf("%s failed", countOf(summary.Failed, "link"))
	}
	return err
}

// printEvent prints failures to standard error. Standard output gets the rest, or with --json every event.
func (c linksUpdateCmd) printEvent(t terminal, event client.UpdateEvent) (err error) {
	if event.Type == "failure" {
		fmt.Fprintf(t.err, "%s: %s\n", printable(event.ShortURL), printable(event.Detail))
	}
	switch {
	case c.Remote.JSON:
		return printJSON(t.out, event)
	case event.Type == "link":
		_, err = fmt.Fprintln(t.out, printable(event.ShortURL)+describeFields(event))
	case event.Type == "summary":
		format := "%s matched, %s changed, %s failed%s\n"
		if c.DryRun {
			format = "Dry run, so nothing was written: %s matched, %s would change, %s would fail%s\n"
		}
		warned := ""
		if event.Warnings > 0 {
			warned = ", " + countOf(event.Warnings, "warning")
		}
		_, err = fmt.Fprintf(t.out, format, humanize.Comma(event.Matched), humanize.Comma(event.Changed), humanize.Comma(event.Failed), warned)
	}
	return err
}

// describeFields has an indented line for each field that would change. It cuts no value short, since URLs often differ only at their end.
func describeFields(event client.UpdateEvent) string {
	if event.Before == nil || event.After == nil {
		return ""
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(*event.After)) {
		before, after := valueText((*event.Before)[name]), valueText((*event.After)[name])
		line := name + ": " + orNone(before) + " → " + orNone(after)
		if name == "has_password" {
			line = describePassword(after == "true")
		}
		lines.WriteString("\n  " + printable(line))
	}
	return lines.String()
}
