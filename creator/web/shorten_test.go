package web_test

import (
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
)

func public(c *creator.Config) { c.Public = true }

func (b *tab) onlyLink() link.Link {
	b.Helper()
	all := b.List(search.Filter{})
	if len(all) != 1 {
		b.Fatalf("there are %d links", len(all))
	}
	return all[0].Link
}

func (b *tab) change(l link.Link, values link.Settings, fields ...string) {
	b.Helper()
	time.Sleep(time.Millisecond) // so that the edit's time is not the link's own
	_, err := b.Editor.Edit(b.Context(), creatortest.Admin(), l.Ref, links.Patch{Fields: fields, Values: values}, links.Precondition{})
	b.Check(err)
}

func TestReloadingAResultMakesNothing(t *testing.T) {
	for name, b := range map[string]*tab{"member": memberTab(t), "public": newTab(t, public)} {
		result := b.fill("url", "a.test").press("Shorten")
		l := b.onlyLink()
		result.reload().expect(http.StatusOK, "Your short link", "https://sho.rt/"+l.Key)
		b.open("?made="+l.Key).expect(http.StatusOK, "is gone").expectNo("https://a.test")

		b.Check(b.Editor.Delete(t.Context(), creatortest.Admin(), l.Ref, links.Precondition{}))
		result.reload().expect(http.StatusOK, "The link that was made here is gone")
		if left := b.List(search.Filter{}); len(left) != 0 {
			t.Errorf("%s: the reload made %v", name, left)
		}
	}
}

func TestASecondClickOnShortenGivesTheSameNewLink(t *testing.T) {
	for _, key := range []string{"", "mine"} {
		b := memberTab(t)
		for _, page := range b.fill("url", "a.test", "key", key).twice("Shorten") {
			page.expect(http.StatusOK, "Your short link", b.onlyLink().Key)
		}
		time.Sleep(time.Millisecond) // so that the next form is shown after the link was made
		b.reload().fill("url", "a.test", "key", key).press("Shorten").expect(http.StatusOK, "This link was already there")
	}
}

func TestTakingAnExpiredLinksKeyAsksFirst(t *testing.T) {
	for whose, b := range map[string]*tab{"your link": memberTab(t), "shop’s link": adminTab(t)} {
		old := b.Create(links.Request{Key: "sale", Settings: link.Settings{URL: "old.test"}}).Link
		b.change(old, link.Settings{ExpiresAt: time.Date(2020, 5, 6, 12, 0, 0, 0, time.UTC)}, "expires_at")
		asked := b.fill("url", "new.test", "key", "sale").press("Shorten").
			expect(http.StatusConflict, "sho.rt/sale is "+whose+" to https://old.test/, which expired on 6 May 2020", "its 0 clicks")
		asked.press("Shorten").expect(http.StatusConflict, "Replace the expired link")
		if b.Get("sale").ID != old.ID {
			t.Fatal("the link was replaced unasked")
		}
		asked.press("Replace it").expect(http.StatusOK, "Your short link", "https://new.test/")
	}
}

func TestTakingADeletedLinksKeyOffersToBringItBack(t *testing.T) {
	for answer, want := range map[string]string{"Bring it back": "https://old.test/", "Make a new link": "https://new.test/"} {
		b := memberTab(t)
		old := b.Create(links.Request{Key: "sale", Settings: link.Settings{URL: "old.test"}})
		b.Check(b.Editor.Delete(t.Context(), creatortest.Member(), old.Ref, links.Precondition{}))
		b.fill("url", "new.test", "key", "sale").press("Shorten").expect(http.StatusConflict, "was your link to https://old.test/").press(answer).expect(http.StatusOK)
		if got := b.onlyLink().URL; got != want {
			t.Errorf("%s gave %s", answer, got)
		}
	}
}

