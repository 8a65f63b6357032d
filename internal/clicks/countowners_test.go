package clicks

import (
	"slices"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store/storetest"
)

func TestAClickStaysWithTheOwnerWhoHadTheLinkThen(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		ours := storetest.NewLink()
		theirs := ours
		theirs.Owner = "heir"
		for _, l := range []link.Link{ours, ours, theirs, theirs, ours} {
			h.click(l, chrome, "")
			h.awaitFlushes(1)
		}
		h.click(theirs, crawler, "")
		h.awaitFlushes(1)
		check := func() {
			want := []link.Count{{Clicks: 3}, {Clicks: 2, Bots: 1}}
			var owned []link.Count
			for _, l := range []link.Link{ours, theirs} {
				counts, err := NewReader(h.db).CountsWhileOwned(h.Context(), []link.Link{l}, Range{Zone: time.UTC})
				if err != nil {
					t.Fatal(err)
				}
				owned = append(owned, counts...)
			}
			totals := []link.Count{h.addUp(TotalID(ours.Owner, "")).Count, h.addUp(TotalID(theirs.Owner, "")).Count}
			if !slices.Equal(owned, want) || !slices.Equal(totals, want) {
				t.Errorf("the link has %v, and the totals %v", owned, totals)
			}
			h.expectClicks(link.Link{ID: TotalID(wholeSite, "")}, 5)
		}
		check()
		h.sumAllDays()
		check()
	})
}
