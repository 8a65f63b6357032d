package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type linksUpdateCmd struct {
	Filter filterArgs `embed:"" group:"Which links"`

	URL        *string      `name:"set-url" group:"What changes" help:"The new target."`
	Settings   settingFlags `embed:"" prefix:"set-" group:"What changes"`
	AddTags    []string     `name:"add-tag" sep:"none" placeholder:"TAG" group:"What changes" help:"A tag to add. Repeatable."`
	RemoveTags []string     `name:"remove-tag" sep:"none" placeholder:"TAG" group:"What changes" help:"A tag to remove. Repeatable."`
	Disable    bool         `xor:"state" group:"What changes" help:"Make them answer 410 until they are enabled."`
	Enable     bool         `xor:"state" group:"What changes" help:"Make them redirect again."`
	Delete     bool         `xor:"state" group:"What changes" help:"Delete them. Each can be restored for 30 days."`
	HandTo     *string      `placeholder:"OWNER" group:"What changes" help:"Give them to another owner, with their clicks (admins)."`

	DryRun bool   `help:"Print the links that would change, but write nothing."`
	Remote remote `embed:""`
}

func (c linksUpdateCmd) request() (client.UpdateRequest, error) {
	filter, filterErr := c.Filter.filter()
	patch, patchErr := c.Settings.patch()
	patch.URL, patch.Owner = c.URL, c.HandTo
	if c.Disable || c.Enable {
		patch.Disabled = &c.Disable
	}
	req := client.UpdateRequest{Filter: filter, Set: &patch, AddTags: c.AddTags, RemoveTags: c.RemoveTags, Delete: c.Delete, DryRun: c.DryRun}
	return req, errors.Join(filterErr, patchErr)
}

func (c linksUpdateCmd) Run(ctx context.Context, t terminal) error {
	req, err := c.request()
	if err != nil {
		return err
	}
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	progress := newProgress(t.err, "links", false)
	summary, err := api.Update(ctx, req, func(event client.UpdateEvent) error {
		if event.Type == "progress" {
			progress.show(event.Matched, 0)
			return nil
		}
		progress.clear()
		return c.printEvent(t, event)
	})
	progress.clear()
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
		_, err = fmt.Fprintln(t.out, printable(event.ShortURL))
	case event.Type == "summary":
		format := "%s matched, %s changed, %s failed\n"
		if c.DryRun {
			format = "Dry run, so nothing was written: %s matched, %s would change, %s would fail\n"
		}
		_, err = fmt.Fprintf(t.out, format, humanize.Comma(event.Matched), humanize.Comma(event.Changed), humanize.Comma(event.Failed))
	}
	return err
}
