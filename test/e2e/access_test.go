package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func TestEveryRouteAgainstEveryKindOfCaller(t *testing.T) {
	everywhere(t, func(w world) {
		admin, member := w.newUser(unique(), "admin"), w.member()
		callers := []struct {
			name string
			user
		}{
			{"admin", admin}, {"member", member}, {"reader", w.newUser(member.owner, "reader")},
			{"other member", w.member()}, {"other reader", w.newUser(unique(), "reader")},
			{"no token", w.as("", "", 0)}, {"wrong token", w.as("", member.token[:18]+strings.Repeat("x", 32), 0)},
		}
		domain := unique() + ".example"
		// Each caller meets something new, so that one's success cannot decide another's answer.
		aLink := func() string { return member.shorten().Key }
		aToken := func() string { return strings.Split(w.member().token, "_")[1] }
		aBlock := func() string {
			b, err := admin.AddBlock(w.Context(), client.BlockRequest{Host: unique() + ".example"})
			w.check(err)
			return b.ID
		}
		routes := []struct {
			route string
			name  func() string
			body  string
			want  [5]int // in the order of callers; the last two always get 401
		}{
			{"POST /links", nil, `{"url":"example.com","reuse":false}`, [5]int{201, 201, 403, 201, 403}},
			{"POST /links:batch", nil, `{"links":[{"url":"example.com"}]}`, [5]int{200, 200, 403, 200, 403}},
			{"GET /links", nil, "", [5]int{200, 200, 200, 200, 200}},
			{"GET /links?owner=" + member.owner, nil, "", [5]int{200, 200, 200, 403, 403}},
			{"GET /links/{key}", aLink, "", [5]int{200, 200, 200, 404, 404}},
			{"GET /links/{key}/stats", aLink, "", [5]int{200, 200, 200, 404, 404}},
			{"GET /links/{key}/qr", aLink, "", [5]int{200, 200, 200, 404, 404}},
			{"GET /stats", nil, "", [5]int{200, 200, 200, 200, 200}},
			{"GET /stats?owner=" + member.owner, nil, "", [5]int{200, 200, 200, 403, 403}},
			{"PATCH /links/{key}", aLink, `{"title":"x"}`, [5]int{200, 200, 403, 404, 404}},
			{"DELETE /links/{key}", aLink, "", [5]int{204, 204, 403, 404, 404}},
			{"POST /import", nil, "example.com", [5]int{200, 200, 403, 200, 403}},
			{"POST /import?owner=" + member.owner, nil, "example.com", [5]int{200, 200, 403, 403, 403}},
			{"GET /export?owner=" + member.owner, nil, "", [5]int{200, 200, 200, 403, 403}},
			{"POST /tokens", nil, `{"owner":"x","role":"admin"}`, [5]int{201, 403, 403, 403, 403}},
			{"GET /tokens", nil, "", [5]int{200, 403, 403, 403, 403}},
			{"DELETE /tokens/{id}", aToken, "", [5]int{204, 403, 403, 403, 403}},
			{"POST /domains", nil, `{"host":"` + domain + `"}`, [5]int{201, 403, 403, 403, 403}},
			{"GET /domains", nil, "", [5]int{200, 200, 200, 200, 200}},
			{"DELETE /domains/{host}", func() string { return domain }, "", [5]int{204, 403, 403, 403, 403}},
			{"POST /blocks", nil, `{"host":"` + domain + `"}`, [5]int{201, 403, 403, 403, 403}},
			{"GET /blocks", nil, "", [5]int{200, 403, 403, 403, 403}},
			{"DELETE /blocks/{id}", aBlock, "", [5]int{204, 403, 403, 403, 403}},
		}
		untested := w.documentedRoutes()
		for _, r := range routes {
			bare, _, _ := strings.Cut(r.route, "?")
			delete(untested, bare)
			for i, caller := range callers {
				method, path, _ := strings.Cut(r.route, " ")
				if r.name != nil {
					path = regexp.MustCompile(`\{\w+\}`).ReplaceAllLiteralString(path, r.name())
				}
				want := append(r.want[:], 401, 401)[i]
				if a := caller.call(method, path, r.body); a.status != want {
					w.Errorf("%s as %s: got %d %.200s, want %d", r.route, caller.name, a.status, a.body, want)
				}
			}
		}
		if len(untested) > 0 {
			w.Errorf("the table lacks %q", slices.Sorted(maps.Keys(untested)))
		}

		// Another owner's link looks like none at all, however it is asked for.
		l, other := member.shorten(), callers[3]
		if theirs, none := other.call("GET", "/links/"+l.Key, ""), other.call("GET", "/links/"+unique(), ""); theirs.body != none.body {
			w.Errorf("%s differs from %s", theirs.body, none.body)
		}
		for _, q := range []client.Query{{}, {Search: l.Key}, {Search: l.ShortURL}, {URL: l.URL}} {
			if slices.Contains(other.keys(q), l.Key) || !slices.Contains(callers[2].keys(q), l.Key) {
				w.Errorf("%+v shows the link to the wrong owner", q)
			}
		}
	})
}