func TestALinkWithALimitIsNotSharedUnasked(t *testing.T) {
	b := memberTab(t)
	first, second := b.fill("url", "a.test", "max_visits", "1"), b.reload().fill("url", "a.test", "max_visits", "1")
	first.press("Shorten").expect(http.StatusOK, "Your short link")
	asked := second.press("Shorten").expect(http.StatusConflict, "of which 1 visit is left")
	asked.follow("Use the same link").expect(http.StatusOK, "already there", b.onlyLink().Key)
	asked.twice("Make another link")
	if all := b.List(search.Filter{}); len(all) != 2 {
		t.Errorf("there are %d links", len(all))
	}
}

func TestADownloadAfterTheSessionEndedLeadsBackToItsPage(t *testing.T) {
	b := newTab(t)
	b.tagged("k", "x")
	for download, page := range map[string]string{
		"export?format=jsonl": "transfer", "export?format=csv&tag=x": "links?tag=x", "links/k/qr.png": "links/k", "overview?format=csv&range=7d": "overview?range=7d",
	} {
		id, secret := b.newToken()
		b.open("sign-in").signIn(secret)
		b.Revoke(id)
		if at := b.open(download).expect(http.StatusOK, "Your session has ended").signIn(creatortest.AdminToken).address.String(); at != home+page {
			t.Errorf("%s led to %s", download, at)
		}
	}
}

func TestSendingAFormAgainSaysHowItsLinkHasChanged(t *testing.T) {
	b := memberTab(t, func(c *creator.Config) { _ = c.Retention.UnmarshalText([]byte("30d")) })
	form := b.fill("url", "a.test", "tags", "b, a")
	form.press("Shorten")
	first := b.onlyLink()
	b.change(first, link.Settings{Title: "for a moment"}, "title")
	b.change(first, link.Settings{Tags: []string{"a", "b"}}, "title", "tags")
	form.press("Shorten").expect(http.StatusOK, first.Key)

	b.change(first, link.Settings{Tags: []string{"c"}, ExpiresAt: time.Date(2090, 1, 2, 3, 4, 0, 0, time.UTC)}, "tags", "expires_at")
	for _, again := range []*tab{form, b.reload().fill("url", "a.test", "tags", "b, a")} {
		again.press("Shorten").expect(http.StatusConflict, "it has been changed", "Tags a, b c", "Expires None 2090-01-02 03:04")
	}
	form.press("Shorten").twice("Make a new link as typed")
	if made := b.List(search.Filter{Tags: []string{"a"}}); len(made) != 1 || made[0].ID == first.ID {
		t.Errorf("the links as typed are %v", made)
	}
}

func TestASlipInTheURLIsAskedAbout(t *testing.T) {
	for answer, want := range map[string]string{"Use https://a.test/x": "https://a.test/x", "Keep it as typed": "https://https//a.test/x"} {
		b := memberTab(t)
		// The answer must outlast another refusal.
		b.fill("url", "https://https://a.test/x", "key", "a b").press("Shorten").expect(http.StatusUnprocessableEntity, "has its https:// twice").
			press(answer).expect(http.StatusUnprocessableEntity, "may hold letters").fill("key", "").press("Shorten").expect(http.StatusOK)
		if got := b.onlyLink().URL; got != want {
			t.Errorf("%s gave %s", answer, got)
		}
	}
	newTab(t, public).fill("url", "https://a.test/ https://b.test/").press("Shorten").press("Use https://b.test/").expect(http.StatusOK, "Your short link")
}

func TestTheCampaignIsWrittenIntoTheTarget(t *testing.T) {
	b := memberTab(t)
	b.fill("url", "a.test/?id=1#top", "utm_source", "news letter", "utm_medium", "email", "utm_campaign", "q3").press("Shorten")
	if got := b.onlyLink().URL; got != "https://a.test/?id=1&utm_source=news%20letter&utm_medium=email&utm_campaign=q3#top" {
		t.Error(got)
	}
}

func TestThePublicsLimitIsInWords(t *testing.T) {
	b := newTab(t, public, func(c *creator.Config) { _ = c.PublicRateLimit.UnmarshalText([]byte("1/h")) })
	b.fill("url", "a.test").press("Shorten").fill("url", "b.test").press("Shorten").
		expect(http.StatusTooManyRequests, "may create 1 link an hour", "Try again in 60 minutes")
}

