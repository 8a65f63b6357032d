package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
)

func TestTheListPagesForwardAndBackUnderItsFilters(t *testing.T) {
	b := memberTab(t)
	for i := range 45 {
		b.Create(links.Request{Key: fmt.Sprintf("k%02d", i), Settings: link.Settings{URL: "a.test", Tags: []string{"all", fmt.Sprint("mod", i%9)}}})
	}
	b.Create(links.Request{Key: "untagged", Settings: link.Settings{URL: "a.test"}})
	first := b.open("links").follow("all").expect(http.StatusOK, "k44", "k25").expectNo("untagged").expectNo("Previous")
	third := first.follow("Older").follow("Older").expect(http.StatusOK, "k04", "k00").expectNo("Older")
	third.follow("← Previous").expect(http.StatusOK, "k24", "k05").follow("← Previous").expect(http.StatusOK, "k44").expectNo("untagged")
	third.follow("Newest").expect(http.StatusOK, "k44").expectNo("untagged")

	both := first.follow("mod0").expect(http.StatusOK, "k36", "k00").expectNo("k44")
	both.fill("q", "k3").press("Search").expect(http.StatusOK, "k36").expectNo("k00").expectNo("k35")
	both.follow("mod0 ×").expect(http.StatusOK, "k44")
	both.follow("All tags").expect(http.StatusOK, "all 45 0 mod0 5 0 mod1").follow("mod8").expect(http.StatusOK, "k44").expectNo("k43")

	today := time.Now().UTC().Format(time.DateOnly)
	first.fill("state", "active", "created_from", "2020-01-01").press("Apply").expect(http.StatusOK, "k44").expectValues("state", "active")
	first.fill("state", "expired").press("Apply").expect(http.StatusOK, "No link matches")
	first.fill("created_from", today, "created_to", "2020-01-01").press("Apply").expect(http.StatusUnprocessableEntity, "This must be after the first date")
}

func TestTheListCountsRanksAndLeadsToAReportAndAnExportOfItsFilter(t *testing.T) {
	b := memberTab(t)
	for i := range 22 {
		l := b.Create(links.Request{Key: fmt.Sprintf("k%02d", i), Settings: link.Settings{URL: "a.test", Tags: []string{"all"}}}).Link
		b.Click(time.Now(), slices.Repeat([]link.Link{l}, max(0, 2-i))...)
	}
	list := b.open("links").expect(http.StatusOK, "22 links").expectNo("k00")
	list.follow("Most clicked").expect(http.StatusOK, "k00", "k01").follow("Next").expect(http.StatusOK, "k02").expectNo("k00")
	clicked := list.fill("clicked", "true").press("Apply").expect(http.StatusOK, "2 links")
	clicked.follow("Report on these links").expect(http.StatusOK, "Clicked: true", "Clicks 3").fill("tag", "none").press("Show these links").expect(http.StatusOK, "Clicked: true", "No link matches")
	if href, _ := attribute(clicked.find("a", "Export as CSV"), "href"); !strings.HasSuffix(href, "/export?clicked=true&format=csv&shown_for=shop") {
		t.Errorf("the export is at %s", href)
	}
	b.Check(b.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "k05"}, links.Precondition{}))
	b.open("links?state=deleted&tag=all").expect(http.StatusOK, "1 link", "k05 deleted").expectNo("Change ticked")
}

func TestAnActionFromTheListReturnsToTheSameSearch(t *testing.T) {
	b := memberTab(t)
	b.tagged("other", "y")
	b.tagged("k", "x")
	list := b.open("links?q=k&sort=clicks&tag=x")
	for _, page := range []*tab{
		list.press("Disable").expect(http.StatusOK, "The link is disabled"),
		list.follow("Delete…").follow("Cancel"),
		list.follow("sho.rt/").follow("Settings").fill("title", "New").press("Save").follow("← Links"),
		list.fill("link", "k").press("Change ticked").fill("add_tags", "z").press(previewButton).press("Change 1 link"),
		list.follow("sho.rt/").follow("Delete").press("Delete").expect(http.StatusOK, "The link is deleted"),
	} {
		if page.address.String() != list.address.String() {
			t.Errorf("an action led to %s", page.address)
		}
	}
	list.follow("Deleted links").press("Bring back").expect(http.StatusOK, "The link is back", "State: deleted", "No link matches")
}

// ignoredOutcomes is a bulk.Reporter for a test that needs only the summary.
type ignoredOutcomes struct{}

func (ignoredOutcomes) Row(bulk.Outcome) error            { return nil }
func (ignoredOutcomes) Progress(bulk.ImportSummary) error { return nil }

func TestTheImportPagesSampleCanBeImported(t *testing.T) {
	b := memberTab(t).open("transfer").expect(http.StatusOK, "long url , target")
	href, _ := attribute(b.find("a", "a sample file"), "href")
	response, err := b.client.Get(b.resolve(href))
	b.Check(err)
	defer response.Body.Close()
	summary, err := b.Importer.Import(t.Context(), creatortest.Member(), response.Body, bulk.ImportOptions{}, ignoredOutcomes{})
	if l := b.Get("spring"); err != nil || summary.Created != 3 || summary.Warnings != 0 || len(l.Tags) != 2 || l.ExpiresAt.Hour() != 18 {
		t.Errorf("got %+v, %v and %+v", summary, err, l)
	}
}
