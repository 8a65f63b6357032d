package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"

	"billet/client"
)

// expectAsksBeforeLeaving checks whether the page would have the browser ask.
func (b browser) expectAsksBeforeLeaving(want bool) {
	b.Helper()
	if asks := b.eval(`String(!dispatchEvent(new Event("beforeunload", {cancelable: true})))`); asks != fmt.Sprint(want) {
		b.Errorf("leaving %s asks: %s", b.eval("location.href"), asks)
	}
}

// leaveAndReturn goes to another page, lets something happen, and presses Back. The browser then fetches the page anew.
func (b browser) leaveAndReturn(meanwhile func()) {
	b.Helper()
	b.click(".brand")
	meanwhile()
	b.eval(`document.cookie = "changed=" + Math.random() + "; Path=/"`) // or the browser might keep the old page whole
	b.back()
}

func TestAfterBackAFormKeepsWhatAnotherTabSaved(t *testing.T) {
	t.Parallel()
	f := single(t)
	b, u := f.browser(), f.member()
	rule := func(system string) *[]client.Rule {
		return &[]client.Rule{{If: client.Condition{Systems: []string{system}}, URL: "https://app.example/"}}
	}
	l := u.create(client.CreateRequest{URL: "example.com", Rules: *rule("ios")})
	b.signIn(u)
	b.open(u.api + "/-/links/" + l.Key + "?view=settings")
	b.expectAsksBeforeLeaving(false)
	b.leaveAndReturn(func() { u.edit(l, client.Patch{RedirectStatus: new(301)}) })
	b.fill("title", "Mine")
	b.runAndAwaitPage(`document.getElementById("save").click()`)

	b.open(u.api + "/-/links/" + l.Key + "?view=rules")
	b.leaveAndReturn(func() { u.edit(l, client.Patch{Rules: rule("android")}) })
	b.runAndAwaitPage(`document.getElementById("save").click()`)
	if l = u.expect(200, "GET", "/links/"+l.Key, ""); fmt.Sprint(l.Title, l.RedirectStatus, l.Rules[0].If.Systems) != "Mine301 [android]" {
		t.Errorf("the link is %+v", l)
	}

	b.open(u.api + "/-/links/" + l.Key + "?view=settings")
	b.do(chromedp.SendKeys(chromedp.CSS("#title"), "!"))
	b.expectInSight(".unsaved")
	b.expectAsksBeforeLeaving(true)
	b.click("#save")
	b.expectAsksBeforeLeaving(false)
}

func TestTicksLastAcrossPagesAndSearchesAndEndWithTheirChange(t *testing.T) {
	t.Parallel()
	f := single(t)
	b, u := f.browser(), f.member()
	u.createMany(24)
	keys := u.listKeys(client.Query{})
	tick := func(key string) { b.press(fmt.Sprintf("[name=link][value=%q]", key)) }
	b.signIn(u)
	b.open(u.api + "/-/links")
	tick(keys[0])
	b.click("[rel=next]")
	tick(keys[21])
	b.expectText("#tick-count", "2 ticked, 1 not on this page")

	b.do(chromedp.SendKeys(chromedp.CSS("#q"), "host:")) // which is refused, and must leave the page as it is
	b.awaitText("#results[aria-busy] #total", "24 links")
	b.fill("q", "")
	b.do(chromedp.SendKeys(chromedp.CSS("#q"), keys[5]))
	b.awaitText("#total", "1 link")
	tick(keys[5])
	b.click("#change-ticked")
	b.fill("switch", "delete")
	b.fill("add_tags", "")
	b.typeAndSubmit("")
	b.click("[name=confirmed]")
	b.expectText(".notice", "Deleted 3 links")
	b.expectText("#q", keys[5])
	if left := u.listKeys(client.Query{}); len(left) != 21 || left[0] != keys[1] {
		t.Errorf("of %v, %v are left", keys, left)
	}

	b.runAndAwaitPage("history.go(-4)")
	b.expectText("#total", "21 links")
	if ticked := b.text("[name=link]:is(:checked, [type=hidden])"); ticked != "" {
		t.Errorf("after Back, %s are ticked", ticked)
	}
}

