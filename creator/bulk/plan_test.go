package bulk_test

import (
	"fmt"
	"strings"
	"testing"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
)

func retitle(h creatortest.Harness, key, title string) {
	_, err := h.Editor.Edit(h.Context(), creatortest.Member(), link.Ref{Key: key}, links.Patch{Fields: []string{"title"}, Values: link.Settings{Title: title}}, links.Precondition{})
	h.Check(err)
}

func TestAPlanIsRefusedOnceOneOfItsLinksHasChanged(t *testing.T) {
	for _, update := range []bulk.Update{{Filter: spring()}, {Refs: []link.Ref{{Key: "a"}, {Key: "b"}, {Key: "c"}, {Key: "absent"}}}} {
		h := creatortest.New(t)
		mustImport(h, creatortest.Member(), bulk.ImportOptions{}, campaign, 4, 0)
		update.Delete = true
		_, plan, err := h.Updater.Preview(t.Context(), creatortest.Member(), update, bulk.UpdateWatcher{})
		h.Check(err)
		retitle(h, "b", "Theirs")
		_, err = h.Updater.CarryOut(t.Context(), creatortest.Member(), update, plan, bulk.UpdateWatcher{})
		h.Refused(link.VersionMismatch, err)
		expectLinks(h, "a v1 A [Spring keep]; b v2 Theirs [spring]; c v1 C [spring]; d v1 D [autumn]")

		previewed, plan, err := h.Updater.Preview(t.Context(), creatortest.Member(), update, bulk.UpdateWatcher{})
		h.Check(err)
		if done, err := h.Updater.CarryOut(t.Context(), creatortest.Member(), update, plan, bulk.UpdateWatcher{}); done != previewed || err != nil {
			t.Errorf("got %+v, %v after a preview of %+v", done, err, previewed)
		}
		expectLinks(h, "d v1 D [autumn]")
	}
}

func TestALinkThatIsEditedWhileAPlanIsCarriedOutIsLeftAlone(t *testing.T) {
	h := creatortest.New(t)
	var file strings.Builder
	for i := range store.WalkPage {
		fmt.Fprintf(&file, "k%d,a.test,spring,2024-02-01\n", i)
	}
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, "key,url,tags,created\noldest,a.test,spring,2024-01-01\n"+file.String(), store.WalkPage+1, 0)
	update := bulk.Update{Filter: spring(), BulkEdit: links.BulkEdit{Delete: true}}
	_, plan, err := h.Updater.Preview(t.Context(), creatortest.Member(), update, bulk.UpdateWatcher{})
	h.Check(err)
	_, err = h.Updater.CarryOut(t.Context(), creatortest.Member(), update, plan, bulk.UpdateWatcher{Link: func(l bulk.UpdatedLink) error {
		if l.Key == "k0" {
			retitle(h, "oldest", "Theirs")
		}
		return nil
	}})
	h.Check(err)
	expectLinks(h, "oldest v2 Theirs [spring]")
}
