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
	everywhere(t, func(w world) {
		u := w.member()
		for _, c := range targets.Cases() {
			l, err := u.Create(w.Context(), client.CreateRequest{URL: c.Input})
			if c.Location == "" {
				if statusOf(err) != http.StatusUnprocessableEntity {
					w.Errorf("%s: got %v, want 422", c.Name, err)
				}
				continue
			}
			w.check(err)
			if err := w.visit("", "/"+l.Key, 302, c.Location); err != nil || l.URL != c.Location {
				w.Errorf("%s: stored as %q; %v", c.Name, l.URL, err)
			}
		}
	})
}

func TestTheRedirectsTable(t *testing.T) {
	everywhere(t, redirectsTable)
	t.Run("shared port", func(t *testing.T) {
		address := bed.Address()
		w := fresh(t, "--redirect-listen", address, "--api-listen", address)
		redirectsTable(w)
		l := w.admin().create(client.CreateRequest{URL: "https://example.com/", Key: "api"})
		w.check(w.leads(l))
		w.check(w.visit("", "/api/", 302, l.URL))
		w.check(w.visit("", "/", 302, "/-/"))
		w.check(w.visit("", "/-/sign-in", 200, ""))
	})
}

func redirectsTable(w world) {
	u := w.member()
	for status, caching := range map[int]string{301: "private, max-age=90", 302: "no-store", 307: "no-store", 308: "private, max-age=90"} {
		l := u.create(client.CreateRequest{URL: "https://example.com/", RedirectStatus: status})
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			a, err := send(w.Context(), method, l.ShortURL, "")
			if err != nil || a.status != status || a.header.Get("Location") != l.URL || a.header.Get("Cache-Control") != caching {
				w.Errorf("%s of a %d link: %+v, %v", method, status, a, err)
			}
		}
	}

	l := u.create(client.CreateRequest{URL: "https://example.com/?a=1&b=2#'<script>"})
	for _, tail := range []string{"", "/", ".", "),", "?fbclid=x", "/?next=http://example.org/x"} {
		w.check(w.visit("", "/"+l.Key+tail, 302, l.URL))
	}
	w.check(w.visit("never-added.example", "/"+l.Key, 302, l.URL))
	preview, err := send(w.Context(), http.MethodGet, l.ShortURL+"+", "")
	if err != nil || preview.status != 200 || preview.header.Get("Location") != "" || preview.header.Get("Content-Security-Policy") == "" ||
		!strings.Contains(preview.body, ">https://example.com/?a=1&amp;b=2#&#39;%3Cscript%3E<") {
		w.Errorf("the preview is %+v, %v", preview, err)
	}

	scheduled := u.create(client.CreateRequest{URL: "https://example.com/", StartsAt: time.Now().Add(time.Hour)})
	for _, path := range []string{"/" + unique(), "/" + unique() + "+", "/" + l.Key + "/x", "//" + l.Key, "/robots.txt", "/" + scheduled.Key, "/" + scheduled.Key + "+"} {
		w.check(w.visit("", path, 404, ""))
	}
	w.check(w.visit("", "/-/healthz", 200, ""))
	if a, err := send(w.Context(), http.MethodPost, l.ShortURL, "x"); a.status != 405 || a.header.Get("Allow") != "GET, HEAD" {
		w.Errorf("POST: %+v, %v", a, err)
	}

	deleted, disabled, expired := u.shorten(), u.shorten(), u.shorten()
	w.check(u.Delete(w.Context(), deleted.Ref()))
	u.edit(disabled, client.Patch{Disabled: new(true)})
	u.edit(expired, client.Patch{ExpiresAt: new(time.Now().Add(-time.Second))})
	for _, l := range []client.Link{deleted, disabled, expired} {
		w.check(w.gone(l))
		w.check(w.visit("", "/"+l.Key+"+", 410, ""))
	}
}

func TestVisitorsCanBeSentElsewhereInsteadOfToA404(t *testing.T) {
	const home, lost = "https://example.com/", "https://example.com/lost"
	everywhere(t, func(w world) { w.check(w.visit("", "/", 404, "")) })
	configured(t, []string{"--home-url", "example.com", "--not-found-url", lost}, func(w world) {
		deleted := w.admin().shorten()
		w.check(w.admin().Delete(w.Context(), deleted.Ref()))
		w.check(errors.Join(w.visit("", "/", 302, home), w.visit("", "/"+unique(), 302, lost), w.visit("", "/a/b", 302, lost),
			w.visit("", "/robots.txt", 404, ""), w.gone(deleted)))
	})
}

func TestAQueryIsForwardedOnlyWhenAskedFor(t *testing.T) {
	everywhere(t, func(w world) {
		const target = "https://example.com/p?z=1&z=%2F#top"
		u := w.member()
		forwards, keeps := u.create(client.CreateRequest{URL: target, ForwardQuery: true}), u.create(client.CreateRequest{URL: target})
		w.check(w.visit("", "/"+forwards.Key+"?b=a+b&a=%0d%0aX:%20y&&50%", 302, "https://example.com/p?z=1&z=%2F&b=a+b&a=%0d%0aX:%20y&&50%#top"))
		w.check(w.visit("", "/"+forwards.Key+"?", 302, target))
		w.check(w.visit("", "/"+keeps.Key+"?b=1", 302, target))
	})
}

func TestCustomKeysInAnyScriptRedirect(t *testing.T) {
	everywhere(t, func(w world) {
		u, stem := w.member(), unique()
		for _, key := range []string{stem + "-v1.2_x", stem + "привет", stem + "🎉", stem + "caf\u00e9"} {
			l := u.create(client.CreateRequest{URL: "https://example.com/" + unique(), Key: key})
			w.check(w.leads(l))
			w.check(w.visit("", "/"+url.PathEscape(strings.ToUpper(key)), 302, l.URL))
			if got, err := u.Get(w.Context(), l.Ref()); got.Key != key {
				w.Errorf("got %+v, %v", got, err)
			}
		}
		decomposed := stem + "cafe\u0301"
		l, err := u.Get(w.Context(), client.Ref{Key: decomposed})
		w.check(err)
		w.check(w.visit("", "/"+url.PathEscape(decomposed), 302, l.URL))
	})
}

func TestABaseURLWithAPrefixSharesItsHostWithASite(t *testing.T) {
	for _, prefix := range []string{"/s/", "/."} {
		configured(t, []string{"--base-url", "https://example.com" + prefix}, func(w world) {
			u := w.admin()
			l := u.create(client.CreateRequest{URL: "https://example.com/about-" + unique()})
			if l.ShortURL != "https://example.com"+prefix+l.Key {
				w.Errorf("the short URL is %s", l.ShortURL)
			}
			w.check(w.visit("example.com", prefix+l.Key+".", 302, l.URL))
			w.check(w.visit("example.com", "/"+l.Key, 404, ""))
			w.refusal(u.call("POST", "/links", `{"url":"`+l.ShortURL+`"}`), 422, "invalid", "already a short link")
		})
	}
	t.Run("redirector", func(t *testing.T) {
		w := cluster(t)
		l, r := w.member().shorten(), w.role("redirector", "--cassandra", w.Cassandra.Hosts(), "--base-url", "https://example.com/s/")
		w.check(r.Start())
		w.check(w.through(r).visit("", "/s/"+l.Key, 302, l.URL))
	})
}
