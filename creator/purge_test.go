package creator

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
)

// meddling is a store in which something happens between a purge's read and its write.
type meddling struct {
	store.Store
	meanwhile func()
}

func (s meddling) WalkLinks(ctx context.Context, visit func([]link.Link, float64) error) error {
	return s.Store.WalkLinks(ctx, func(page []link.Link, done float64) error {
		s.meanwhile()
		return visit(page, done)
	})
}

func TestAPurgeErasesWhatExpiredLongAgoAndSparesWhatIsExtendedMeanwhile(t *testing.T) {
	h := newHarness(t)
	yesterday := time.Now().AddDate(0, 0, -1).Format(time.RFC3339)
	h.imports(member, ImportOptions{}, "key,url,title,tags,expires,clicks\nold,a.test/secret,T,x,2020-01-01,5\nsaved,a.test,,,2020-01-01,5\n"+
		"deleted,a.test/secret,,,2020-01-01,\nagain,a.test/secret,,,2020-01-01,\nrecent,a.test,,,"+yesterday+",\nlive,a.test,,,,\n", 6, 0)
	ids := map[string]link.ID{}
	for _, key := range []string{"old", "saved", "again"} {
		ids[key] = h.get(key).ID
		for _, day := range []link.Day{18_000, link.DayOf(time.Now())} {
			hour := clicks.Hour{Number: int64(day) * 24, Count: link.Count{Clicks: 1}}
			h.check(clicks.Restore(t.Context(), h.db, ids[key], []clicks.DayTally{{Day: day, Tally: clicks.Tally{Hours: []clicks.Hour{hour}}}}))
		}
	}
	h.check(h.Delete(t.Context(), member, link.Ref{Key: "deleted"}, Guard{}))
	purge := func(s store.Store, dryRun bool, purged, spared int64) {
		t.Helper()
		sum, err := Purge(t.Context(), s, time.Now().AddDate(0, 0, -30), dryRun, func(PurgeSummary) {})
		if err != nil || sum != (PurgeSummary{6, purged, spared, 1}) {
			t.Fatalf("got %+v, %v; want %d purged and %d spared", sum, err, purged, spared)
		}
	}
	before := h.exports(admin, transfer.JSONLines)
	if purge(h.db, true, 4, 0); h.exports(admin, transfer.JSONLines) != before {
		t.Error("a dry run changed something")
	}
	purge(meddling{h.db, func() {
		_, err := h.Edit(t.Context(), member, link.Ref{Key: "saved"}, Patch{ExpiresAt: new(time.Now().Add(time.Hour))}, Guard{})
		h.check(err)
		h.make(Request{Settings: link.Settings{URL: "b.test"}, Key: "again"})
	}}, false, 3, 1)
	purge(h.db, false, 0, 0)

	if out := h.exports(admin, transfer.JSONLines); strings.Contains(out, "secret") || h.get("saved").Clicks != 7 || h.get("again").URL != "https://b.test/" {
		t.Errorf("what is left is %s", out)
	}
	for _, key := range []string{"old", "again"} {
		if history, err := h.clicks.History(t.Context(), ids[key]); err != nil || len(history) > 0 {
			t.Errorf("%s has the clicks %v, %v", key, history, err)
		}
	}
	row, err := h.db.Link(t.Context(), link.Ref{Key: "old"})
	if err != nil || !row.Deleted || row.Title != "" || row.Tags != nil || row.ImportedClicks != 0 {
		t.Errorf("the row is %+v, %v", row, err)
	}
	_, err = h.Create(t.Context(), link.Token{ID: "o", Owner: "other", Role: link.Member}, Request{Settings: link.Settings{URL: "b.test"}, Key: "old"}, "")
	h.refused(link.KeyTaken, err)
}

func TestAPurgeThatDiesIsFinishedByTheNext(t *testing.T) {
	h := newHarness(t)
	h.imports(member, ImportOptions{}, "key,url,expires\nold,a.test/secret,2020-01-01\n", 1, 0)
	h.db.hook = func(call string) error {
		if call == "PutLink's answer" {
			return errCrash
		}
		return nil
	}
	if _, err := Purge(t.Context(), h.db, time.Now(), false, func(PurgeSummary) {}); !errors.Is(err, errCrash) {
		t.Fatal(err)
	}
	h.db.hook = nil
	if sum, err := Purge(t.Context(), h.db, time.Now(), false, func(PurgeSummary) {}); err != nil || sum.Purged != 1 || strings.Contains(h.exports(admin, transfer.JSONLines), "secret") {
		t.Errorf("got %+v, %v", sum, err)
	}
}
