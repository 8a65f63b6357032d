package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type statsCmd struct {
	Key    string `arg:"" optional:"" help:"A key, or a whole short URL. With none, your totals and top links."`
	Domain string `placeholder:"HOST" help:"The key's domain, unless it is the default one."`
	From   string `placeholder:"DATE" help:"The first day, or an RFC 3339 time (default: the link's beginning)."`
	To     string `placeholder:"DATE" help:"The last day, or an RFC 3339 time (default: now)."`
	By     string `enum:"hour,day" default:"day" help:"hour or day."`
	Zone   string `name:"tz" placeholder:"ZONE" help:"A time zone, such as Europe/Oslo (default: this machine's)."`
	Period string `placeholder:"week" help:"Without a key: day, week or month."`
	Owner  string `help:"Without a key: this owner's clicks rather than the site's (admins)."`
	Remote remote `embed:""`
}

func (c statsCmd) Run(ctx context.Context, t terminal) error {
	hasLinkFlags := c.Domain != "" || c.From != "" || c.To != "" || c.Zone != "" || c.By != "day"
	hasOverviewFlags := c.Period != "" || c.Owner != ""
	switch {
	case c.Key != "" && !hasOverviewFlags:
		return c.showLink(ctx, t)
	case c.Key == "" && !hasLinkFlags:
		return c.showOverview(ctx, t)
	default:
		return errors.New("--period and --owner go without a key, and the other flags with one")
	}
}

func (c statsCmd) showLink(ctx context.Context, t terminal) error {
	api, ref, err := oneLink{Key: c.Key, Domain: c.Domain, Remote: c.Remote}.find(ctx)
	if err != nil {
		return err
	}
	query := client.StatsQuery{From: c.From, To: c.To, By: c.By, Zone: c.Zone}
	if query.Zone == "" {
		query.Zone = localZone()
	}
	stats, err := api.Stats(ctx, ref, query)
	if err != nil {
		return err
	}
	if c.Remote.JSON {
		return printJSON(t.out, stats)
	}
	printTotals(t.out, stats.Clicks, stats.BotClicks)
	printChart(t.out, stats.Series, stats.By, stats.Zone)
	if stats.ImportedClicks > 0 {
		fmt.Fprintf(t.out, "%s of the clicks were imported, and have no dates\n", humanize.Comma(stats.ImportedClicks))
	}
	if stats.LastClickedAt != nil {
		fmt.Fprintf(t.out, "First clicked %s, last %s\n", when(stats.FirstClickedAt), when(stats.LastClickedAt))
	}
	printBreakdown(t.out, "Referrers", stats.Referrers)
	printBreakdown(t.out, "Countries", stats.Countries)
	printBreakdown(t.out, "Devices", stats.Devices)
	printBreakdown(t.out, "Browsers", stats.Browsers)
	printBreakdown(t.out, "Systems", stats.Systems)
	return nil
}

func (c statsCmd) showOverview(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	overview, err := api.Overview(ctx, client.OverviewQuery{Period: c.Period, Owner: c.Owner})
	if err != nil {
		return err
	}
	if c.Remote.JSON {
		return printJSON(t.out, overview)
	}
	printTotals(t.out, overview.Clicks, overview.BotClicks)
	printChart(t.out, overview.Series, "day", "UTC")
	if len(overview.TopLinks) == 0 {
		return nil
	}
	header := []string{"CLICKS", "SHORT URL", "TARGET", "OWNER"}
	err = printList(t, c.Remote, overview.TopLinks, header, func(l client.TopLink) []string {
		return []string{humanize.Comma(l.Clicks), l.ShortURL, clip(l.URL, 50), l.Owner}
	})
	fmt.Fprintln(t.err, "\nThe totals are exact; links far down the list may show too few clicks.")
	return err
}

func printTotals(w io.Writer, clicks, botClicks int64) {
	fmt.Fprintf(w, "Clicks: %s, and %s by bots\n\n", humanize.Comma(clicks), humanize.Comma(botClicks))
}

// localZone returns the name of this machine's time zone, which package time does
// not reveal. The current offset is only the last resort, because with daylight
// saving time it is an hour off for half of the year.
func localZone() string {
	name, isSet := os.LookupEnv("TZ")
	if !isSet {
		name, _ = os.Readlink("/etc/localtime") // if this fails, the offset is used
	}
	// Either may be a path, such as /usr/share/zoneinfo/Europe/Oslo.
	if _, zone, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = zone
	}
	if _, err := time.LoadLocation(name); err != nil || name == "" {
		return time.Now().Format("-07:00")
	}
	return name
}
