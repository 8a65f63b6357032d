// Package shlink translates Shlink's REST API, in its versions 1 to 3.
package shlink

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
	"billet/internal/shlinkhealth"
)

// shortenOperation is the one that has its key in the query, and can answer in plain text.
const shortenOperation = "shorten"

type api struct {
	endpoint.Services
	routes endpoint.Routes
}

// New returns the API.
func New(services endpoint.Services) endpoint.API {
	a := &api{Services: services}
	type op = endpoint.Operation
	route := endpoint.NewRoute
	singleVisits := op{Name: "single-visits", Handle: refuseSingleVisits}
	a.routes = endpoint.Routes{
		route("GET /health", op{Name: "health", Kind: endpoint.Open, Handle: a.health}),
		route("GET /mercure-info", op{Name: "mercure-info", Handle: refuseMercure}),

		route("GET /short-urls", op{Name: "list", Kind: endpoint.LargeRead, Handle: a.list}),
		route("POST /short-urls", op{Name: "create", Kind: endpoint.Write, HasBody: true, Handle: a.create}),
		route("GET /short-urls/shorten", op{Name: shortenOperation, Kind: endpoint.Write, Handle: a.shorten}),
		route("GET /short-urls/*/redirect-rules", op{Name: "get-rules", Handle: a.getRules}),
		route("POST /short-urls/*/redirect-rules", op{Name: "set-rules", Kind: endpoint.Write, HasBody: true, Handle: a.setRules}),
		route("GET /short-urls/*/visits", singleVisits),
		route("DELETE /short-urls/*/visits", singleVisits),
		route("GET /short-urls/*", op{Name: "get", Handle: a.get}),
		route("PATCH /short-urls/*", op{Name: "edit", Kind: endpoint.Write, HasBody: true, Handle: a.edit}),
		route("DELETE /short-urls/*", op{Name: "delete", Kind: endpoint.Write, Handle: a.delete}),

		route("GET /tags", op{Name: "list-tags", Kind: endpoint.LargeRead, Handle: a.listTags}),
		route("PUT /tags", op{Name: renameTagOperation, Kind: endpoint.LongWrite, HasBody: true, Handle: a.renameTag}),
		route("DELETE /tags", op{Name: deleteTagsOperation, Kind: endpoint.LongWrite, Handle: a.deleteTags}),
		route("GET /tags/stats", op{Name: "tag-stats", Kind: endpoint.LargeRead, Handle: a.tagStats}),
		route("GET /tags/*/visits", singleVisits),

		route("GET /domains", op{Name: "list-domains", Handle: a.listDomains}),
		route("PATCH /domains/redirects", op{Name: "edit-domain", Kind: endpoint.Write, HasBody: true, Handle: a.editDomain}),
		route("GET /domains/*/visits", singleVisits),

		route("GET /visits", op{Name: "visit-totals", Kind: endpoint.LargeRead, Handle: a.visitTotals}),
		route("GET /visits/non-orphan", singleVisits),
		route("GET /visits/orphan", singleVisits),
		route("DELETE /visits/orphan", singleVisits),
	}
	return a
}

func (a *api) Operations() []endpoint.Operation { return a.routes.Operations() }

var pathPrefix = regexp.MustCompile(`^/rest(/v[1-3]\b)?`)

func (a *api) Route(call *endpoint.Call) (endpoint.Operation, error) {
	return a.routes.Find(call, pathPrefix.ReplaceAllString(call.Request.URL.EscapedPath(), ""))
}

func (a *api) Token(call *endpoint.Call) (string, error) {
	if key := call.Params.Get("apiKey"); key != "" && call.Operation == shortenOperation {
		return key, nil
	}
	return strings.TrimSpace(call.Request.Header.Get("X-Api-Key")), nil
}

func (a *api) health(context.Context, *endpoint.Call) (endpoint.Answer, error) {
	if a.Ready() != nil {
		return endpoint.JSON(http.StatusServiceUnavailable, shlinkhealth.New("fail")), nil
	}
	return endpoint.JSON(http.StatusOK, shlinkhealth.New("pass")), nil
}

// refuseMercure answers as a Shlink without that server does. The web client then does without live updates.
func refuseMercure(context.Context, *endpoint.Call) (endpoint.Answer, error) {
	return newProblem(http.StatusNotImplemented, "mercure-not-configured", "Mercure integration not configured", "Billet has no Mercure hub").answer(), nil
}

// hostOf takes a domain as Shlink names it, which may be with a port, or DEFAULT.
func hostOf(domain string) string {
	if domain == "DEFAULT" {
		return ""
	}
	if strings.Contains(domain, "/") {
		return domain // which is then refused as it was typed
	}
	host, _ := link.SplitHost(domain)
	return host
}
