package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type linksUpdateCmd struct {
	Filter updateFilter `embed:"" group:"Which links"`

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

// updateFilter has the flags of links list. Each is nil unless it is given, so that an empty one can be refused.
type updateFilter struct {
	Search      []string  `arg:"" optional:"" sep:"none" help:"Parts of the key, title, tags or target; a short URL; or host:HOST."`
	Tags        []string  `name:"tag" sep:"none" help:"Only links with this tag. Repeat it for links that have them all."`
	URL         *string   `name:"url" help:"Only links to this long URL."`
	ExternalID  *string   `name:"external-id" placeholder:"ID" help:"Only the link that has this external id."`
	Domain      *string   `placeholder:"HOST" help:"Only links on this domain; default is the default one."`
	State       *string   `help:"Only links that are active, scheduled, expired, disabled or blocked."`
	CreatedFrom *pastTime `placeholder:"TIME" help:"Only links made since this date or time, or in a span such as the last 30d."`
	CreatedTo   *pastTime `placeholder:"TIME" help:"Only links made before this time, or up to the end of this date."`
	Owner       *string   `help:"Only this owner's links. An admin who names none changes every owner's."`
}

// filter refuses an empty value, with which a script's unset variable would change more links than were meant.
func (f updateFilter) filter() (filter client.Filter, err error) {
	given := func(name string, value *string) string {
		if value == nil {
			return ""
		}
		if strings.TrimSpace(*value) == "" {
			err = fmt.Errorf("%s must not be empty", name)
		}
		return *value
	}
	filter = client.Filter{
		Tags: f.Tags, URL: given("--url", f.URL), ExternalID: given("--external-id", f.ExternalID),
		Domain: given("--domain", f.Domain), State: given("--state", f.State), Owner: given("--owner", f.Owner),
	}
	if f.Search != nil {
		filter.Search = given("the search text", new(strings.Join(f.Search, " ")))
	}
	if f.CreatedFrom != nil {
		filter.CreatedFrom = given("--created-from", new(rfc3339(f.CreatedFrom.start)))
	}
	if f.CreatedTo != nil {
		filter.CreatedTo = given("--created-to", new(rfc3339(f.CreatedTo.end)))
	}
	return filter, err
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
