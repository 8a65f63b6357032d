package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"billet/client"
	"billet/internal/resolve"
)

// ask sends one request to a redirector, chosen by its number, and checks the answer.
func (f fixture) ask(redirector int, method, path, body string, status int, location string, headers ...string) response {
	f.Helper()
	if body != "" {
		headers = append(headers, "Content-Type", "application/x-www-form-urlencoded")
	}
	a, err := f.send(method, f.Redirectors[redirector%len(f.Redirectors)].Public+path, body, headers...)
	f.check(err)
	if a.status != status || a.header.Get("Location") != location || location == "" && strings.Contains(a.body, "secret") {
		f.Errorf("%s %s %q: got %d %q, want %d %q", method, path, headers, a.status, a.header.Get("Location"), status, location)
	}
	return a
}

func TestRulesAndSplitsGiveEachVisitorTheSameAnswerEverywhere(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		l := f.member().create(client.CreateRequest{
			URL: "https://example.com/", RedirectStatus: 301,
			Rules: []client.Rule{
				{If: client.Condition{Systems: []string{"ios"}}, URL: "https://example.com/ios"},
				{If: client.Condition{Languages: []string{"de"}}, URL: "https://example.com/de"},
			},
			Split: []client.Variant{{URL: "https://example.com/a", Weight: 1}, {URL: "https://example.com/b", Weight: 1}},
		})
		path := "/" + l.Key
		a := f.ask(0, "GET", path, "", 301, "https://example.com/ios", "User-Agent", resolve.SampleAgentNamed("iphone"), "Accept-Language", "de")
		if a.header.Get("Cache-Control") != "no-store" || a.header.Get("Set-Cookie") != "" {
			f.Errorf("the headers are %v", a.header)
		}
		f.ask(1, "GET", path, "", 301, "https://example.com/de", "Accept-Language", "de-AT,en;q=0.8")
		variants := map[string]bool{}
		for i := range 40 {
			agent := fmt.Sprint(chrome, " visitor/", i)
			first, err := f.send("GET", f.Redirectors[0].Public+path, "", "User-Agent", agent)
			f.check(err)
			f.ask(1, "GET", path, "", 301, first.header.Get("Location"), "User-Agent", agent)
			variants[first.header.Get("Location")] = true
		}
		if len(variants) != 2 {
			f.Errorf("40 visitors got %v", variants)
		}
	})
}

func TestALimitIsExactHoweverManyRace(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		request := client.CreateRequest{URL: "https://example.com/secret", MaxVisits: 25, ExpiredURL: "https://example.com/over"}
		l := u.create(request)
		path := "/" + l.Key
		f.ask(0, "GET", path, "", 200, "", "User-Agent", "Slackbot-LinkExpanding 1.0")
		f.ask(1, "HEAD", path, "", 200, "", "User-Agent", chrome)
		f.ask(0, "GET", path, "", 200, "", "User-Agent", chrome, "Sec-Purpose", "prefetch")
		f.ask(1, "GET", path+"+", "", 200, "", "User-Agent", chrome)
		f.ask(0, "POST", path, "", 303, l.URL)

		var admitted atomic.Int64
		f.inParallel(200, 40, func(i int) error {
			a, err := f.send("GET", f.Redirectors[i%len(f.Redirectors)].Public+path, "", "User-Agent", chrome)
			if location := a.header.Get("Location"); location == l.URL {
				admitted.Add(1)
			} else if err == nil && location != l.ExpiredURL {
				err = fmt.Errorf("got %d %q", a.status, location)
			}
			return err
		})
		after, err := u.Get(f.Context(), l.Ref())
		f.check(err)
		if expired := u.listKeys(client.Query{State: "expired"}); admitted.Load() != 24 || *after.VisitsLeft != 0 || after.State != "expired" || len(expired) != 1 {
			f.Fatalf("%d more were admitted; %d visits are left; it is %s; the expired links are %q", admitted.Load(), *after.VisitsLeft, after.State, expired)
		}

		if raised := u.edit(l, client.Patch{MaxVisits: new(int64(26))}); *raised.VisitsLeft != 1 || raised.State != "active" {
			f.Errorf("after raising the limit: %+v", raised)
		}
		f.withinTwoSeconds(func() error { return f.visit("", path, 200, "") })
		f.ask(1, "GET", path, "", 302, l.URL, "User-Agent", chrome)
		f.ask(0, "POST", path, "", 302, l.ExpiredURL)
		if u.create(request).Key == l.Key {
			f.Error("a link that is used up was reused")
		}
	})
}

