package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/abuse"
	"billet/creator/auth"
)

type (
	abuseReportsOutput struct{ Body client.AbuseReportList }
	resolveInput       struct {
		ID   string `path:"id"`
		Body client.Resolution
	}
)

func (a *api) abuseRoutes() {
	tags := []string{"Abuse"}
	route(a, huma.Operation{
		OperationID: "list-abuse-reports", Method: http.MethodGet, Path: "/abuse-reports", Summary: "List the reported links that are waiting (admins)", Tags: tags,
	}, a.abuseReports)
	route(a, huma.Operation{
		OperationID: "resolve-abuse-report", Method: http.MethodPost, Path: "/abuse-reports/{id}/resolve", Tags: tags,
		Summary: "Disable a reported link, block its host, or dismiss the report (admins)",
	}, a.resolveAbuseReport)
}

func (a *api) abuseReports(ctx context.Context, caller auth.Principal, _ *struct{}) (*abuseReportsOutput, error) {
	reports, err := a.Abuse.List(ctx, caller)
	return &abuseReportsOutput{client.AbuseReportList{Reports: wireAll(reports, func(r abuse.Reported) client.AbuseReport {
		return client.AbuseReport{
			ID: r.Name(), Key: r.Key, Domain: r.Domain, ShortURL: a.Site.Base.ShortURL(r.Ref()),
			URL: r.URL, URLNow: r.Link.URL, Hosts: append([]string{}, r.Hosts()...), Owner: r.Link.Owner, State: string(a.Site.State(r.Link)),
			Count: r.Count, Reasons: append([]string{}, r.Reasons...), FirstAt: r.FirstAt, LastAt: r.LastAt,
		}
	})}}, err
}

func (a *api) resolveAbuseReport(ctx context.Context, caller auth.Principal, in *resolveInput) (*struct{}, error) {
	return nil, a.Abuse.Resolve(ctx, caller, in.ID, abuse.Resolution{Action: abuse.Action(in.Body.Action), Host: in.Body.Host, SeenUpTo: in.Body.LastAt})
}
