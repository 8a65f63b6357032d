package web_test

import (
	"net/http"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/sso"
	"billet/internal/link"
)

func (b *tab) tagged(key, tag string) {
	b.Create(links.Request{Key: key, Settings: link.Settings{URL: "example.com/" + key, Tags: []string{tag}}})
}

func TestAWrongEditAndADeleteAreSeenAndUndone(t *testing.T) {
	b := memberTab(t)
	b.tagged("sale", "spring")
	wrong := b.settingsOf("sale").fill("url", "example.com/<wrong>", "password", "hunter2").press("Save").follow("History").
		expect(http.StatusOK, "https://example.com/sale → https://example.com/%3Cwrong%3E", "A new password").expectNo("hunter2")
	wrong.press("Go back to version 1").follow("Settings").expectValues("url", "https://example.com/sale")
	wrong.press("Go back to version 1").expect(http.StatusOK, "version 3").expectNo("version 4")

	stale := b.open("links/sale/history")
	deleted := stale.follow("Delete").press("Delete").follow("Undo")
	stale.press("Go back to version 2").expect(http.StatusOK, "Somebody changed this link")
	b.open("links/sale").expect(http.StatusNotFound, "This link is deleted")
	deleted.press("Bring it back").expect(http.StatusOK, "The link is back")
	deleted.press("Bring it back").expect(http.StatusOK, "The link is back")
	b.open("links/never").expect(http.StatusNotFound, "There is no such link")
}

func TestManyLinksAreChangedOnlyAsTheDryRunShowed(t *testing.T) {
	b := memberTab(t)
	for _, key := range []string{"a", "b/c", "d"} {
		b.tagged(key, "spring")
	}
	list := b.open("links?tag=spring")
	list.press("Change ticked").expect(http.StatusOK, "Tick the links")
	list.fill("link", "/b/c").press("Change ticked").fill("switch", "disable").press("See what").press("Change 1 link").expect(http.StatusOK, "Changed 1 link")

	form := list.follow("Change all that match")
	form.press("See what").expect(http.StatusUnprocessableEntity, "nothing to change")
	plan := form.fill("add_tags", "old, 2026").press("See what").expect(http.StatusOK, "Would change 3")
	plan.fill("add_tags", "", "switch", "delete").press("Change 3 links").expect(http.StatusOK, "Nothing is changed yet", "Would be deleted 3")
	plan.press("Change 3 links").expect(http.StatusOK, "Changed 3")
	plan.press("Change 3 links").expect(http.StatusOK, "Matched 3 Would change 0")
	if found := b.List(search.Filter{Tags: []string{"2026"}, State: link.Active}); len(found) != 2 {
		t.Errorf("got %+v", found)
	}
}

func TestAMemberMakesATokenOnAPageOfTheirOwn(t *testing.T) {
	b := memberTab(t).follow("Tokens").expect(http.StatusOK, "Tokens of shop").expectNo("Domains")
	b.fill("name", "Newsletter", "expires_at", "2090-01-02T03:04").press("Make a token").expect(http.StatusOK, "billet_", "Newsletter", "2 Jan 2090")
	for _, page := range []string{"admin/domains", "admin/abuse", "admin/history"} {
		b.open(page).expect(http.StatusForbidden)
	}
}

func TestAVisitorsReportReachesAnAdminAsText(t *testing.T) {
	newTab(t).open("report").expect(http.StatusNotFound)
	b := newTab(t, func(c *creator.Config) { c.Public = true })
	b.tagged("bad", "x")
	form := b.follow("Report a harmful link").fill("reason", "<b>Phishing</b>")
	form.fill("url", "sho.rt/good").press("Send").expect(http.StatusNotFound, "no short link").expectValues("reason", "<b>Phishing</b>")
	for range 2 {
		form.fill("url", "sho.rt/bad").press("Send").expect(http.StatusOK, "Thank you")
	}

	reports := b.open("sign-in").signIn(creatortest.AdminToken).open("admin/abuse").expect(http.StatusOK, "1 report on", "<b>Phishing</b>")
	reports.follow("Block example.com").press("Block it").expect(http.StatusOK, "The host is blocked", "No reports are waiting")
	reports.press("Disable the link").expect(http.StatusOK, "dealt with already")
	b.open("admin/domains/default").fill("owners", "shop\r\n\r\nlegal").press("Save").expectValues("owners", "shop\r\nlegal")
	b.open("admin/history").expect(http.StatusOK, "Block added: example.com", "Abuse report resolved: bad", "Owners: shop, legal")
}

// toProvider sends a tab's requests for the provider over the network, and the rest to the UI.
type toProvider struct {
	ui       http.RoundTripper
	provider *mockoidc.MockOIDC
}

func (p toProvider) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == p.provider.Server.Addr {
		return http.DefaultTransport.RoundTrip(r)
	}
	return p.ui.RoundTrip(r)
}

func TestAPersonSignsInUnderAProxysPathSwitchesOwnersAndKeepsAForm(t *testing.T) {
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	b := newTab(t, func(c *creator.Config) {
		c.SSO = sso.Config{
			Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret,
			UIURL: home, Map: []string{"design=shop:member", "engineering=labs:member"},
		}
	})
	t.Cleanup(func() { b.Check(provider.Server.Close()) })
	b.client.Transport = toProvider{b.client.Transport, provider}
	b.tagged("sale", "spring")

	provider.QueueUser(&mockoidc.MockUser{Subject: "2", Email: "eve@example.com", EmailVerified: true, Groups: []string{"guests"}})
	refused := b.open("links/sale?view=settings").follow("Sign in with single sign-on").expect(http.StatusForbidden, "is in no group")
	page := refused.follow("Sign in with single sign-on").expect(http.StatusOK, "Signed in as jane.doe@example.com, member").fill("title", "Mine")

	// Each page goes on working for the owner that it showed.
	transfer := page.follow("Transfer")
	inLabs := page.press("Switch to labs").expect(http.StatusOK, "No links yet")
	transfer.follow("Download CSV").expect(http.StatusOK, "example.com/sale")
	labsForm := inLabs.reload().expect(http.StatusOK, "No links yet").follow("Shorten").fill("url", "labs.test", "key", "lab")
	page.fill("tags", "ours").fill("title", "").press("Save").expect(http.StatusOK, "Saved", "ours")
	inLabs.press("Sign out").expect(http.StatusOK, "Sign in")

	keptForLabs := labsForm.press("Shorten").expect(http.StatusUnauthorized, "Your session has ended")
	_, shopsToken := b.newToken()
	keptForLabs = keptForLabs.signIn(shopsToken).expect(http.StatusForbidden, "opened for labs, but you are now signed in for shop")
	keptForLabs.follow("Sign in with single sign-on, in a new tab")
	keptForLabs.press("Then go on").press("Shorten").expect(http.StatusOK, "Your short link").press("Sign out")
	if owner := b.Get("lab").Owner; owner != "labs" {
		t.Errorf("the link is %s's", owner)
	}

	kept := page.press("Save").expect(http.StatusUnauthorized, "Your session has ended")
	kept.press("Then go on").expect(http.StatusUnauthorized, "not signed in yet")
	kept.follow("Sign in with single sign-on, in a new tab")
	kept.press("Then go on").expectValues("title", "Mine").press("Save").follow("History").expect(http.StatusOK, "by jane.doe@example.com", "None → Mine")
}