func TestAPasswordAndTheVisitsSpentSurviveExportAndImport(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		l := u.create(client.CreateRequest{URL: "https://secret.example/files", Key: unique() + "/Files", Password: "open sésame", MaxVisits: 2, ForwardPath: true, RedirectStatus: 307})
		path := "/" + strings.ToLower(l.Key) + "/a.pdf"
		if form := f.ask(0, "GET", path+"?x=1", "", 401, ""); !strings.Contains(form.body, `action="/`+l.Key+`/a.pdf?x=1"`) {
			f.Errorf("the form is %s", form.body)
		}
		f.ask(0, "GET", "/"+l.Key+"+", "", 401, "")
		f.ask(0, "POST", path, "password=wrong", 401, "")
		f.ask(1, "POST", path, "password=open+s%C3%A9same", 303, l.URL+"/a.pdf")

		if logs := f.Creators[0].Output() + f.Redirectors[0].Output(); strings.Contains(logs, "secret.example") || strings.Contains(logs, "sésame") {
			f.Error("a log has the target or the password")
		}

		var export bytes.Buffer
		f.check(u.Export(f.Context(), &export, client.ExportOptions{}))
		if strings.Contains(export.String(), "same") {
			f.Errorf("the export has the password: %s", &export)
		}
		// The copy is on a port shared with the API, where requests take another way.
		port := bed.Address()
		other := privateSingle(f.T, "--api-listen", port, "--redirect-listen", port)
		_, err := other.admin().Import(f.Context(), &export, client.ImportOptions{}, nil)
		f.check(err)
		other.ask(0, "POST", path, "password=open+s%C3%A9same", 303, l.URL+"/a.pdf")
		other.ask(0, "POST", path, "password=open+s%C3%A9same", 410, "")
	})
}

func TestADomainHasItsOwnPagesAndAppFiles(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		admin, host := f.admin(), unique()+".test"
		const apple, applePath, androidPath = `{"applinks":{"details":[]}}`, "/.well-known/apple-app-site-association", "/.well-known/assetlinks.json"
		_, err := admin.AddDomainWith(f.Context(), client.DomainRequest{Host: host, HomeURL: "example.com/home", AppleAppSiteAssociation: new(json.RawMessage(apple))})
		f.check(err)
		f.check(f.visit(host, "/", 302, "https://example.com/home"))
		f.check(f.visit(host, "/nothing", 404, ""))
		if a := f.ask(1, "GET", applePath, "", 200, "", "Host", host); a.body != apple || a.header.Get("Content-Type") != "application/json" {
			f.Errorf("got %+v", a)
		}

		f.expectProblem(admin.call("PATCH", "/domains/"+host, `{"not_found_url":"https://`+host+`/x"}`), 422, "invalid", "round in a circle")
		f.expectProblem(admin.call("PATCH", "/domains/"+host, `{"assetlinks":{}}`), 422, "invalid", "assetlinks: must be a list")
		f.expectProblem(f.member().call("PATCH", "/domains/"+host, `{}`), 403, "forbidden", "admin")
		_, err = admin.EditDomain(f.Context(), host, client.DomainPatch{NotFoundURL: new("example.com/lost"), AppleAppSiteAssociation: new(json.RawMessage)})
		f.check(err)
		f.withinTwoSeconds(func() error { return f.visit(host, "/no/thing", 302, "https://example.com/lost") })
		f.check(f.visit(host, "/", 302, "https://example.com/home"))
		f.check(f.visit(host, applePath, 404, ""))

		_, err = admin.EditDomain(f.Context(), client.DefaultDomain, client.DomainPatch{AssetLinks: new(json.RawMessage("[]"))})
		f.check(err)
		f.withinTwoSeconds(func() error { return f.visit("", androidPath, 200, "") })
		f.check(f.visit(host, androidPath, 404, ""))
	})
}

func TestListedSitesMayCallTheAPIAndFollowRedirects(t *testing.T) {
	t.Parallel()
	const listed, other = "https://app.test", "https://other.test"
	f := privateSingle(t, "--cors-origin", listed, "--public")
	admin := f.admin()
	path := "/" + admin.shorten().Key
	for origin, want := range map[string]string{listed: listed, other: ""} {
		preflight := f.as("", "", 0).call("OPTIONS", "/links", "", "Origin", origin, "Access-Control-Request-Method", "PATCH", "Access-Control-Request-Headers", "authorization,if-match")
		redirect, err := f.send("GET", f.Redirectors[0].Public+path, "", "Origin", origin)
		f.check(err)
		for _, a := range []response{preflight, redirect, admin.call("GET", "/links", "", "Origin", origin), admin.call("GET", "/links/none", "", "Origin", origin)} {
			if got := a.header.Get("Access-Control-Allow-Origin"); got != want || !strings.Contains(a.header.Get("Vary"), "Origin") {
				t.Errorf("%s got %d with %v", origin, a.status, a.header)
			}
		}
		anonymous := f.as("", "", 0).call("POST", "/links", `{"url":"a.test"}`, "Origin", origin, "Sec-Fetch-Site", "cross-site")
		if (anonymous.status == http.StatusCreated) != (origin == listed) {
			t.Errorf("without a token, %s got %d", origin, anonymous.status)
		}
	}
}
