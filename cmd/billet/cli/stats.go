package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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
	if c.Key == "" && (c.Domain+c.From+c.To+c.Zone != "" || c.By != "day") || c.Key != "" && c.Period+c.Owner != "" {
		return errors.New("--period and --owner go without a key, and the other flags with one")
	}
	if c.Key == "" {
		return c.overview(ctx, t)
	}
	api, ref, err := oneLink{c.Key, c.Domain, c.Remote}.find(ctx)
	if err != nil {
		return err
	}
	s, err := api.Stats(ctx, ref, client.StatsQuery{From: c.From, To: c.To, By: c.By, Zone: cmp.Or(c.Zone, localZone())})
	if err != nil {
		return err
	}
	if c.Remote.JSON {
		return printJSON(t.out, s)
	}
	printTotals(t.out, s.Clicks, s.BotClicks, s.Series, s.By, s.Zone)
	if s.ImportedClicks > 0 {
		fmt.Fprintf(t.out, "%s of the clicks were imported, and have no dates\n", humanize.Comma(s.ImportedClicks))
	}
	if s.LastClickedAt != nil {
		fmt.Fprintf(t.out, "First clicked %s, last %s\n", when(s.FirstClickedAt), when(s.LastClickedAt))
	}
	for _, list := range []struct {
		title  string
		shares []client.Share
	}{{"Referrers", s.Referrers}, {"Countries", s.Countries}, {"Devices", s.Devices}, {"Browsers", s.Browsers}, {"Systems", s.Systems}} {
		printShares(t.out, list.title, list.shares)
	}
	return nil
}

func (c statsCmd) overview(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	o, err := api.Overview(ctx, client.OverviewQuery{Period: c.Period, Owner: c.Owner})
	if err != nil {
		return err
	}
	if c.Remote.JSON {
		return printJSON(t.out, o)
	}
	printTotals(t.out, o.Clicks, o.BotClicks, o.Series, "day", "UTC")
	if len(o.TopLinks) == 0 {
		return nil
	}
	defer fmt.Fprintln(t.err, "\nThe totals are exact; links far down the list may show too few clicks.")
	return printList(t, c.Remote, o.TopLinks, []string{"CLICKS", "SHORT URL", "TARGET", "OWNER"}, func(l client.TopLink) []string {
		return []string{humanize.Comma(l.Clicks), l.ShortURL, clip(l.URL, 50), l.Owner}
	})
}

// localZone names this machine's zone, which package time does not. Its present
// offset would be an hour off for half of the year, so that comes last.
func localZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime") // without it there is only the offset
	}
	if _, within, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = within
	}
	if _, err := time.LoadLocation(name); err != nil || name == "" {
		return time.Now().Format("-07:00")
	}
	return name
}

func printTotals(w io.Writer, clicks, bots int64, series []client.Point, by, zone string) {
	fmt.Fprintf(w, "Clicks: %s, and %s by bots\n\n", humanize.Comma(clicks), humanize.Comma(bots))
	if slices.ContainsFunc(series, func(p client.Point) bool { return p.Clicks > 0 }) {
		printChart(w, series, by, zone)
	}
}

// printChart draws a column for each point, or for each few if there are many.
func printChart(w io.Writer, series []client.Point, by, zone string) {
	const width, height = 62, 6
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	each := (len(series) + width - 1) / width
	var columns []int64
	for points := range slices.Chunk(series, each) {
		var sum int64
		for _, p := range points {
			sum += p.Clicks
		}
		columns = append(columns, sum)
	}
	peak, thickness := slices.Max(columns), min(4, width/len(columns))
	label := humanize.Comma(peak)
	margin := strings.Repeat(" ", len(label))
	for row := int64(height - 1); row >= 0; row-- {
		var line strings.Builder
		for _, clicks := range columns {
			// Rounding up keeps a single click visible.
			eighths := (clicks*height*8+peak-1)/peak - row*8
			line.WriteString(strings.Repeat(string(blocks[min(max(eighths, 0), 8)]), max(1, thickness-1)) + " "[:min(1, thickness-1)])
		}
		fmt.Fprintln(w, strings.TrimRight(label+" │"+line.String(), " "))
		label = margin
	}
	layout, unit := time.DateOnly, by
	if by == "hour" {
		layout = "2006-01-02 15:04"
	}
	if each > 1 {
		unit = fmt.Sprintf("%d %ss", each, by)
	}
	fmt.Fprintf(w, "%s └%s\n%[1]s  %[3]s to %s, by %s (%s)\n\n", margin, strings.Repeat("─", thickness*len(columns)),
		series[0].Start.Format(layout), series[len(series)-1].Start.Format(layout), unit, printable(zone))
}

// printShares shows the largest few; --json has them all.
func printShares(w io.Writer, title string, shares []client.Share) {
	const shown, barWidth = 5, 20
	if len(shares) == 0 {
		return
	}
	var total int64
	for _, s := range shares {
		total += s.Clicks
	}
	fmt.Fprintf(w, "\n%s\n", title)
	for _, s := range shares[:min(shown, len(shares))] {
		fmt.Fprintf(w, "  %-28s %11s %3d%% %s\n", clip(printable(s.Name), 28), humanize.Comma(s.Clicks),
			(s.Clicks*100+total/2)/total, strings.Repeat("█", int((s.Clicks*barWidth+total-1)/total)))
	}
	if len(shares) > shown {
		fmt.Fprintf(w, "  and %d more\n", len(shares)-shown)
	}
}
