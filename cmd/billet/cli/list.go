package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type linksListCmd struct {
	Search      []string `arg:"" optional:"" sep:"none" help:"Parts of the key, title, tags or target; a short URL; or host:HOST."`
	Tags        []string `name:"tag" sep:"none" help:"Only links with this tag. Repeat it for links that have them all."`
	URL         string   `name:"url" help:"Only links to this long URL."`
	ExternalID  string   `name:"external-id" placeholder:"ID" help:"Only the link that has this external id."`
	Domain      string   `placeholder:"HOST" help:"Only links on this domain; default is the default one."`
	State       string   `help:"Only links that are active, scheduled, expired, disabled or blocked."`
	CreatedFrom pastTime `placeholder:"TIME" help:"Only links made since this date or time, or in a span such as the last 30d."`
	CreatedTo   pastTime `placeholder:"TIME" help:"Only links made before this time, or up to the end of this date."`
	Owner       string   `help:"Only this owner's links (admins)."`
	Limit       uint     `default:"50" help:"The most links to print; 0 for all."`
	Remote      remote   `embed:""`
}

func (c linksListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	q := client.Query{
		Search: strings.Join(c.Search, " "), Tags: &c.Tags, URL: c.URL, Domain: c.Domain, State: c.State,
		CreatedFrom: c.CreatedFrom.start, CreatedTo: c.CreatedTo.end, Owner: c.Owner, ExternalID: c.ExternalID, Limit: 500,
	}
	if c.Limit > 0 {
		// One link more than the limit shows whether there are more.
		q.Limit = int(min(c.Limit, 499) + 1)
	}
	var table []client.Link
	var count uint
	for l, err := range api.Links(ctx, q) {
		if err != nil {
			return err
		}
		count++
		if c.Limit > 0 && count > c.Limit {
			defer fmt.Fprintln(t.err, "There are more; --limit 0 prints them all.")
			break
		}
		if !c.Remote.JSON {
			table = append(table, l)
		} else if err := printJSON(t.out, l); err != nil {
			return err
		}
	}
	return printList(t, c.Remote, table, []string{"SHORT URL", "TARGET", "TITLE", "TAGS", "CLICKS", "STATE", "OWNER", "CREATED"}, func(l client.Link) []string {
		return []string{l.ShortURL, clip(l.URL, 50), clip(l.Title, 30), clip(strings.Join(l.Tags, ", "), 24), humanize.Comma(l.Clicks), l.State, l.Owner, when(&l.CreatedAt)}
	})
}

type tagsCmd struct {
	Owner  string `help:"Only this owner's tags (admins)."`
	Remote remote `embed:""`
}

func (c tagsCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	tags, err := api.Tags(ctx, c.Owner)
	if err != nil {
		return err
	}
	return printList(t, c.Remote, tags, []string{"TAG"}, func(tag client.Tag) []string { return []string{tag.Name} })
}
