package search_test

import (
	"testing"
	"time"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
)

func TestEditsDeletesAndPurgesRemoveEntries(t *testing.T) {
	h := creatortest.New(t)
	expect := func(want int, terms ...string) {
		t.Helper()
		for _, text := range terms {
			for _, scope := range []string{"shop", ""} {
				entries, err := h.DB.IndexEntries(t.Context(), store.Term{Scope: scope, Text: text}, store.Position{At: time.Now().Add(time.Hour)}, 10)
				if len(entries) != want {
					t.Errorf("%q of %q has %d entries, %v; want %d", text, scope, len(entries), err, want)
				}
			}
		}
	}
	l := h.Create(links.Request{Settings: link.Settings{URL: "example.com", Tags: []string{"first", "kept"}}})
	h.Create(links.Request{Settings: link.Settings{URL: "example.org", Tags: []string{"ending"}, ExpiresAt: time.Now().Add(time.Hour)}})
	expect(1, "tag:first", "tag:kept", "tag:ending")

	_, err := h.Editor.Edit(t.Context(), creatortest.Member(), l.Ref, links.Patch{Fields: []string{"tags"}, Values: link.Settings{Tags: []string{"kept", "second"}}}, links.Precondition{})
	h.Check(err)
	expect(0, "tag:first")
	expect(1, "tag:kept", "tag:second")

	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), l.Ref, links.Precondition{}))
	expect(0, "tag:kept", "tag:second")

	_, err = bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{EndedBefore: time.Now().Add(2 * time.Hour)}, func(bulk.PurgeSummary) {})
	h.Check(err)
	expect(0, "tag:ending", store.AllLinks)
}
