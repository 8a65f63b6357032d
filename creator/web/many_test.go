package web_test

import (
	"net/http"
	"testing"
	"time"

	"billet/creator/links"
	"billet/internal/link"
)

const previewButton = "See what would change"

func TestThePageForManyShowsBeforeAndAfterAndChangesOnlyWhatItShowed(t *testing.T) {
	b := memberTab(t)
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "old.test/hat", Title: "Hats", Tags: []string{"x"}}})
	other := b.Create(links.Request{Key: "other", Settings: link.Settings{URL: "old.test/bag"}}).Link
	plan := b.open("links?tag=x").follow("Change all").fill("replace.from", "old.test", "replace.to", "new.test").press(previewButton).
		expect(http.StatusOK, "sho.rt/k Hats shop Long URL: https://old.test/hat https://new.test/hat").expectNo("other owners")

	// As many links match as before, but not the same.
	b.change(other, link.Settings{Tags: []string{"x"}}, "tags")
	b.change(b.Get("k").Link, link.Settings{}, "tags")
	renewed := plan.press("Change 1 link").expect(http.StatusOK, "nothing was done this time", "https://new.test/bag")

	time.Sleep(time.Millisecond) // so that the next link is made after the preview
	b.Create(links.Request{Key: "late", Settings: link.Settings{URL: "old.test/cap", Tags: []string{"x"}}})
	renewed.press("Change 1 link").expect(http.StatusOK, "Changed 1 link.", "2 links", "new.test/bag", "old.test/cap").expectNo("/hat")
	b.expectLink("https://old.test/hat", "Hats", link.Enabled)
}

func TestThePreviewSaysWhenItReachesOtherOwners(t *testing.T) {
	b := adminTab(t)
	b.tagged("a", "x")
	b.tagged("b", "x")
	b.open("change?tag=x").fill("switch", "delete").press(previewButton).expect(http.StatusOK, "other owners: shop (2)", "https://example.com/a Deleted")
}

func TestBothFormsSayThatASplitOverridesANewLongURL(t *testing.T) {
	b := memberTab(t)
	split := link.Options{Split: []link.Variant{{URL: "x.test", Weight: 1}, {URL: "y.test", Weight: 1}}}
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "a.test", Tags: []string{"x"}, Options: split}})
	b.settingsOf("k").fill("title", "New").press("Save").expect(http.StatusOK, "Saved").expectNo("no visitor will move")
	b.settingsOf("k").fill("url", "https://b.test/").press("Save").expect(http.StatusOK, "Saved", "no visitor will move")
	b.open("change?tag=x").fill("url", "c.test").press(previewButton).expect(http.StatusOK, "Warnings", "no visitor will move")
}

func TestAFormTakesNowAsATime(t *testing.T) {
	b := linkTab(t)
	b.fill("expires_at", "now").press("Save").expect(http.StatusOK, "Saved")
	if age := time.Since(b.Get("k").ExpiresAt); age < 0 || age > time.Minute {
		t.Errorf("it expired %v ago", age)
	}
}
