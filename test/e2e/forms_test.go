package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"billet/client"
)

// behindProxy serves the creators in turn under /admin, and returns that address. It
// tells them nothing of that path, and holds back the answers to forms, as a slow connection does.
func (f fixture) behindProxy(start func(http.Handler) *httptest.Server) string {
	var turn atomic.Int64
	server := start(http.StripPrefix("/admin", &httputil.ReverseProxy{
		Transport: f.transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			creator, _ := url.Parse(f.Creators[int(turn.Add(1))%len(f.Creators)].API) // the testbed's own
			r.Out.URL.Scheme, r.Out.URL.Host = creator.Scheme, creator.Host
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodPost {
				time.Sleep(200 * time.Millisecond)
			}
			return nil
		},
		// The browser drops a request at a second click.
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}))
	f.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", proxyHost, 1) + "/admin"
}

func TestFormsHoldUpWhileTwoCreatorsTakeTurns(t *testing.T) {
	t.Parallel()
	f := cluster(t)
	b, u, site := f.browser(), f.member(), f.behindProxy(httptest.NewServer)
	b.open(site + "/")
	b.typeAndSubmit(u.token)

	// A date without a time, in options that were folded away.
	b.do(chromedp.Click(chromedp.CSS("summary")), chromedp.Focus(chromedp.CSS("#expires_at")), chromedp.KeyEvent("01022090"), chromedp.Click(chromedp.CSS("summary")))
	b.fill("url", "example.com/first")
	b.do(chromedp.Click(chromedp.CSS(".joined button")))
	b.expectText("#expires_at-note", "both a date and a time")
	b.expectInSight("#expires_at-note")
	b.fill("expires_at", "")

	b.doubleClick(".joined button")
	b.expectText(".result", "Your short link")
	keys := u.listKeys(client.Query{})
	if len(keys) != 1 {
		t.Fatalf("a double click made %v", keys)
	}
	b.click(".result a.button")
	page := b.eval("location.href") + "?view=settings"
	b.back()
	b.expectText(".result .short", keys[0])
	b.reload()
	b.expectText(".result .short", keys[0])

	// Two tabs.
	b.open(page)
	other := b.anotherTab()
	other.open(page)
	b.fill("url", "example.com/second")
	b.fill("tags", "ours")
	b.doubleClick("#save")
	b.expectText(".notice", "Saved")
	other.fill("title", "New")
	other.fill("tags", "theirs")
	other.typeAndSubmit("")
	other.expectInSight(".question")
	other.expectText(".differences tbody", "Tagstheirsours")
	other.click("#toggle")
	other.expectText(".notice", "Your changes are saved, and the link is disabled")
	if l := u.expect(200, "GET", "/links/"+keys[0], ""); fmt.Sprint(l.URL, l.Title, l.Tags, l.State) != "https://example.com/secondNew[theirs]disabled" {
		t.Errorf("the link is %+v", l)
	}
	other.click("#toggle")
	other.back()
	other.expectText("#state", "active")
	if said := other.text(".notice"); said != "" {
		t.Errorf("after Back, the page says %q", said)
	}

	// The session ends while a form is open.
	f.check(f.admin().RevokeToken(f.Context(), strings.Split(u.token, "_")[1]))
	f.eventually(stepTimeout, func() error {
		for i := range f.Creators {
			if a := u.viaCreator(i).call("GET", "/tags", ""); a.status != 401 {
				return fmt.Errorf("creator %d answers %d", i, a.status)
			}
		}
		return nil
	})
	u = f.newUser(u.owner, "member")
	other.fill("title", "Typed late")
	other.typeAndSubmit("")
	other.expectText(".notice", "Your session has ended")
	other.typeAndSubmit(u.token)
	other.expectText("#title", "Typed late")
	other.expectAsksBeforeLeaving(true)
	other.click("#save")
	other.fill("url", "word")
	other.typeAndSubmit("")
	other.eval(`document.getElementById("edit").dataset.edits = ""`) // as if the person had agreed to leave
	other.press("#more")
	other.click("#delete")
	other.back() // to the answer of a form
	other.expectText("#state", "active")

	// chromedp cannot find its way about a page that the browser had kept, so a script clicks.
	other.runAndAwaitPage(`document.querySelector("#delete").click()`)
	other.doubleClick("button.danger")
	other.expectText(".notice", "The link is deleted")

	// An import's report.
	other.open(site + "/-/transfer")
	other.upload("example.com/imported")
	other.click(".brand")
	other.back()
	other.reload()
	other.expectText("#created", "1")
}

func TestTheSessionAndCopyWorkBehindTLSAndOnPlainHTTP(t *testing.T) {
	t.Parallel()
	f := single(t)
	b, u := f.browser(), f.member()
	for _, site := range []string{f.behindProxy(httptest.NewServer), f.behindProxy(httptest.NewTLSServer)} {
		secure := strings.HasPrefix(site, "https:")
		b.open(site + "/-")
		b.typeAndSubmit(u.token)
		if has := b.eval("String('clipboard' in navigator)"); has != fmt.Sprint(secure) {
			t.Fatalf("at %s, the page has the clipboard API: %s", site, has)
		}
		cookies, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})
		f.check(err)
		var sessions []string
		for _, c := range cookies.Cookies {
			if c.Name == "billet_session" {
				sessions = append(sessions, fmt.Sprint(c.Path, " ", c.HTTPOnly, c.Secure))
			}
		}
		if want := fmt.Sprint("/admin/- ", true, secure); len(sessions) != 1 || sessions[0] != want {
			t.Errorf("at %s, the session cookies are %q, want %q", site, sessions, want)
		}

		b.typeAndSubmit("example.com/" + unique())
		b.do(chromedp.Click(chromedp.CSS(".result [data-copy]")))
		short := b.text(".result .short")
		f.eventually(stepTimeout, func() error {
			b.fill("url", "")
			b.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(kb.ModifierCtrl)))
			if pasted := b.text("#url"); pasted != short {
				return fmt.Errorf("at %s, %q was copied, and %q shown", site, pasted, short)
			}
			return nil
		})

		b.click(`.top a[href$="api"]`)
		b.expectText("pre", "curl "+site+"/api/v1/links")
		if address := b.eval(`document.querySelector("a[href$=json]").href`); address != site+"/api/openapi.json" {
			t.Errorf("at %s, the OpenAPI document is said to be at %s", site, address)
		}
		b.click(".who button")
		b.expectText("h1", "Sign in")
	}
}

func TestThePrintedSignInLinkOpensAFormInTheBrowsersZone(t *testing.T) {
	t.Parallel()
	f := withoutSystem(t)
	b, first := f.browser(), f.newProcess("serve", "--data", t.TempDir())
	f.check(first.Start())
	f.check(first.Await(time.Minute, func() error { return first.Said("invitation=") }))
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/New_York"})
	f.check(err)

	b.open(regexp.MustCompile(`http\S+invitation=\S+`).FindString(first.Output()))
	b.expectText("#expires_at-note", "In America/New York")
	b.fill("expires_at", "2090-01-01T18:00")
	b.typeAndSubmit("example.com")
	b.click(".result a.button")
	b.openTab("settings")
	b.expectText("#expires_at, #expires_at-note", "2090-01-01T18:00|In America/New York")

	const mostTabs = 15
	for presses := 0; b.eval("document.activeElement.id") != "toggle"; presses++ {
		if presses == mostTabs {
			t.Fatalf("Disable is over %d presses of Tab from the top", mostTabs)
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.click(".who button")
	b.expectText("h1", "Sign in")
}
