package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type abuseCmd struct {
	List    abuseListCmd    `cmd:"" help:"List the reported links that are waiting."`
	Disable abuseDisableCmd `cmd:"" help:"Disable a reported link, so that only an admin can enable it."`
	Block   abuseBlockCmd   `cmd:"" help:"Block the host that a link led to when it was reported."`
	Dismiss abuseDismissCmd `cmd:"" help:"Take a report off the list, and leave its link as it is."`
}

type abuseListCmd struct {
	Remote remote `embed:""`
}

func (c abuseListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	reports, err := api.AbuseReports(ctx)
	if err != nil {
		return err
	}
	return printList(t, c.Remote, reports, []string{"ID", "SHORT URL", "REPORTED TARGET", "STATE", "REPORTS", "LAST", "REASONS"}, func(r client.AbuseReport) []string {
		return []string{r.ID, r.ShortURL, clip(r.URL, 50), r.State, humanize.Comma(r.Count), when(&r.LastAt), clip(strings.Join(r.Reasons, "; "), 60)}
	})
}

// oneReport is the arguments of a command on a single report.
type oneReport struct {
	ID     string `arg:"" name:"id" help:"The report's id."`
	Count  int64  `name:"reports" placeholder:"N" help:"The number of reports that the list showed. If there are more by now, nothing is done."`
	Remote remote `embed:""`
}

func (o oneReport) resolve(ctx context.Context, t terminal, resolution client.Resolution) error {
	api, err := o.Remote.client()
	if err != nil {
		return err
	}
	if o.Count > 0 {
		if resolution.LastAt, err = o.lastOfThoseSeen(ctx, api); err != nil {
			return err
		}
	}
	return t.done(api.ResolveAbuseReport(ctx, o.ID, resolution), "Dealt with the report %s.", o.ID)
}

func (o oneReport) lastOfThoseSeen(ctx context.Context, api *client.Client) (time.Time, error) {
	reports, err := api.AbuseReports(ctx)
	i := slices.IndexFunc(reports, func(r client.AbuseReport) bool { return r.ID == o.ID })
	switch {
	case i < 0:
		return time.Time{}, err // resolving it says that there is none
	case reports[i].Count != o.Count:
		return time.Time{}, fmt.Errorf("the link has %d reports by now, so nothing was done", reports[i].Count)
	}
	return reports[i].LastAt, nil
}

type abuseDisableCmd struct {
	Report oneReport `embed:""`
}

func (c abuseDisableCmd) Run(ctx context.Context, t terminal) error {
	return c.Report.resolve(ctx, t, client.Resolution{Action: "disable"})
}

type abuseBlockCmd struct {
	Report oneReport `embed:""`
	Host   string    `help:"The host, unless it is that of the reported target."`
}

func (c abuseBlockCmd) Run(ctx context.Context, t terminal) error {
	return c.Report.resolve(ctx, t, client.Resolution{Action: "block", Host: c.Host})
}

type abuseDismissCmd struct {
	Report oneReport `embed:""`
}

func (c abuseDismissCmd) Run(ctx context.Context, t terminal) error {
	return c.Report.resolve(ctx, t, client.Resolution{Action: "dismiss"})
}
