package e2e

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

// requestPage asks the web UI for something. A form makes it a POST.
func (f fixture) requestPage(server, path, form string, headers ...string) response {
	f.Helper()
	method := "GET"
	if form != "" {
		method = "POST"
	}
	a, err := f.send(method, server+path, form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
	f.check(err)
	return a
}

// signInCookie signs in, and returns the Cookie header of the session.
func (u user) signInCookie() []string {
	u.Helper()
	cookie := u.requestPage(u.api, "/-/sign-in", "token="+u.token).header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly; SameSite=Lax") || strings.Contains(cookie, u.token[len(u.token)-16:]) {
		u.Fatalf("the cookie is %q", cookie)
	}
	return []string{"Cookie", strings.Split(cookie, ";")[0]}
}

func TestASessionWorksOnEveryCreatorAndEndsWithItsToken(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		session, id := u.signInCookie(), strings.Split(u.token, "_")[1]
		expect := func(status int, headers []string) error {
			for _, c := range f.Creators {
				if a := f.requestPage(c.API, "/-/links", "", headers...); a.status != status || !strings.Contains(a.header.Get("Content-Security-Policy"), "default-src 'none'") {
					return fmt.Errorf("%s: got %d, want %d", c.Name, a.status, status)
				}
			}
			return nil
		}
		f.check(expect(200, session))
		claims, signed, _ := strings.Cut(strings.TrimPrefix(session[1], "billet_session="), ".")
		readable, decodeErr := base64.RawURLEncoding.DecodeString(claims)
		f.check(decodeErr)
		asAdmin := base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(readable), id, "admin", 1)))
		for _, forged := range []string{asAdmin + "." + signed, claims + ".9" + signed, u.token} {
			f.check(expect(303, []string{"Cookie", "billet_session=" + forged}))
		}
		if a := f.requestPage(u.api, "/-/sign-in?invitation="+strings.TrimPrefix(session[1], "billet_session="), ""); a.status != 401 {
			f.Errorf("a session could be renewed as an invitation: %d", a.status)
		}
		for next, want := range map[string]string{"/-/overview": "./overview", "//evil.example/-/": "./", "/-/%2e%2e/key": "./", `/-/..\key`: "./"} {
			if got := f.requestPage(u.api, "/-/sign-in", "token="+u.token+"&next="+url.QueryEscape(next)).header.Get("Location"); got != want {
				f.Errorf("next=%s leads to %s", next, got)
			}
		}
		f.check(f.admin().RevokeToken(f.Context(), id))
		f.check(within(5*time.Second, func() error { return expect(303, session) }))
	})
}

func TestTheFirstServeInvitesItsAdminUntilTheTokenChanges(t *testing.T) {
	t.Parallel()
	f, data := withoutSystem(t), t.TempDir()
	first := f.newProcess("serve", "--data", data)
	f.check(first.Start())
	f.check(first.Await(time.Minute, func() error { return first.Said("invitation=") }))
	invited := f.requestPage(regexp.MustCompile(`http\S+invitation=\S+`).FindString(first.Output()), "", "")
	session := []string{"Cookie", strings.Split(invited.header.Get("Set-Cookie"), ";")[0]}
	if a := f.requestPage(first.API, "/-/admin/tokens", "", session...); a.status != 200 {
		t.Errorf("the invited admin gets %d", a.status)
	}
	f.check(first.Stop())
	if a := f.requestPage(privateSingle(t, "--data", data).Creators[0].API, "/-/admin/tokens", "", session...); a.status != 303 {
		t.Errorf("under another admin token, the session gets %d", a.status)
	}
}

