package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/stats"
	"billet/internal/clicks"
)

type statsInput struct {
	LinkPath
	From string `query:"from" doc:"A date in tz, or a time, taken down to its hour. The default is the link's beginning."`
	To   string `query:"to" doc:"A date in tz, which is included, or a time, taken up to its hour. The default is now."`
	By   string `query:"by" enum:"hour,day" default:"day"`
	Zone string `query:"tz" default:"UTC" doc:"A zone such as Europe/Oslo, or an offset such as +05:30."`
}

type statsOutput struct{ Body client.Stats }

type overviewInput struct {
	Period string `query:"period" enum:"day,week,month" default:"week" doc:"The last 1, 7 or 30 UTC days, today included."`
	Owner  string `query:"owner" doc:"For admins, who otherwise see the whole site."`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" default:"10" doc:"How many links to name."`
}

type overviewOutput struct{ Body client.Overview }

func (a *api) statsRoutes() {
	tags := []string{"Clicks"}
	route(a, huma.Operation{OperationID: "link-stats", Method: http.MethodGet, Path: "/links/{key}/stats", Summary: "Read a link's clicks", Tags: tags}, a.linkStats)
	route(a, huma.Operation{OperationID: "overview", Method: http.MethodGet, Path: "/stats", Summary: "Read an owner's or the site's totals and top links", Tags: tags}, a.overview)
}

func (a *api) linkStats(ctx context.Context, caller auth.Principal, in *statsInput) (*statsOutput, error) {
	r, err := clicks.ParseRange(in.From, in.To, in.By, in.Zone)
	if err != nil {
		return nil, err
	}
	l, err := a.Editor.Find(ctx, caller, in.ref())
	if err != nil {
		return nil, err
	}
	s, err := a.Stats.ForLink(ctx, l, r)
	shares := func(d clicks.Dimension) []client.Share {
		return wireAll(s.Shares[d], func(s clicks.Share) client.Share { return client.Share(s) })
	}
	return &statsOutput{client.Stats{
		Clicks: s.Clicks, BotClicks: s.Bots, ImportedClicks: s.Imported, FirstClickedAt: timeOrNull(s.First), LastClickedAt: timeOrNull(s.Last),
		From: s.From, To: s.To, By: in.By, Zone: r.Zone.String(), Series: wireAll(s.Series, wirePoint),
		Referrers: shares(clicks.Referrers), Countries: shares(clicks.Countries), Devices: shares(clicks.Devices),
		Browsers: shares(clicks.Browsers), Systems: shares(clicks.Systems),
	}}, err
}

func wirePoint(p clicks.Point) client.Point {
	return client.Point{Start: p.Start, Clicks: p.Clicks, BotClicks: p.Bots}
}

func (a *api) overview(ctx context.Context, caller auth.Principal, in *overviewInput) (*overviewOutput, error) {
	days := map[string]int{"day": 1, "week": 7, "month": 30}[in.Period]
	o, err := a.Stats.Overview(ctx, caller, in.Owner, days, in.Limit)
	return &overviewOutput{client.Overview{
		Owner: o.Owner, Period: in.Period, Clicks: o.Clicks, BotClicks: o.Bots, Series: wireAll(o.Series, wirePoint),
		TopLinks: wireAll(o.Top, func(l stats.Counted) client.TopLink {
			return client.TopLink{Key: l.Key, Domain: l.Domain, ShortURL: a.Site.Base.ShortURL(l.Ref), URL: l.URL, Title: l.Title, Owner: l.Owner, Clicks: l.Clicks}
		}),
		Approximate: true,
		Note:        "The totals are exact. Each redirector reports only its top 100 links of a day, so those far down top_links may show too few clicks, or be missing.",
	}}, err
}
