package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed/receiver"
)

func (b browser) expectCount(selector string, want int) {
	b.Helper()
	if got := b.eval(fmt.Sprintf("String(document.querySelectorAll(%q).length)", selector)); got != fmt.Sprint(want) {
		b.Fatalf("%s has %s of %s, want %d", b.eval("location.href"), got, selector, want)
	}
}

// openUntil reloads a page until it has an element, as one that shows clicks has after a flush.
func (b browser) openUntil(address, selector string) {
	b.Helper()
	b.eventually(time.Minute, func() error {
		if b.open(address); b.text(selector) == "" {
			return fmt.Errorf("%s has no %s", address, selector)
		}
		return nil
	})
}

func TestInABrowserEventsAreNewestFirstAndSayWhatChanged(t *testing.T) {
	t.Parallel()
	f := privateSingle(t)
	b, u := f.browser(), f.member()
	sale := u.create(client.CreateRequest{Key: "sale", URL: "example.com/spring", ExternalID: "order-1042"})
	for range 50 {
		u.shorten()
	}
	f.check(u.Delete(f.Context(), u.shorten().Ref()))
	u.edit(sale, client.Patch{URL: new("example.com/summer/" + strings.Repeat("w", 120)), Title: new("Summer sale"), ClickEvents: new(true)})
	f.browse("GET", sale.ShortURL)

	b.signIn(u)
	b.openUntil(u.api+"/-/events", ".events .clicked")
	b.expectText(".events .pill", "Clicked|Edited|Deleted|Created")
	b.expectText(".events li:nth-child(1) .about", "by a visitor with Chrome")
	b.expectText(".events li:nth-child(2) .about", "https://example.com/spring → https://example.com/summer/")
	b.expectText("#click-advice", "turn on its click events")
	b.expectFits("events")
	b.click("[rel=next]")
	b.expectCount(".events li", 5)
	b.expectText(".events li:last-child .about", "/sale")
	b.click("[rel=prev]")
	b.expectText(".events li:first-child .pill", "Clicked")

	b.fill("link", sale.ShortURL)
	b.typeAndSubmit("")
	b.expectCount(".events li", 3)
	b.expectFits("events-of-link")
	b.fill("type", client.LinkUpdated)
	b.click("#filters button")
	b.expectCount(".events li", 1)
	b.expectText(".events .about", "Summer sale")

	other := f.member()
	b.signIn(other)
	b.open(u.api + "/-/events?link=sale")
	b.expectCount(".events li", 0)
}

func TestInABrowserAWebhooksTestShowsOnItsCardAndIsSentOnce(t *testing.T) {
	t.Parallel()
	f := privateSingle(t, "--webhook-allow", "127.0.0.1")
	b, u := f.browser(), f.member()
	add := func(status int) (card string, r *receiver.Receiver) {
		r = receiver.Start()
		t.Cleanup(r.Close)
		hook, err := u.CreateWebhook(f.Context(), client.WebhookRequest{URL: r.URL})
		f.check(err)
		f.check(r.Trust(hook.Secret))
		r.Answer(func(client.Event) int { return status })
		return "#" + hook.ID, r
	}
	good, _ := add(http.StatusOK)
	bad, failing := add(http.StatusInternalServerError)

	b.signIn(u)
	b.open(u.api + "/-/webhooks")
	b.runAndAwaitPage(fmt.Sprintf("document.querySelector('%s button').click()", bad))
	b.expectText(bad+" .notice.bad", "the receiver answered 500")
	b.expectText(bad+" .pill", "failing")
	b.expectInSight(bad + " .notice")
	b.expectCount(".notice", 1)
	b.expectFits("webhooks")
	b.reload()
	b.expectCount(bad+" .pill.active", 0)
	b.runAndAwaitPage(fmt.Sprintf("document.querySelector('%s button').click()", good))
	b.expectText(good+" .notice", "accepted the test")
	b.expectCount(".notice", 1)
	b.open(u.api + "/-/events")
	b.back()
	b.reload()
	if _, requests, err := failing.Received(); requests != 1 || err != nil {
		t.Errorf("one test made %d requests; %v", requests, err)
	}
}

