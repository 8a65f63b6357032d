// Package bitly translates version 4 of Bitly's API.
package bitly

import (
	"cmp"
	"strings"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/httpx"
	"billet/internal/clicks"
)

type api struct {
	endpoint.Services
	routes endpoint.Routes
}

// New returns the API.
func New(services endpoint.Services) endpoint.API {
	a := &api{Services: services}
	type op = endpoint.Operation
	route := endpoint.NewRoute
	a.routes = endpoint.Routes{
		route("POST /v4/shorten", op{Name: "shorten", Kind: endpoint.Write, HasBody: true, Handle: a.create}),
		route("POST /v4/expand", op{Name: "expand", HasBody: true, Handle: a.expand}),

		route("POST /v4/bitlinks", op{Name: "create", Kind: endpoint.Write, HasBody: true, Handle: a.create}),
		route("GET /v4/bitlinks/*/clicks", op{Name: "clicks", Kind: endpoint.LargeRead, Handle: a.clicks}),
		route("GET /v4/bitlinks/*/clicks/summary", op{Name: "clicks-summary", Kind: endpoint.LargeRead, Handle: a.clicksSummary}),
		route("GET /v4/bitlinks/*/referrers", op{Name: "referrers", Kind: endpoint.LargeRead, Handle: a.breakdown("referrers", clicks.Referrers)}),
		route("GET /v4/bitlinks/*/countries", op{Name: "countries", Kind: endpoint.LargeRead, Handle: a.breakdown("countries", clicks.Countries)}),
		route("GET /v4/bitlinks/*", op{Name: "get", Handle: a.get}),
		route("PATCH /v4/bitlinks/*", op{Name: "update", Kind: endpoint.Write, HasBody: true, Handle: a.update}),
		route("DELETE /v4/bitlinks/*", op{Name: "delete", Kind: endpoint.Write, Handle: a.delete}),

		route("GET /v4/user", op{Name: "user", Handle: a.user}),
		route("GET /v4/groups", op{Name: "list-groups", Handle: a.listGroups}),
		route("GET /v4/groups/*/bitlinks", op{Name: "list", Kind: endpoint.LargeRead, Handle: a.list}),
		route("GET /v4/groups/*/tags", op{Name: "list-tags", Kind: endpoint.LargeRead, Handle: a.listTags}),
		route("GET /v4/groups/*", op{Name: "get-group", Handle: a.getGroup}),
	}
	return a
}

func (a *api) Operations() []endpoint.Operation { return a.routes.Operations() }

func (a *api) Route(call *endpoint.Call) (endpoint.Operation, error) {
	return a.routes.Find(call, call.Request.URL.EscapedPath())
}

// Token does not insist on the word Bearer, which npm's client leaves out.
func (a *api) Token(call *endpoint.Call) (string, error) {
	return cmp.Or(httpx.BearerToken(call.Request), strings.TrimSpace(call.Request.Header.Get("Authorization"))), nil
}

// formatTime writes an offset without a colon. The zero time is empty.
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2006-01-02T15:04:05-0700")
}

// originOf is where the caller reached this API, for the addresses that answers hold.
func originOf(call *endpoint.Call) string {
	r := call.Request
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
