package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"billet/client"
)

func TestInABrowserRulesAndAPasswordAreSetOnAPhoneAndThenMet(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(300 * time.Millisecond) // so that a second click comes before the page
		fmt.Fprintf(w, "<h1>%s %s from %q</h1>", r.Method, r.URL.Path, r.Referer())
	}))
	defer site.Close()
	f := single(t)
	b, u := f.browser(), f.member()
	l := u.create(client.CreateRequest{URL: site.URL + "/main", Key: unique() + "/app"})
	b.signIn(u)
	b.do(chromedp.EmulateViewport(360, 740))
	b.click(".links a.short-url")
	b.openTab("settings")
	b.expectInSight("#save")
	b.fill("password", "open sesame")
	b.fill("max_visits", "1")
	b.click("#save")
	b.openTab("rules")

	b.eval(`document.querySelector(".rule").open = true; document.querySelector("[value=desktop]").click(); ""`)
	b.fill("rules[0].if.before", "2090-01-01T18:00")
	b.fill("rules[0].if.countries", "UK")
	b.fill("rules[0].url", site.URL+"/desktop")
	b.runAndAwaitPage(`document.getElementById("save").click()`)
	b.expectInSight(".rule .error")
	if overflows := b.eval("String(document.documentElement.scrollWidth > innerWidth)"); overflows != "false" {
		t.Error("the page is wider than a phone")
	}
	b.fill("rules[0].if.countries", "")
	b.fill("visitor", "windows")
	b.runAndAwaitPage(`document.querySelector("#try button").click()`)
	b.expectText("#destination", "/desktop")
	b.expectInSight("#destination")
	b.expectAsksBeforeLeaving(true)
	b.doubleClick("#save")
	b.expectText(".notice", "Saved")
	saved, err := u.Get(t.Context(), l.Ref())
	f.check(err)
	inOslo := time.Date(2090, 1, 1, 17, 0, 0, 0, time.UTC)
	if len(saved.Rules) != 1 || !saved.Rules[0].If.Before.Equal(inOslo) || !saved.HasPassword || saved.Version != 3 {
		t.Fatalf("got %+v", saved)
	}

	b.open(l.ShortURL)
	b.typeAndSubmit("wrong")
	b.expectText("#problem", "wrong")
	b.fill("password", "open sesame")
	b.doubleClick("button")
	b.expectText("h1", `GET /desktop from ""`)
	b.open(l.ShortURL)
	b.expectText("h1", "gone")
}

// A browser scrolls to the focus as soon as it has that element's tag, which on a slow line is before what the element says.
func TestInABrowserAnAnswerIsInSightThoughItsPageCameInPieces(t *testing.T) {
	t.Parallel()
	f := single(t)
	b, u := f.browser(), f.member()
	l := u.shorten()
	creator, err := url.Parse(u.api)
	f.check(err)
	proxy := httputil.NewSingleHostReverseProxy(creator)
	slowLine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		for piece := range strings.SplitAfterSeq(answer.Body.String(), `tabindex="-1" autofocus>`) {
			fmt.Fprintf(w, "%s", piece)
			if r.Method == http.MethodPost && http.NewResponseController(w).Flush() == nil {
				time.Sleep(time.Second)
			}
		}
	}))
	defer slowLine.Close()
	u.api = slowLine.URL
	b.signIn(u)
	b.do(chromedp.EmulateViewport(360, 740))
	b.click(".links a.short-url")
	b.openTab("rules")
	b.runAndAwaitPage(`document.querySelector("#try button").click()`)
	b.expectText("#destination", l.URL)
	b.expectInSight("#destination")
}
