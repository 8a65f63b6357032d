package e2e

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed/targets"
)

func TestTargetsReachTheVisitorAsABrowserWouldHaveReadThem(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		for _, c := range targets.Cases() {
			l, err := u.Create(f.Context(), client.CreateRequest{URL: c.Input})
			if c.Location == "" {
				if statusOf(err) != http.StatusUnprocessableEntity {
					f.Errorf("%s: got %v, want 422", c.Name, err)
				}
				continue
			}
			f.check(err)
			if err := f.visit("", "/"+l.Key, 302, c.Location); err != nil || l.URL != c.Location {
				f.Errorf("%s: stored as %q; %v", c.Name, l.URL, err)
			}
		}
	})
}

func TestTheRedirectsTable(t *testing.T) {
	t.Parallel()
	onEachSystem(t, redirectsTable)
	t.Run("shared port", func(t *testing.T) {
		address := bed.Address()
		f := privateSingle(t, "--redirect-listen", address, "--api-listen", address)
		redirectsTable(f)
		l := f.admin().create(client.CreateRequest{URL: "https://example.com/", Key: "api"})
		f.check(f.redirects(l))
		f.check(f.visit("", "/api/", 302, l.URL))
		f.check(f.visit("", "/", 302, "./-/"))
		f.check(f.visit("", "/-/sign-in", 200, ""))
	})
	t.Run("shared port, public, with a prefix", func(t *testing.T) {
		address := bed.Address()
		f := privateSingle(t, "--redirect-listen", address, "--api-listen", address, "--public", "--base-url", "http://"+address+"/s/")
		for _, path := range []string{"/", "/s", "/s/", "/-"} {
			page, err := (&http.Client{Transport: f.transport}).Get("http://" + address + path)
			f.check(err)
			if f.check(page.Body.Close()); page.StatusCode != http.StatusOK || page.Request.URL.Path != "/-/" {
				f.Errorf("%s gave %d at %s", path, page.StatusCode, page.Request.URL)
			}
		}
	})
}

func redirectsTable(f fixture) {
	u := f.member()
	for status, caching := range map[int]string{301: "private, max-age=90", 302: "no-store", 307: "no-store", 308: "private, max-age=90"} {
		l := u.create(client.CreateRequest{URL: "https://example.com/", RedirectStatus: status})
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			a, err := f.send(method, l.ShortURL, "")
			if err != nil || a.status != status || a.header.Get("Location") != l.URL || a.header.Get("Cache-Control") != caching {
				f.Errorf("%s of a %d link: %+v, %v", method, status, a, err)
			}
		}
	}

	l := u.create(client.CreateRequest{URL: "https://example.com/?a=1&b=2#'<script>"})
	for _, tail := range []string{"", "/", ".", "),", "?fbclid=x", "/?next=http://example.org/x"} {
		f.check(f.visit("", "/"+l.Key+tail, 302, l.URL))
	}
	f.check(f.visit("never-added.example", "/"+l.Key, 302, l.URL))
	preview, err := f.send(http.MethodGet, l.ShortURL+"+", "")
	if err != nil || preview.status != 200 || preview.header.Get("Location") != "" || preview.header.Get("Content-Security-Policy") == "" ||
		!strings.Contains(preview.body, ">https://example.com/?a=1&amp;b=2#&#39;%3Cscript%3E<") {
		f.Errorf("the preview is %+v, %v", preview, err)
	}

	scheduled := u.create(client.CreateRequest{URL: "https://example.com/", StartsAt: time.Now().Add(time.Hour)})
	for _, path := range []string{"/" + unique(), "/" + unique() + "+", "/" + l.Key + "/x", "//" + l.Key, "/robots.txt", "/" + scheduled.Key, "/" + scheduled.Key + "+"} {
		f.check(f.visit("", path, 404, ""))
	}
	f.check(f.visit("", "/-/healthz", 200, ""))
	if a, err := f.send(http.MethodPost, l.ShortURL, "x"); a.status != 405 || a.header.Get("Allow") != "GET, HEAD" {
		f.Errorf("POST: %+v, %v", a, err)
	}

	deleted, disabled, expired := u.shorten(), u.shorten(), u.shorten()
	f.check(u.Delete(f.Context(), deleted.Ref()))
	u.edit(disabled, client.Patch{Disabled: new(true)})
	u.edit(expired, client.Patch{ExpiresAt: new(time.Now().Add(-time.Second))})
	for _, l := range []client.Link{deleted, disabled, expired} {
		f.check(f.isGone(l))
		f.check(f.visit("", "/"+l.Key+"+", 410, ""))
	}
}

