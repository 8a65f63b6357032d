package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/search"
	"billet/internal/link"
)

type listInput struct {
	Search      string   `query:"q" doc:"Words that must all be in the key, title, tags or target, whole or in part, in any case and with or without accents. Or a short URL. Or host:HOST, for the links to that host and its subdomains."`
	Tags        []string `query:"tag,explode" nullable:"false" doc:"A whole tag. If it is repeated, a link must have them all."`
	URL         string   `query:"url" doc:"The short links of this long URL."`
	ExternalID  string   `query:"external_id" doc:"The link that has this one."`
	Domain      string   `query:"domain" doc:"The short URL's domain, or default for the default one."`
	State       string   `query:"state" doc:"active, scheduled, expired, disabled or blocked."`
	CreatedFrom string   `query:"created_from" doc:"A date in tz, or a time."`
	CreatedTo   string   `query:"created_to" doc:"A date in tz, which is included, or a time, which is not."`
	Zone        string   `query:"tz" default:"UTC" doc:"A zone such as Europe/Oslo, or an offset such as +05:30."`
	Owner       string   `query:"owner" doc:"For admins, who otherwise see everyone's links."`
	Cursor      string   `query:"cursor" doc:"The next_cursor of the page before."`
	Limit       int      `query:"limit" minimum:"1" maximum:"1000" doc:"The default is 50."`
}

type listOutput struct{ Body client.Page }

type tagsInput struct {
	Owner  string `query:"owner" doc:"For admins, who otherwise see everyone's tags."`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

type tagsOutput struct{ Body client.TagPage }

func (a *api) listRoutes() {
	tags := []string{"Links"}
	route(a, huma.Operation{OperationID: "list-links", Method: http.MethodGet, Path: "/links", Summary: "List and search links, newest first", Tags: tags}, a.list)
	route(a, huma.Operation{OperationID: "list-tags", Method: http.MethodGet, Path: "/tags", Summary: "List the tags that are in use", Tags: tags}, a.tags)
}

func (in *listInput) filter() (search.Filter, error) {
	f := search.Filter{Owner: in.Owner, Tags: in.Tags, URL: in.URL, Search: in.Search, Domain: in.Domain, State: link.State(in.State), ExternalID: in.ExternalID}
	zone, err := link.ParseZone(in.Zone)
	if err != nil {
		return f, err
	}
	err = f.SetCreated(in.CreatedFrom, in.CreatedTo, zone)
	return f, err
}

func (a *api) list(ctx context.Context, caller auth.Principal, in *listInput) (*listOutput, error) {
	f, err := in.filter()
	if err != nil {
		return nil, err
	}
	page, err := a.Index.List(ctx, caller, f, in.Cursor, in.Limit)
	return &listOutput{client.Page{Links: wireAll(page.Links, a.wireLink), NextCursor: page.Next, SearchedBackTo: timeOrNull(page.SearchedBackTo)}}, err
}

func (a *api) tags(ctx context.Context, caller auth.Principal, in *tagsInput) (*tagsOutput, error) {
	page, err := a.Index.Tags(ctx, caller, in.Owner, in.Cursor)
	tags := wireAll(page.Names, func(name string) client.Tag { return client.Tag{Name: name} })
	return &tagsOutput{client.TagPage{Tags: tags, NextCursor: page.Next, SearchedBackTo: timeOrNull(page.SearchedBackTo)}}, err
}