func TestInABrowserAReportShowsEveryTargetAndABlockIsAskedAbout(t *testing.T) {
	t.Parallel()
	f := privateSingle(t, "--public")
	b, admin, u := f.browser(), f.admin(), f.member()
	innocent := u.create(client.CreateRequest{URL: "docs.example/guide"})
	bad := u.create(client.CreateRequest{URL: "docs.example", ExpiredURL: "docs.example/over", Rules: []client.Rule{
		{If: client.Condition{Systems: []string{"ios"}}, URL: "evil.example/login/" + strings.Repeat("w", 90)},
	}})
	b.open(admin.api + "/-/report?url=" + url.QueryEscape(bad.ShortURL))
	b.fill("reason", "On my phone it asks for my bank's password.")
	b.click("main button")

	b.signIn(admin)
	b.open(admin.api + "/-/admin/abuse")
	b.expectText(".target", "Once it has expired https://docs.example/over|Rule 1 https://evil.example/login/")
	b.expectFits("abuse-targets")
	b.click(`a[href*="host=docs.example"]`)
	b.expectText("#reach", "It would stop 2 links.")
	b.expectFits("abuse-block")
	b.click("main a.button")
	b.click(`a[href*="host=evil.example"]`)
	b.expectText("#reach", "It would stop 1 link.")
	b.click("button.danger")
	b.expectText(".notice", "The host is blocked")
	f.withinTwoSeconds(func() error { return f.isGone(bad) })

	b.open(admin.api + "/-/admin/blocks")
	b.fill("host", "docs.example")
	b.typeAndSubmit("")
	b.expectText(".question", "It would stop 2 links.")
	b.expectFits("blocks-question")
	// Enter in a field must not be an answer.
	b.fill("reason", "Compromised")
	b.typeAndSubmit("")
	b.expectText(".question", "It would stop 2 links.")
	f.check(f.redirects(innocent))
	b.click(".question button")
	b.expectText(".notice", "Added.")
	f.withinTwoSeconds(func() error { return f.isGone(innocent) })
}

func TestInABrowserAddedAndRemovedAreSaidOnlyWhenTrue(t *testing.T) {
	t.Parallel()
	f := privateSingle(t)
	b, admin := f.browser(), f.admin()
	b.signIn(admin)
	b.open(admin.api + "/-/admin/domains")
	b.fill("host", "go.example")
	// This goes round the page's own guard against a second click, as a browser without JavaScript does.
	b.runAndAwaitPage(`{ const form = document.getElementById("add"); form.submit(); setTimeout(() => form.submit(), 500) }`)
	b.expectText(".notice", "Added.")
	b.fill("host", "go.example")
	b.typeAndSubmit("")
	b.expectText(".notice.warn", "was there already")

	b.click(".records .danger")
	f.check(admin.RemoveDomain(f.Context(), "go.example"))
	b.click("button.danger")
	b.expectText(".notice", "Removed already")
}

func TestInABrowserAReportKeepsItsRangeAndTags(t *testing.T) {
	t.Parallel()
	f := privateSingle(t, "--click-flush", "100ms")
	b, u := f.browser(), f.member()
	both := u.create(client.CreateRequest{URL: "example.com/both", Tags: []string{"spring", "mail"}})
	f.browse("GET", u.create(client.CreateRequest{URL: "example.com/one", Tags: []string{"spring"}}).ShortURL)
	b.signIn(u)
	b.open(u.api + "/-/links/" + both.Key)
	b.expectText("#no-clicks", "No clicks in this range")
	b.expectCount(".chart, .ranking", 0)
	b.expectText(`[aria-label=Range] [aria-current]`, "30d")
	b.expectFits("link-without-clicks")

	f.browse("GET", both.ShortURL)
	b.openUntil(u.api+"/-/overview?tag=spring&tag=mail&range=7d", "#clicks")
	b.eval(`document.getElementById("dates").closest("details").open = true; ""`)
	b.fill("tz", "Asia/Tokyo")
	b.typeAndSubmit("")
	b.click("#filters button")
	b.expectText(`[aria-label=Range] [aria-current]`, "7d")
	b.expectText("#tz", "Asia/Tokyo")
	b.expectText("[name=tag]", "spring|mail")
	b.expectCount(".links li", 1)
	b.expectFits("report-two-tags")

	b.click(`[aria-label=Range] a[href*="range=1y"]`)
	b.expectText("#bar-length", "Each bar is 5 days. The last ends with today")
	b.expectCount(".chart g", 73)
	b.expectFits("report-year")
}
