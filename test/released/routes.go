package released

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"billet/client"
)

// ListRoutes calls each route that the OpenAPI document does not describe, and
// says how it answered. It changes only links, a token and a block of its own.
func ListRoutes(ctx context.Context, d *Deployment) (Facts, error) {
	admin, err := d.Admin()
	if err != nil {
		return nil, err
	}
	if _, err := admin.Create(ctx, client.CreateRequest{Key: "probe", URL: "https://example.com/probe"}); err != nil {
		return nil, err
	}
	token, err := admin.CreateToken(ctx, client.TokenRequest{Owner: "probe", Role: "reader"})
	if err != nil {
		return nil, err
	}

	p := routeProber{ctx: ctx}
	p.public(d.Redirector.Public)
	p.web(d.Creator.API, d.AdminToken, token.ID)
	for role, process := range d.byRole() {
		p.ops(role, process.Ops)
	}
	if d.Ticket != nil {
		p.ticket(d.Ticket.Ticket)
	}
	return p.facts, p.err
}

type routeProber struct {
	ctx   context.Context
	facts Facts
	err   error
}

// probe sends a request, and records the answer under a subject.
func (p *routeProber) probe(subject, server string, request Request) Response {
	response, err := send(p.ctx, server, request)
	if err != nil {
		p.err = errors.Join(p.err, fmt.Errorf("%s: %w", subject, err))
		return response
	}
	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	// The query of a Location only chooses the next page's message.
	location, _, _ := strings.Cut(response.Header.Get("Location"), "?")
	if location != "" {
		location = resolved(request.Path, location)
		p.facts.add(subject, fmt.Sprintf("answers %d to %s", response.Status, location))
	} else {
		p.facts.add(subject, strings.TrimSpace(fmt.Sprintf("answers %d %s", response.Status, mediaType)))
	}
	return response
}

// resolved returns where a browser would go from a path, since the web UI's addresses are relative.
func resolved(from, location string) string {
	target, err := (&url.URL{Path: from}).Parse(location)
	if err != nil {
		return location
	}
	return target.String()
}

func (p *routeProber) get(listener, server string, paths ...string) {
	for _, path := range paths {
		p.probe(listener+" GET "+path, server, Request{Method: http.MethodGet, Path: path})
	}
}

func (p *routeProber) public(server string) {
	p.get("public", server, "/", "/probe", "/PROBE", "/probe/", "/probe.", "/probe?fbclid=x", "/probe+", "/no-such-key",
		"/robots.txt", "/favicon.ico", "/-/healthz")
	p.probe("public HEAD /probe", server, Request{Method: http.MethodHead, Path: "/probe"})
}

func (p *routeProber) ops(role, server string) {
	p.get(role+" ops", server, "/metrics", "/healthz", "/readyz", "/debug/pprof/", "/debug/pprof/heap", "/debug/pprof/symbol",
		"/debug/pprof/profile?seconds=1", "/debug/pprof/trace?seconds=0.01")
}

func (p *routeProber) ticket(server string) {
	secret := map[string]string{"Billet-Ticket-Secret": ticketSecret}
	p.probe("ticket POST /v1/lease without the secret", server, Request{Method: http.MethodPost, Path: "/v1/lease?count=2"})
	p.probe("ticket POST /v1/raise?floor=1", server, Request{Method: http.MethodPost, Path: "/v1/raise?floor=1", Headers: secret})

	const subject = "ticket POST /v1/lease?count=2"
	response := p.probe(subject, server, Request{Method: http.MethodPost, Path: "/v1/lease?count=2", Headers: secret})
	var lease struct{ First, Count uint64 }
	if json.Unmarshal(response.Body, &lease) == nil && lease.First > 0 {
		p.facts.add(subject, fmt.Sprintf("gives a first ticket and the count %d", lease.Count))
	}
}

var stylesheetPath = regexp.MustCompile(`assets/[^"]+\.css[^"]*`)

// web signs in, and opens each page and sends each form of the web UI.
func (p *routeProber) web(server, adminToken, spareTokenID string) {
	headers := map[string]string{"Content-Type": "application/x-www-form-urlencoded", "Accept": "text/html"}
	call := func(method, path, form string) Response {
		if method == http.MethodPost {
			form += "&form_id=1-" + rand.Text()
		}
		subject := "web " + method + " " + strings.Replace(path, spareTokenID, "{id}", 1)
		return p.probe(subject, server, Request{Method: method, Path: path, Headers: headers, Body: form})
	}
	p.get("web, signed out,", server, "/", "/-/", "/-/links", "/api/openapi.json", "/api/openapi.yaml")
	stylesheet := stylesheetPath.Find(call(http.MethodGet, "/-/sign-in", "").Body)
	p.probe("web GET /-/assets/{name}", server, Request{Method: http.MethodGet, Path: "/-/" + string(stylesheet)})

	signedIn := call(http.MethodPost, "/-/sign-in", "token="+url.QueryEscape(adminToken))
	headers["Cookie"], _, _ = strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
	removeToken := "/-/admin/tokens/" + spareTokenID + "/remove"
	for _, page := range []string{
		"/-/", "/-/api", "/-/links", "/-/links/probe", "/-/links/probe/qr.png", "/-/links/probe/qr.svg", "/-/links/probe/delete",
		"/-/overview", "/-/transfer", "/-/export?format=jsonl", "/-/export?format=csv",
		"/-/admin/tokens", "/-/admin/domains", "/-/admin/blocks", removeToken,
		"/-/tags", "/-/events", "/-/links/probe/history", "/-/admin/history", "/-/admin/abuse", "/-/transfer/sample.csv",
	} {
		call(http.MethodGet, page, "")
	}
	call(http.MethodPost, "/-/", "url=https://example.com/form&key=probe-form")
	call(http.MethodPost, "/-/links/probe", "")
	call(http.MethodPost, "/-/links/probe/disable", "")
	call(http.MethodPost, "/-/links/probe/enable", "")
	call(http.MethodPost, "/-/links/probe/delete", "")
	call(http.MethodPost, "/-/admin/blocks", "host=probe.example")
	call(http.MethodPost, removeToken, "")

	upload := Request{Method: http.MethodPost, Path: "/-/transfer", Headers: maps.Clone(headers),
		Body: "--part\r\nContent-Disposition: form-data; name=file; filename=links.txt\r\n\r\nhttps://example.com/upload\r\n--part--\r\n"}
	upload.Headers["Content-Type"] = "multipart/form-data; boundary=part"
	p.probe("web POST /-/transfer", server, upload)
	call(http.MethodPost, "/-/sign-out", "")
}
