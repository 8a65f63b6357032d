package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/internal/link"
)

type destinationInput struct {
	LinkPath
	UserAgent string `query:"user_agent"`
	Language  string `query:"language" doc:"A code such as de-AT, or a whole Accept-Language header."`
	Country   string `query:"country" doc:"An ISO code of two letters."`
	Query     string `query:"query" doc:"The visitor's query, such as a=1&b=2."`
	Path      string `query:"path" doc:"What follows the key, for a link that forwards paths."`
	At        string `query:"at" doc:"A time in RFC 3339, or a date in UTC. The default is now."`
}

type destinationOutput struct{ Body client.Destination }

func (a *api) destinationRoute() {
	route(a, huma.Operation{
		OperationID: "link-destination", Method: http.MethodGet, Path: "/links/{key}/destination", Tags: []string{"Links"},
		Summary: "Ask where a visitor would go",
	}, a.destination)
}

func (a *api) destination(ctx context.Context, caller auth.Principal, in *destinationInput) (*destinationOutput, error) {
	at, err := link.ParseBound("at", in.At, time.UTC, false)
	if err != nil {
		return nil, err
	}
	d, err := a.Editor.Try(ctx, caller, in.ref(), links.Trial{
		UserAgent: in.UserAgent, Language: in.Language, Country: in.Country, Query: in.Query, Path: in.Path, At: at,
	})
	out := &destinationOutput{client.Destination{Status: d.Status, URL: d.Target, Reason: d.Reason}}
	out.Body.Rule = d.Place.RuleIndex()
	for _, variant := range d.Split {
		out.Body.Split = append(out.Body.Split, client.Variant(variant))
	}
	return out, err
}