func TestAFormSentAfterItsSessionEndedComesBackAsTyped(t *testing.T) {
	for _, change := range []func(*creator.Config){public, func(*creator.Config) {}} {
		b := newTab(t, change)
		b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "a.test"}})
		_, lasting := b.newToken()
		for _, c := range []struct {
			page, button string
			typed        []string
		}{
			{"", "Shorten", []string{"url", "b.test"}},
			{"", "Shorten", []string{"url", "c.test", "key", "c", "expires_at", "2090-01-01T18:00", "utm_source", `"<s>`}},
			{"links/k?view=settings", "Save", []string{"title", "New"}},
			{"links/k?view=settings", "Disable", []string{"tags", "x"}},
			{"links/k/delete", "Delete", nil},
		} {
			id, secret := b.newToken()
			form := b.open("sign-in").signIn(secret).open(c.page).fill(c.typed...)
			b.Revoke(id)
			before := b.List(search.Filter{})
			resumed := form.press(c.button).expect(http.StatusUnauthorized, "Your session has ended, so nothing was saved").
				signIn("wrong").signIn(lasting).expect(http.StatusOK).expectValues(c.typed...)
			if after := b.List(search.Filter{}); len(after) != len(before) || after[len(after)-1].Version != before[len(before)-1].Version {
				t.Errorf("%s took effect before it was sent again", c.button)
			}
			resumed.press(c.button).expect(http.StatusOK)
		}
		if left := b.List(search.Filter{Owner: "shop"}); len(left) != 2 {
			t.Errorf("the owner has %v", left)
		}
	}
}

func TestAPageOpenedAfterItsSessionEndedSaysSo(t *testing.T) {
	b := newTab(t).expectNo("session has ended")
	id, secret := b.newToken()
	b.signIn(secret)
	b.Revoke(id)
	b.open("tags").expect(http.StatusOK, "Your session has ended").signIn(creatortest.AdminToken).expect(http.StatusOK, "No tags").
		press("Sign out").expect(http.StatusOK, "Paste your token").expectNo("session has ended")
}

func TestATokenIsMadeOnceAndShownOnce(t *testing.T) {
	form := adminTab(t).open("admin/tokens").fill("owner", "shop")
	result := form.twice("Make a token")[2]
	secret := textOf(result.find("p", "billet_"))
	result.reload().expect(http.StatusOK, "shown only once").expectNo(secret)
	if _, err := form.Authenticator.Authenticate(t.Context(), secret); err != nil || strings.Contains(result.address.String(), secret[20:]) {
		t.Errorf("the token at %s gives %v", result.address, err)
	}
	if tokens, err := form.Tokens.List(t.Context(), creatortest.Admin(), auth.TokenFilter{}); len(tokens) != 1 {
		t.Fatalf("got %v, %v", tokens, err)
	}
	for _, page := range result.follow("Revoke").twice("Revoke") {
		page.expect(http.StatusOK, "No tokens yet")
	}
	form.press("Make a token").expect(http.StatusNotFound, "has since been revoked", "No tokens yet")
}

func TestAnUnknownKeyOpensTheFormWhichWarnsOfBraces(t *testing.T) {
	b := memberTab(t)
	b.open("?key=team%2Fwiki").fill("url", "a.test/{path}").press("Shorten").expect(http.StatusOK, "https://sho.rt/team/wiki", "is not filled from the visit")
}

func TestOpenSearchNeedsNoSession(t *testing.T) {
	_, ui := creatortest.New(t).Transports()
	w := httptest.NewRecorder()
	ui.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/-/opensearch.xml", nil))
	var description struct {
		URL struct {
			Template string `xml:"template,attr"`
		} `xml:"Url"`
	}
	if err := xml.Unmarshal(w.Body.Bytes(), &description); err != nil || description.URL.Template != "https://sho.rt/{searchTerms}" {
		t.Errorf("got %s, %v", w.Body, err)
	}
}
