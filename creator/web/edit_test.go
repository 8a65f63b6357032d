package web_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/link/linktest"
)

// linkTab makes the link k, and opens its page as its owner.
func linkTab(t *testing.T) *tab {
	b := memberTab(t)
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "https://a.test/", Title: "Old"}})
	return b.open("links/k")
}

func (b *tab) expectLink(url, title string, disabled link.DisabledBy) {
	b.Helper()
	if l := b.Get("k"); l.URL != url || l.Title != title || l.Disabled != disabled {
		b.Errorf("the link has %q, %q and %q, want %q, %q and %q", l.URL, l.Title, l.Disabled, url, title, disabled)
	}
}

// What the form of a link with the setting shows is typed into a plain link's, which must become the same.
func TestEverySettingIsShownAndReadByTheEditForm(t *testing.T) {
	b := memberTab(t)
	for _, s := range linktest.Visible(t) {
		original := b.Create(links.Request{Settings: s.Settings, NoReuse: true})
		with := b.open("links/" + original.Key)
		b.Check(b.Editor.Delete(t.Context(), creatortest.Member(), original.Ref, links.Precondition{})) // which frees its external id
		plain := b.Create(links.Request{Settings: linktest.Plain(), NoReuse: true})
		t.Logf("%s needs an entry in settingFields that shows and reads it", s.Name)
		copied := b.open("links/" + plain.Key)
		// A setting may have several controls, whose names start with its own.
		for name, values := range valuesIn(with.formOf(with.find("button", "Save"))) {
			if name == s.Name || strings.HasPrefix(name, s.Name+"[") {
				copied.typed[name] = values
			}
		}
		copied.press("Save").expect(http.StatusOK, "Saved")
		if diff := cmp.Diff(s.Settings, b.Get(plain.Key).Settings); diff != "" {
			t.Fatalf("(-want +got)\n%s", diff)
		}
	}
}

func TestSavingKeepsWhatTheFormCannotShow(t *testing.T) {
	b := memberTab(t)
	want := link.Settings{URL: "https://a.test/", Title: "two\nlines", Tags: []string{"a,b"}, Status: 302, ExpiresAt: time.Date(2090, 1, 1, 0, 0, 59, 0, time.UTC)}
	key := b.Create(links.Request{Settings: want}).Key
	want.URL = "https://b.test/"
	b.open("links/"+key).fill("url", want.URL).press("Save").expect(http.StatusOK, "Saved")
	if diff := cmp.Diff(want, b.Get(key).Settings); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestTwoTabsThatChangeDifferentSettingsBothGetTheirChange(t *testing.T) {
	b := linkTab(t)
	b.fill("url", "https://b.test/").press("Save")
	b.fill("title", "New").press("Save").expect(http.StatusOK, "Saved")
	b.expectLink("https://b.test/", "New", link.Enabled)
}

func TestTwoTabsThatChangeOneSettingAreShownHowTheyDiffer(t *testing.T) {
	b := linkTab(t)
	b.fill("url", "https://b.test/", "title", "Theirs").press("Save")
	// A mistake elsewhere in the form must not hide the other edit, or use up the warning.
	refused := b.fill("title", "Mine", "expires_at", "soon").press("Save").
		expect(http.StatusPreconditionFailed, "Nothing was saved", "Somebody changed this link", "Title Mine Theirs").
		expectValues("url", "https://b.test/", "title", "Mine", "expires_at", "soon")
	b.expectLink("https://b.test/", "Theirs", link.Enabled)
	refused.press("Save").expect(http.StatusUnprocessableEntity, "must be a date").fill("expires_at", "").press("Save").expect(http.StatusOK, "Saved")
	b.expectLink("https://b.test/", "Mine", link.Enabled)
}

func TestAFormDoesNotPassForThatOfItsKeysNextLink(t *testing.T) {
	b := linkTab(t)
	b.Check(b.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "k"}, links.Precondition{}))
	b.fill("title", "New").press("Save").expect(http.StatusNotFound, "nothing was saved. It may have been deleted")
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "https://a.test/", Title: "Old"}})
	b.fill("title", "New").press("Save").expect(http.StatusPreconditionFailed, "Somebody changed")
}

// twice presses a button two times at once, and then again late.
func (b *tab) twice(label string) []*tab {
	pages := make([]*tab, 2)
	var clicks sync.WaitGroup
	for i := range pages {
		clicks.Go(func() { pages[i] = b.press(label) })
	}
	clicks.Wait()
	return append(pages, b.press(label))
}

func TestASecondClickOnSaveOrDeleteIsASuccessToo(t *testing.T) {
	b := linkTab(t)
	for _, page := range b.fill("title", "New").twice("Save") {
		page.expect(http.StatusOK).expectValues("title", "New")
	}
	if version := b.Get("k").Version; version != 2 {
		t.Errorf("the link is at version %d", version)
	}
	pages := b.follow("Delete").twice("Delete")
	for _, page := range pages {
		page.expect(http.StatusOK, "No links yet")
	}
	pages[2].expect(http.StatusOK, "The link is deleted")
}

func TestDisableAndEnableSaveTheFormToo(t *testing.T) {
	b := linkTab(t)
	b.fill("url", "word").press("Disable").expect(http.StatusUnprocessableEntity, "Nothing was saved, and the link was not disabled", "is not a URL")
	b.expectLink("https://a.test/", "Old", link.Enabled)
	disabled := b.fill("title", "New").press("Disable").expect(http.StatusOK, "Your changes are saved, and the link is disabled")
	b.expectLink("https://a.test/", "New", link.DisabledByOwner)
	disabled.press("Enable").expect(http.StatusOK, "The link is enabled")
	disabled.reload().expectNo("The link is")
}

func TestSavingAfterAnAdminDisabledTheLinkSaysSoInPlainWords(t *testing.T) {
	b := linkTab(t)
	_, err := b.Editor.Edit(t.Context(), creatortest.Admin(), link.Ref{Key: "k"}, links.Patch{Disabled: new(true)}, links.Precondition{})
	b.Check(err)
	b.fill("title", "New").press("Save").expect(http.StatusForbidden, "Nothing was saved", "An admin disabled this link after you opened it", "Title New Old")
	b.expectLink("https://a.test/", "Old", link.DisabledByAdmin)
}

func TestASlipInAnEditedURLIsAskedAbout(t *testing.T) {
	b := linkTab(t)
	b.fill("url", "https://b,test/", "title", "New").press("Save").expect(http.StatusUnprocessableEntity, "Is this URL right?").
		press("Use https://b.test/").expect(http.StatusOK, "Saved")
	b.expectLink("https://b.test/", "New", link.Enabled)
}