func TestVisitorsCanBeSentElsewhereInsteadOfToA404(t *testing.T) {
	t.Parallel()
	const home, lost = "https://example.com/", "https://example.com/lost"
	onEachSystem(t, func(f fixture) { f.check(f.visit("", "/", 404, "")) })
	onEachStore(t, []string{"--home-url", "example.com", "--not-found-url", lost}, func(f fixture) {
		deleted := f.admin().shorten()
		f.check(f.admin().Delete(f.Context(), deleted.Ref()))
		f.check(errors.Join(f.visit("", "/", 302, home), f.visit("", "/"+unique(), 302, lost), f.visit("", "/a/b", 302, lost),
			f.visit("", "/robots.txt", 404, ""), f.isGone(deleted)))
	})
}

func TestAQueryIsForwardedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		const target = "https://example.com/p?z=1&z=%2F#top"
		u := f.member()
		forwards, keeps := u.create(client.CreateRequest{URL: target, ForwardQuery: true}), u.create(client.CreateRequest{URL: target})
		f.check(f.visit("", "/"+forwards.Key+"?b=a+b&a=%0d%0aX:%20y&&50%", 302, "https://example.com/p?z=1&z=%2F&b=a+b&a=%0d%0aX:%20y&&50%#top"))
		f.check(f.visit("", "/"+forwards.Key+"?", 302, target))
		f.check(f.visit("", "/"+keeps.Key+"?b=1", 302, target))
	})
}

func TestCustomKeysInAnyScriptRedirect(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, stem := f.member(), unique()
		for _, key := range []string{stem + "-v1.2_x", stem + "привет", stem + "🎉", stem + "caf\u00e9"} {
			l := u.create(client.CreateRequest{URL: "https://example.com/" + unique(), Key: key})
			f.check(f.redirects(l))
			f.check(f.visit("", "/"+url.PathEscape(strings.ToUpper(key)), 302, l.URL))
			if got, err := u.Get(f.Context(), l.Ref()); got.Key != key {
				f.Errorf("got %+v, %v", got, err)
			}
		}
		decomposed := stem + "cafe\u0301"
		l, err := u.Get(f.Context(), client.Ref{Key: decomposed})
		f.check(err)
		f.check(f.visit("", "/"+url.PathEscape(decomposed), 302, l.URL))
	})
}

func TestABaseURLWithAPrefixSharesItsHostWithASite(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"/s/", "/."} {
		onEachStore(t, []string{"--base-url", "https://example.com" + prefix}, func(f fixture) {
			u := f.admin()
			l := u.create(client.CreateRequest{URL: "https://example.com/about-" + unique()})
			if l.ShortURL != "https://example.com"+prefix+l.Key {
				f.Errorf("the short URL is %s", l.ShortURL)
			}
			f.check(f.visit("example.com", prefix+l.Key+".", 302, l.URL))
			f.check(f.visit("example.com", "/"+l.Key, 404, ""))
			f.expectProblem(u.call("POST", "/links", `{"url":"`+l.ShortURL+`"}`), 422, "invalid", "already a short link")
		})
	}
	t.Run("redirector", func(t *testing.T) {
		f := cluster(t)
		l, r := f.member().shorten(), f.startRedirector("--base-url", "https://example.com/s/")
		f.check(f.viaRedirector(r).visit("", "/s/"+l.Key, 302, l.URL))
	})
}
