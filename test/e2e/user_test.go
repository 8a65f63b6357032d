package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"billet/client"
)

// user calls the API with one token. It never retries, so that a test sees every failure.
type user struct {
	fixture
	*client.Client
	owner, token string
	api          string // the URL of the creator that it calls
}

func (f fixture) as(owner, token string, creator int) user {
	f.Helper()
	api := f.Creators[creator%len(f.Creators)].API
	c, err := client.New(api, token, client.WithRetryFor(0), client.WithHTTPClient(&http.Client{
		Timeout:       2 * time.Minute,
		Transport:     f.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}))
	f.check(err)
	return user{f, c, owner, token, api}
}

func (f fixture) admin() user { return f.as("admin", f.Token, 0) }

func (f fixture) newUser(owner, role string) user {
	f.Helper()
	token, err := f.admin().CreateToken(f.Context(), client.TokenRequest{Owner: owner, Role: role})
	f.check(err)
	return f.as(owner, token.Token, 0)
}

// member returns a new owner with no links.
func (f fixture) member() user { return f.newUser(unique(), "member") }

// viaCreator returns the same user, calling another creator.
func (u user) viaCreator(creator int) user { return u.as(u.owner, u.token, creator) }

func (u user) create(req client.CreateRequest) client.Link {
	u.Helper()
	l, err := u.Create(u.Context(), req)
	u.check(err)
	return l
}

// shorten makes a link to a target that no other link has.
func (u user) shorten() client.Link {
	u.Helper()
	return u.create(client.CreateRequest{URL: "https://example.com/" + unique()})
}

// createMany makes n links, 64 at a time through every creator, and visits each
// on every redirector the moment that its create returns.
func (u user) createMany(n int) []client.Link {
	u.Helper()
	stem := unique()
	callers := []user{u.viaCreator(0), u.viaCreator(1)}
	links := make([]client.Link, n)
	u.inParallel(n, 64, func(i int) error {
		target := fmt.Sprintf("https://example.com/%s/%d", stem, i)
		l, err := callers[i%2].Create(u.Context(), client.CreateRequest{URL: target})
		if err != nil {
			return err
		}
		links[i] = l
		return u.visit("", "/"+l.Key, 302, target)
	})
	u.expectDistinctKeys(links)
	return links
}

func (f fixture) expectDistinctKeys(links []client.Link) {
	f.Helper()
	keys := map[string]bool{}
	for _, l := range links {
		keys[l.Key] = true
	}
	if len(keys) != len(links) {
		f.Fatalf("%d links have %d keys", len(links), len(keys))
	}
}

func (u user) edit(l client.Link, p client.Patch) client.Link {
	u.Helper()
	l, err := u.Edit(u.Context(), l.Ref(), p)
	u.check(err)
	return l
}

func (u user) listKeys(q client.Query) (keys []string) {
	u.Helper()
	for l, err := range u.Links(u.Context(), q) {
		u.check(err)
		keys = append(keys, l.Key)
	}
	return keys
}

// call uses the API as curl would.
func (u user) call(method, path, body string, headers ...string) response {
	u.Helper()
	if u.token != "" {
		headers = append(headers, "Authorization", "Bearer "+u.token)
	}
	a, err := u.send(method, u.api+"/api/v1"+path, body, headers...)
	u.check(err)
	return a
}

// expect calls the API, checks the status, and returns the link in the response.
func (u user) expect(status int, method, path, body string, headers ...string) (l client.Link) {
	u.Helper()
	a := u.call(method, path, body, headers...)
	if a.status != status {
		u.Fatalf("%s %s %.200s: got %d %.300s, want %d", method, path, body, a.status, a.body, status)
	}
	if a.body != "" {
		u.check(json.Unmarshal([]byte(a.body), &l))
	}
	return l
}

// expectProblem checks that a response is an API error with that status and code, whose detail contains says.
func (f fixture) expectProblem(a response, status int, code, says string) {
	f.Helper()
	var p client.Problem
	if json.Unmarshal([]byte(a.body), &p) != nil || a.status != status || p.Status != status || p.Code != code ||
		!strings.Contains(p.Detail, says) || a.header.Get("Content-Type") != "application/problem+json" {
		f.Errorf("got %d %s %.300s, want %d %s saying %q", a.status, a.header.Get("Content-Type"), a.body, status, code, says)
	}
}

// statusOf returns the HTTP status of an API error, and otherwise 0.
func statusOf(err error) int {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return p.Status
	}
	return 0
}
