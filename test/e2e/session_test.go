package e2e

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

// page asks the web UI for something. A form makes it a POST.
func (w world) page(server, path, form string, headers ...string) answer {
	w.Helper()
	method := "GET"
	if form != "" {
		method = "POST"
	}
	a, err := send(w.Context(), method, server+path, form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
	w.check(err)
	return a
}

// session signs in, and returns the header that shows it.
func (u user) session() []string {
	u.Helper()
	cookie := u.page(u.api, "/-/sign-in", "token="+u.token).header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly; SameSite=Lax") || strings.Contains(cookie, u.token[len(u.token)-16:]) {
		u.Fatalf("the cookie is %q", cookie)
	}
	return []string{"Cookie", strings.Split(cookie, ";")[0]}
}

func TestASessionWorksOnEveryCreatorAndEndsWithItsToken(t *testing.T) {
	everywhere(t, func(w world) {
		u := w.member()
		session, id := u.session(), strings.Split(u.token, "_")[1]
		expect := func(status int, headers []string) error {
			for _, c := range w.Creators {
				if a := w.page(c.API, "/-/links", "", headers...); a.status != status || !strings.Contains(a.header.Get("Content-Security-Policy"), "default-src 'none'") {
					return fmt.Errorf("%s: got %d, want %d", c.Name, a.status, status)
				}
			}
			return nil
		}
		w.check(expect(200, session))
		for _, forged := range []string{strings.Replace(session[1], id, "admin", 1), strings.Replace(session[1], id+".", id+".9", 1), "billet_session=" + u.token} {
			w.check(expect(303, []string{"Cookie", forged}))
		}
		if a := w.page(u.api, "/-/sign-in?invitation="+strings.TrimPrefix(session[1], "billet_session="), ""); a.status != 401 {
			w.Errorf("a session could be renewed as an invitation: %d", a.status)
		}
		for next, want := range map[string]string{"/-/overview": "/-/overview", "//evil.example/-/": "/-/", "/-/%2e%2e/key": "/-/", `/-/..\key`: "/-/"} {
			if got := w.page(u.api, "/-/sign-in", "token="+u.token+"&next="+url.QueryEscape(next)).header.Get("Location"); got != want {
				w.Errorf("next=%s leads to %s", next, got)
			}
		}
		w.check(w.admin().RevokeToken(w.Context(), id))
		w.check(within(5*time.Second, func() error { return expect(303, session) }))
	})
}

func TestTheFirstServeInvitesItsAdminUntilTheTokenChanges(t *testing.T) {
	w, data := world{T: t}, t.TempDir()
	first := w.role("serve", "--data", data)
	w.check(first.Start())
	w.check(first.Await(time.Minute, func() error { return first.Said("invitation=") }))
	invited := w.page(regexp.MustCompile(`http\S+invitation=\S+`).FindString(first.Output()), "", "")
	session := []string{"Cookie", strings.Split(invited.header.Get("Set-Cookie"), ";")[0]}
	if a := w.page(first.API, "/-/admin/tokens", "", session...); a.status != 200 {
		t.Errorf("the invited admin gets %d", a.status)
	}
	w.check(first.Stop())
	if a := w.page(fresh(t, "--data", data).Creators[0].API, "/-/admin/tokens", "", session...); a.status != 303 {
		t.Errorf("under another admin token, the session gets %d", a.status)
	}
}

