package web_test

import (
	"net/http"
	"testing"
	"time"

	"billet/creator/links"
	"billet/internal/link"
)

const previewButton = "See what would change"

func TestThePageForManyShowsBeforeAndAfterAndChangesOnlyAsManyAsItShowed(t *testing.T) {
	b := memberTab(t)
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "old.test/hat", Tags: []string{"x"}}})
	plan := b.open("change?tag=x").fill("replace.from", "old.test", "replace.to", "new.test").press(previewButton)
	plan.expect(http.StatusOK, "https://old.test/hat", "https://new.test/hat")

	b.Create(links.Request{Key: "late", Settings: link.Settings{URL: "old.test/cap", Tags: []string{"x"}}})
	refused := plan.press("Change 1 link").expect(http.StatusConflict, "is 2, not the expected 1")
	b.expectLink("https://old.test/hat", "", link.Enabled)

	refused.press(previewButton).press("Change 2 links").expect(http.StatusOK, "Done")
	b.expectLink("https://new.test/hat", "", link.Enabled)
}

func TestBothFormsSayThatASplitOverridesANewLongURL(t *testing.T) {
	b := memberTab(t)
	split := link.Options{Split: []link.Variant{{URL: "x.test", Weight: 1}, {URL: "y.test", Weight: 1}}}
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "a.test", Tags: []string{"x"}, Options: split}})
	b.open("links/k").fill("title", "New").press("Save").expect(http.StatusOK, "Saved").expectNo("no visitor will move")
	b.open("links/k").fill("url", "https://b.test/").press("Save").expect(http.StatusOK, "Saved", "no visitor will move")
	b.open("change?tag=x").fill("url", "c.test").press(previewButton).expect(http.StatusOK, "Warnings", "no visitor will move")
}

func TestAFormTakesNowAsATime(t *testing.T) {
	b := linkTab(t)
	b.fill("expires_at", "now").press("Save").expect(http.StatusOK, "Saved")
	if age := time.Since(b.Get("k").ExpiresAt); age < 0 || age > time.Minute {
		t.Errorf("it expired %v ago", age)
	}
}