func TestEveryPageKeepsToTheCallersRoleAndRefusesOtherSites(t *testing.T) {
	t.Parallel()
	f := single(t)
	member := f.member()
	sessions := [][]string{member.signInCookie(), f.newUser(member.owner, "reader").signInCookie(), f.member().signInCookie(), nil}
	for _, c := range []struct {
		path, form string
		want       [4]int // the member, a reader, another owner, nobody
	}{
		{"/-/", "url=example.com", [4]int{303, 403, 303, 303}},
		{"/-/links/KEY", "", [4]int{200, 200, 404, 303}},
		{"/-/links/KEY/qr.png", "", [4]int{200, 200, 404, 303}},
		{"/-/links/KEY", "password=a+long+one", [4]int{303, 403, 404, 303}},
		{"/-/links/KEY/disable", "x=", [4]int{303, 403, 404, 303}},
		{"/-/links/KEY/delete", "x=", [4]int{303, 403, 404, 303}},
		{"/-/links?owner=" + member.owner, "", [4]int{200, 200, 403, 303}},
		{"/-/tags?owner=" + member.owner, "", [4]int{200, 200, 403, 303}},
		{"/-/overview?owner=" + member.owner, "", [4]int{200, 200, 403, 303}},
		{"/-/events", "", [4]int{200, 200, 200, 303}},
		{"/-/webhooks/wh_0123456789abcdef/test", "x=", [4]int{404, 403, 404, 303}},
		{"/-/admin/domains", "", [4]int{403, 403, 403, 303}},
		{"/-/admin/tokens", "owner=x&role=admin", [4]int{403, 403, 403, 303}},
		{"/-/admin/blocks/1/remove", "x=", [4]int{403, 403, 403, 303}},
		{"/-/api", "", [4]int{200, 200, 200, 200}},
	} {
		for i, session := range sessions {
			l := member.shorten()
			path := strings.Replace(c.path, "KEY", l.Key, 1)
			for _, foreign := range [][]string{{"Sec-Fetch-Site", "same-site"}, {"Origin", "https://evil.example"}} {
				if a := f.requestPage(member.api, path, c.form, slices.Concat(session, foreign)...); c.form != "" && a.status != 403 {
					t.Errorf("%s with %q: got %d", c.path, foreign, a.status)
				}
			}
			if a := f.requestPage(member.api, path, c.form, session...); a.status != c.want[i] {
				t.Errorf("%s %s as caller %d: got %d, want %d", c.path, c.form, i, a.status, c.want[i])
			}
			if after := member.call("GET", "/links/"+l.Key, ""); i > 0 && after.header.Get("ETag") != `"1"` {
				t.Errorf("%s as caller %d changed the link", c.path, i)
			}
		}
	}
	reference := f.requestPage(member.api, "/-/api", "").body
	for route := range f.documentedRoutes() {
		if method, path, _ := strings.Cut(route, " "); !strings.Contains(reference, method+"</span> <code>/api/v1"+path+"</code>") {
			t.Errorf("the API reference lacks %s", route)
		}
	}
	if outside := regexp.MustCompile(`(src|href)="(https?:)?//`).FindString(reference); outside != "" {
		t.Errorf("the API reference needs the network: %s", outside)
	}
}

func TestThePublicMayShortenAndNothingElse(t *testing.T) {
	t.Parallel()
	onEachStore(t, []string{"--public", "--public-rate-limit", "2/h", "--trusted-proxy", "127.0.0.1"}, func(f fixture) {
		nobody, target := f.as("", "", 0), "example.com/"+unique()
		from := func(address string) []string { return []string{"X-Forwarded-For", address} }
		l := nobody.expect(201, "POST", "/links", `{"url":"`+target+`"}`, from("2001:db8:0:1::1")...)
		f.check(f.redirects(l))
		result := f.requestPage(nobody.api, "/-/", "url="+target, from("2001:db8:0:1::2")...).header.Get("Location")
		if a := f.requestPage(nobody.api, "/-/"+strings.TrimPrefix(result, "./"), ""); a.status != 200 || !strings.Contains(a.body, l.ShortURL) || strings.Contains(a.body, "/-/links") {
			f.Errorf("the form gave %d %s", a.status, a.body)
		}
		if a := f.requestPage(nobody.api, "/-/", "url="+target, from("2001:db8:0:1:ffff::3")...); a.status != 429 || a.header.Get("Retry-After") == "" || !strings.Contains(a.body, `value="`+target) {
			f.Errorf("a third request from one /64 gave %d %s", a.status, a.body)
		}
		for _, address := range []string{"2001:db8:0:2::1", "203.0.113.1", "203.0.113.2", "203.0.113.3"} {
			nobody.expect(200, "POST", "/links", `{"url":"`+target+`"}`, from(address)...)
		}

		f.expectProblem(nobody.call("POST", "/links", `{"url":"example.com","key":"mine"}`), 403, "forbidden", "custom key")
		f.expectProblem(nobody.call("POST", "/links", `{"url":"example.com","tags":["x"]}`), 403, "forbidden", "only url")
		f.expectProblem(nobody.call("POST", "/links", `{"url":"example.com"}`, "Sec-Fetch-Site", "cross-site"), 401, "unauthorized", "")
		nobody.expect(401, "POST", "/links", `{"url":"example.com"}`, "Authorization", "Bearer ")
		f.as("", "wrong", 0).expect(401, "POST", "/links", `{"url":"example.com"}`)
		for _, route := range []string{"GET /links", "GET /links/" + l.Key, "PATCH /links/" + l.Key, "POST /links:batch"} {
			method, path, _ := strings.Cut(route, " ")
			nobody.expect(401, method, path, "{}")
		}
		if key, list := f.requestPage(nobody.api, "/-/", "url=example.com&key=mine"), f.requestPage(nobody.api, "/-/links", ""); key.status != 403 || list.status != 303 {
			f.Errorf("in the UI, a custom key gave %d and the list %d", key.status, list.status)
		}
		if !slices.Contains(f.admin().listKeys(client.Query{Owner: "public"}), l.Key) || strings.Contains(f.Creators[0].Output()+l.CreatedBy, "2001:db8") {
			f.Error("an admin cannot find the link, or the address was kept")
		}
	})
}
