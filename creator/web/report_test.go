package web_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"billet/creator/links"
	"billet/internal/link"
)

// campaign has a split with 4 clicks and a plain link with 2, and had 3 clicks a day earlier.
func campaign(t *testing.T) *tab {
	b := memberTab(t)
	split := link.Options{Split: []link.Variant{{URL: "a.test/one", Weight: 1}, {URL: "a.test/two", Weight: 1}}}
	tested := b.Create(links.Request{Key: "tested", Settings: link.Settings{URL: "a.test", Tags: []string{"spring"}, Options: split}}).Link
	plain := b.Create(links.Request{Key: "plain", Settings: link.Settings{URL: "b.test", Tags: []string{"spring"}}}).Link
	untagged := b.Create(links.Request{Key: "untagged", Settings: link.Settings{URL: "c.test"}}).Link
	b.Click(time.Now(), tested, tested, tested, tested, plain, plain, untagged)
	b.Click(time.Now().Add(-24*time.Hour), plain, plain, plain)
	return b
}

func TestAListLeadsToTheReportOnItsTag(t *testing.T) {
	b := campaign(t).open("links?tag=spring").follow("Report on these links").follow("24h")
	b.expect(http.StatusOK, "tagged spring", "Clicks 6 +100% from 3", "Visitors 6 +100% from 3", "a.test/one 2", "b.test/ 2",
		"facebook.com l.facebook.com (3), lm.facebook.com (3) 6", "tested", "plain", "No country is known", "--geoip").expectNo("untagged")
	b.fill("tag", "").press("Show these links").expect(http.StatusOK, "Clicks 7 +133% from 3", "untagged")

	href, _ := attribute(b.find("a", "Download CSV"), "href")
	response, err := b.client.Get(b.resolve(href))
	b.Check(err)
	defer response.Body.Close()
	file, err := io.ReadAll(response.Body)
	if err != nil || !strings.Contains(string(file), "\nlink,tested,4,") || response.Header.Get("Content-Disposition") != "attachment; filename=spring-clicks.csv" {
		t.Errorf("got %v, %v:\n%s", response.Header, err, file)
	}
}

func TestALinksPageShowsItsSplitOverAnyDatesAndNamesABadOne(t *testing.T) {
	b := campaign(t).open("links/tested").expect(http.StatusOK, "Variant 1 a.test/one 2", "Variant 2 a.test/two 2")
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	b.Check(err)
	today := time.Now().In(tokyo)
	first := today.AddDate(0, 0, -6)
	for _, page := range []*tab{b, b.open("overview")} {
		page.fill("from", first.Format(time.DateOnly), "to", today.Format(time.DateOnly), "tz", "Asia/Tokyo").press("Show these dates").
			expect(http.StatusOK, "none before", "Compared with "+first.AddDate(0, 0, -7).Format("2 Jan 2006")+" 00:00 to", "As a table, in Asia/Tokyo").
			expectValues("to", today.Format(time.DateOnly))
		page.fill("from", "2025-06-02", "to", "2025-06-01").press("Show these dates").
			expect(http.StatusUnprocessableEntity, "This must be after the first date.").expectValues("from", "2025-06-02")
		page.fill("tz", "Mars").press("Show these dates").expect(http.StatusUnprocessableEntity, "must be a zone such as")
	}
	b.open("overview?owner=another").expect(http.StatusForbidden, "only an admin may see another owner's links").expectNo("Clicks")
}

func TestAReportsFormsKeepWhatTheyDoNotChange(t *testing.T) {
	b := campaign(t)
	both := b.Create(links.Request{Key: "both", Settings: link.Settings{URL: "d.test", Tags: []string{"spring", "mail"}}}).Link
	b.Click(time.Now(), both)
	page := b.open("overview?tag=spring&tag=mail&range=7d").fill("tz", "Asia/Tokyo").press("Show these dates").press("Show these links")
	page.expect(http.StatusOK, "tagged spring and mail", "Clicks 1 ", "As a table, in Asia/Tokyo").expectNo("tested")
	if _, isChosen := attribute(page.find("a", "7d"), "aria-current"); !isChosen {
		t.Errorf("%s has lost its range", page.address)
	}
	b.open("overview?domain=sho.rt").press("Show these links").expect(http.StatusOK, "on the domain sho.rt")
}

func TestARangeWithoutClicksHasOneEmptyStateAndItsTabs(t *testing.T) {
	b := campaign(t)
	for _, page := range []string{"links/plain", "overview"} {
		empty := b.open(page+"?from=2025-06-01&to=2025-06-07").expect(http.StatusOK, "No clicks in this range").expectNo("Referrers").expectNo("As a table")
		if text := textOf(empty.page); strings.Count(text, "No clicks") != 1 {
			t.Errorf("%s reads %s", page, text)
		}
		empty.follow("7d").expect(http.StatusOK, "Referrers").expectNo("No clicks")
	}
}

func TestALinkThatIsOpenedFromAReportKeepsItsRangeAndZone(t *testing.T) {
	page := campaign(t).open("overview?range=7d&tz=Asia/Tokyo").follow("sho.rt/").expect(http.StatusOK, "in Asia/Tokyo")
	if _, isCurrent := attribute(page.find("a", "7d"), "aria-current"); !isCurrent {
		t.Errorf("%s does not show 7 days", page.address)
	}
}