func TestEveryPageKeepsToTheCallersRoleAndRefusesOtherSites(t *testing.T) {
	w := single(t)
	member := w.member()
	sessions := [][]string{member.session(), w.newUser(member.owner, "reader").session(), w.member().session(), nil}
	for _, c := range []struct {
		path, form string
		want       [4]int // the member, a reader, another owner, nobody
	}{
		{"/-/", "url=example.com", [4]int{200, 403, 200, 303}},
		{"/-/links/KEY", "", [4]int{200, 200, 404, 303}},
		{"/-/links/KEY/qr.png", "", [4]int{200, 200, 404, 303}},
		{"/-/links/KEY", "title=x&version=1", [4]int{303, 403, 404, 303}},
		{"/-/links/KEY/disable", "x=", [4]int{303, 403, 404, 303}},
		{"/-/links/KEY/delete", "x=", [4]int{303, 403, 404, 303}},
		{"/-/links?owner=" + member.owner, "", [4]int{200, 200, 403, 303}},
		{"/-/overview?owner=" + member.owner, "", [4]int{200, 200, 403, 303}},
		{"/-/admin/domains", "", [4]int{403, 403, 403, 303}},
		{"/-/admin/tokens", "owner=x&role=admin", [4]int{403, 403, 403, 303}},
		{"/-/admin/blocks/1/remove", "x=", [4]int{403, 403, 403, 303}},
		{"/-/api", "", [4]int{200, 200, 200, 200}},
	} {
		for i, session := range sessions {
			l := member.shorten()
			path := strings.Replace(c.path, "KEY", l.Key, 1)
			for _, foreign := range [][]string{{"Sec-Fetch-Site", "same-site"}, {"Origin", "https://evil.example"}} {
				if a := w.page(member.api, path, c.form, slices.Concat(session, foreign)...); c.form != "" && a.status != 403 {
					t.Errorf("%s with %q: got %d", c.path, foreign, a.status)
				}
			}
			if a := w.page(member.api, path, c.form, session...); a.status != c.want[i] {
				t.Errorf("%s %s as caller %d: got %d, want %d", c.path, c.form, i, a.status, c.want[i])
			}
			if after := member.call("GET", "/links/"+l.Key, ""); i > 0 && after.header.Get("ETag") != `"1"` {
				t.Errorf("%s as caller %d changed the link", c.path, i)
			}
		}
	}
	reference := w.page(member.api, "/-/api", "").body
	for route := range w.documentedRoutes() {
		if method, path, _ := strings.Cut(route, " "); !strings.Contains(reference, method+"</span> <code>/api/v1"+path+"</code>") {
			t.Errorf("the API reference lacks %s", route)
		}
	}
	if outside := regexp.MustCompile(`(src|href)="(https?:)?//`).FindString(reference); outside != "" {
		t.Errorf("the API reference needs the network: %s", outside)
	}
}

func TestThePublicMayShortenAndNothingElse(t *testing.T) {
	configured(t, []string{"--public", "--public-rate-limit", "2/h", "--trusted-proxy", "127.0.0.1"}, func(w world) {
		nobody, target := w.as("", "", 0), "example.com/"+unique()
		from := func(address string) []string { return []string{"X-Forwarded-For", address} }
		l := nobody.expect(201, "POST", "/links", `{"url":"`+target+`"}`, from("2001:db8:0:1::1")...)
		w.check(w.leads(l))
		if a := w.page(nobody.api, "/-/", "url="+target, from("2001:db8:0:1::2")...); a.status != 200 || !strings.Contains(a.body, l.ShortURL) || strings.Contains(a.body, "/-/links") {
			w.Errorf("the form gave %d %s", a.status, a.body)
		}
		if a := w.page(nobody.api, "/-/", "url="+target, from("2001:db8:0:1:ffff::3")...); a.status != 429 || a.header.Get("Retry-After") == "" || !strings.Contains(a.body, `value="`+target) {
			w.Errorf("a third request from one /64 gave %d %s", a.status, a.body)
		}
		for _, address := range []string{"2001:db8:0:2::1", "203.0.113.1", "203.0.113.2", "203.0.113.3"} {
			nobody.expect(200, "POST", "/links", `{"url":"`+target+`"}`, from(address)...)
		}

		w.refusal(nobody.call("POST", "/links", `{"url":"example.com","key":"mine"}`), 403, "forbidden", "custom key")
		w.refusal(nobody.call("POST", "/links", `{"url":"example.com","tags":["x"]}`), 403, "forbidden", "only url")
		w.refusal(nobody.call("POST", "/links", `{"url":"example.com"}`, "Sec-Fetch-Site", "cross-site"), 401, "unauthorized", "")
		nobody.expect(401, "POST", "/links", `{"url":"example.com"}`, "Authorization", "Bearer ")
		w.as("", "wrong", 0).expect(401, "POST", "/links", `{"url":"example.com"}`)
		for _, route := range []string{"GET /links", "GET /links/" + l.Key, "PATCH /links/" + l.Key, "POST /links:batch"} {
			method, path, _ := strings.Cut(route, " ")
			nobody.expect(401, method, path, "{}")
		}
		if key, list := w.page(nobody.api, "/-/", "url=example.com&key=mine"), w.page(nobody.api, "/-/links", ""); key.status != 403 || list.status != 303 {
			w.Errorf("in the UI, a custom key gave %d and the list %d", key.status, list.status)
		}
		if !slices.Contains(w.admin().keys(client.Query{Owner: "public"}), l.Key) || strings.Contains(w.Creators[0].Output()+l.CreatedBy, "2001:db8") {
			w.Error("an admin cannot find the link, or the address was kept")
		}
	})
}