func TestAnOldPageNeverActsOnWhatItDidNotShow(t *testing.T) {
	t.Parallel()
	f := single(t)
	b, u, key := f.browser(), f.member(), unique()
	old := u.create(client.CreateRequest{URL: "example.com/old", Key: key})
	page := u.api + "/-/links/" + key
	b.signIn(u)

	// Two tabs each set a password.
	b.open(page + "?view=settings")
	other := b.anotherTab()
	other.open(page + "?view=settings")
	other.fill("password", "first")
	other.typeAndSubmit("")
	b.fill("password", "second")
	b.runAndAwaitPage(`document.getElementById("save").click()`)
	b.expectText(".question", "Somebody changed this link")
	b.runAndAwaitPage(`document.querySelector("[data-discards]").click()`)

	// The key gets a new link while a tab asks whether to delete the old one.
	b.open(page + "/delete")
	f.check(u.Delete(f.Context(), old.Ref()))
	other.open(u.api + "/-/")
	other.fill("key", key)
	other.fill("url", "example.com/new")
	other.typeAndSubmit("")
	other.expectText(".question", "Bring it back")
	other.click("[name=replace]")
	b.runAndAwaitPage(`document.querySelector("button.danger").click()`)
	b.expectText("main", "has got a new link")
	u.expect(200, "GET", "/links/"+key, "")

	// Another owner signs in, and then nobody is.
	b.open(u.api + "/-/transfer")
	stranger := f.member()
	other.signIn(stranger)
	b.upload("example.com/imported")
	b.expectText(".notice", "but you are now signed in for")
	if keys := stranger.listKeys(client.Query{}); len(keys) > 0 {
		t.Errorf("the other owner got %v", keys)
	}
	b.signIn(u)
	b.open(u.api + "/-/transfer")
	other.reload()
	other.click(".who button")
	b.runAndAwaitPage(`document.querySelector("a[href*=jsonl]").click()`)
	b.typeAndSubmit(u.token)
	if csv := b.download("a[href*='format=csv']", "billet-*.csv"); !strings.Contains(csv, "example.com/new") {
		t.Errorf("the export is %q", csv)
	}
}

func TestAFormAsksAboutLikelyMistakesInABrowser(t *testing.T) {
	t.Parallel()
	f := single(t)
	b, u := f.browser(), f.member()
	b.signIn(u)
	for range 2 {
		b.fill("max_visits", "1")
		b.fill("url", "example.com/once")
		b.typeAndSubmit("")
	}
	b.click("[name=another]")
	if keys := u.listKeys(client.Query{}); len(keys) != 2 {
		t.Fatalf("two people got %v", keys)
	}

	b.click(".result a.button")
	b.openTab("settings")
	b.fill("expires_at", "2020-01-01T12:00")
	b.fill("expired_url", "https://https://example.com/over")
	b.typeAndSubmit("")
	b.expectInSight(".question")
	b.click(".question button")
	b.expectText(".question", "has passed")
	b.click(".question button")
	b.expectText("#state, #expired_url", "expired|https://example.com/over")
}

func TestAPageKeepsToItsTeamAfterASwitchInAnotherTab(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	withoutSystem(t).check(err)
	address := bed.Address()
	f := privateSingle(t, "--api-listen", address, "--ui-url", "http://"+address, "--oidc-map", "design=shop:member", "--oidc-map", "engineering=labs:member",
		"--oidc-issuer", provider.Issuer(), "--oidc-client-id", provider.ClientID, "--oidc-client-secret", provider.ClientSecret)
	t.Cleanup(func() { f.check(provider.Server.Close()) })
	b, admin := f.browser(), f.admin()
	b.open(admin.api + "/-/transfer")
	b.click("#sso")
	other := b.anotherTab()
	switchToLabs := func() {
		other.open(admin.api + "/-/links")
		other.runAndAwaitPage(`document.querySelector("[name=owner][value=labs]").click()`)
	}
	switchToLabs()
	b.upload("example.com/imported")
	b.expectText("#who, #created", "shop|1")
	switchToLabs()
	if csv := b.download("a[href*='format=csv']", "billet-*.csv"); !strings.Contains(csv, "example.com/imported") {
		t.Errorf("shop's page exported %q", csv)
	}
	if keys := admin.listKeys(client.Query{Owner: "labs"}); len(keys) > 0 {
		t.Errorf("labs got %v", keys)
	}
}

func TestInABrowserAnAdminIsToldWhatDidNotGoAsTyped(t *testing.T) {
	t.Parallel()
	f := privateSingle(t)
	b, admin := f.browser(), f.admin()
	l := f.newUser("shop", "member").shorten()
	b.signIn(admin)
	b.open(admin.api + "/-/admin/domains/default")
	b.fill("owners", "shop, suport")
	b.click("#save")
	b.expectText("#owners", "shop\nsuport")
	b.expectText(".notice.warn", `"suport" has no token`)

	b.open(admin.api + "/-/links/" + l.Key + "/history")
	b.click("#toggle")
	b.click("[name=to]")
	b.expectText(".notice.warn", "It stays disabled")
}