// documentedRoutes reads the OpenAPI document, which needs no token.
func (w world) documentedRoutes() map[string]bool {
	a, err := send(w.Context(), "GET", w.Creators[0].API+"/api/openapi.json", "")
	w.check(err)
	var doc struct {
		Paths map[string]map[string]json.RawMessage
	}
	w.check(json.Unmarshal([]byte(a.body), &doc))
	routes := map[string]bool{}
	for path, methods := range doc.Paths {
		for method := range methods {
			routes[strings.ToUpper(method)+" "+strings.TrimPrefix(path, "/api/v1")] = true
		}
	}
	if !routes["POST /links"] {
		w.Fatalf("the document has the routes %v", routes)
	}
	return routes
}

func TestATokenIsShownOnceAndEndsEverywhereWithinFiveSeconds(t *testing.T) {
	everywhere(t, func(w world) {
		admin, u := w.admin(), w.member()
		id, secret := strings.Split(u.token, "_")[1], strings.Split(u.token, "_")[2]
		l := u.via(1).shorten()
		u.edit(l, client.Patch{Title: new("x")})
		if list := admin.call("GET", "/tokens", "").body; !strings.Contains(list, id) || strings.Contains(list, secret) || strings.Contains(list, "hash") {
			w.Errorf("the list is %s", list)
		}
		w.check(admin.RevokeToken(w.Context(), id))
		w.check(within(5*time.Second, func() error {
			for i := range w.Creators {
				if _, err := u.via(i).Get(w.Context(), l.Ref()); statusOf(err) != 401 {
					return fmt.Errorf("creator %d: got %w, want 401", i, err)
				}
			}
			return nil
		}))
		w.check(w.leads(l))

		log := w.Creators[0].Output()
		for _, line := range []string{
			"action=link_edited by_token=" + id + " by_owner=" + u.owner + " link=" + l.Key,
			"action=token_revoked by_token=admin by_owner=admin token=" + id,
		} {
			if !strings.Contains(log, line) {
				w.Errorf("the log lacks %q", line)
			}
		}
		if strings.Contains(log, secret) || strings.Contains(log, w.Token) {
			w.Error("the log holds a token")
		}
	})
}

func TestATokenPastItsRateLimitIsToldHowLongToWait(t *testing.T) {
	everywhere(t, func(w world) {
		token, err := w.admin().CreateToken(w.Context(), client.TokenRequest{Owner: unique(), Role: "member", RateLimit: "3/h"})
		w.check(err)
		u := w.as(token.Owner, token.Token, 0)
		first := u.shorten()
		results, err := u.CreateBatch(w.Context(), []client.CreateRequest{{URL: "example.com/1"}, {URL: "example.com/2"}, {URL: "example.com/3"}})
		w.check(err)
		if limited := slices.DeleteFunc(results, func(r client.Result) bool { return r.Status != 429 }); len(limited) != 1 || limited[0].Error.RetryAfter < 1000 {
			w.Errorf("the rows that were limited are %+v", limited)
		}
		a := u.call("POST", "/links", `{"url":"example.com/4"}`)
		if w.refusal(a, 429, "rate_limited", "3/h"); a.header.Get("Retry-After") == "" {
			w.Error("there is no Retry-After")
		}
		u.expect(200, "POST", "/links", `{"url":"`+first.URL+`"}`)
		w.refusal(w.admin().call("POST", "/tokens", `{"owner":"x","role":"member","rate_limit":"lots"}`), 422, "invalid", "rate_limit:")
	})
}
