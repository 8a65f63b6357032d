package links_test

import (
	"testing"

	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/account"
	"billet/internal/link"
)

func TestAKeysHistoryGoesOnAcrossItsLinks(t *testing.T) {
	e := newEdited(t, creatortest.To("first.test"))
	e.edit(creatortest.Member(), leadTo("first.test/edited"))
	for _, url := range []string{"second.test", "third.test"} {
		e.delete()
		e.Create(links.Request{Key: e.Key, Settings: link.Settings{URL: url}})
	}
	e.Check(e.restore(creatortest.Member(), 2))
	e.expectHistory("7 m restored url, 6 m created, 5 m deleted, 4 m created, 3 m deleted, 2 m updated url, 1 m created")
	if got := e.Get(e.Key).URL; got != "https://first.test/edited" {
		t.Errorf("it went back to %s", got)
	}
}

func TestAKeyThatAnAdminGivesAwayDoesNotShowItsEarlierOwnersLinks(t *testing.T) {
	e := newEdited(t, creatortest.To("private.test"))
	e.delete()
	_, err := e.Maker.Create(t.Context(), creatortest.Admin(), links.Request{Key: e.Key, Owner: "ads", Settings: link.Settings{URL: "ads.test"}}, "")
	e.Check(err)
	e.expectHistory("3 a created, 2 m deleted, 1 m created")
	ads := auth.Principal{ID: "n", Owner: "ads", Role: account.Member}
	for from, want := range []int{1, 0, 0, 1} {
		if page, err := e.Editor.History(t.Context(), ads, e.Ref, int64(from), 0); err != nil || len(page.Entries) != want {
			t.Errorf("from %d, the new owner sees %+v, %v", from, page.Entries, err)
		}
	}
	e.Refused(link.Invalid, e.restore(ads, 1))
}
