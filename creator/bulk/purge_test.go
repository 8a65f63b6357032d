package bulk_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/account"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
	"billet/internal/units"
)

// meddling is a store in which something happens between a purge's read and its write.
type meddling struct {
	store.Store
	meanwhile func()
}

func (s meddling) WalkLinks(ctx context.Context, part store.Part, from string, visit func([]link.Link, store.Checkpoint) error) error {
	return s.Store.WalkLinks(ctx, part, from, func(page []link.Link, after store.Checkpoint) error {
		s.meanwhile()
		return visit(page, after)
	})
}

func TestAPurgeErasesWhatExpiredLongAgoAndSparesWhatIsExtendedMeanwhile(t *testing.T) {
	h := creatortest.New(t)
	yesterday := time.Now().AddDate(0, 0, -1).Format(time.RFC3339)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, "key,url,title,tags,expires,clicks\nold,a.test/secret,T,x,2020-01-01,5\nsaved,a.test,,,2020-01-01,5\n"+
		"deleted,a.test/secret,,,2020-01-01,\nagain,a.test/secret,,,2020-01-01,\nrecent,a.test,,,"+yesterday+",\nlive,a.test,,,,\n", 6, 0)
	ids := map[string]link.ID{}
	for _, key := range []string{"old", "saved", "again"} {
		ids[key] = h.Get(key).ID
		for _, day := range []units.Day{18_000, units.DayOf(time.Now())} {
			hour := clicks.Hour{Number: int64(day) * 24, Count: link.Count{Clicks: 1}}
			h.Check(clicks.Restore(t.Context(), h.DB, ids[key], []clicks.DayTally{{Day: day, Tally: clicks.Tally{Hours: []clicks.Hour{hour}}}}))
		}
	}
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "deleted"}, links.Precondition{}))
	purge := func(s store.Store, dryRun bool, purged, spared, events int64) {
		t.Helper()
		sum, err := bulk.Purge(t.Context(), s, bulk.PurgeOptions{EndedBefore: time.Now().AddDate(0, 0, -30), DryRun: dryRun}, func(bulk.PurgeSummary) {})
		if err != nil || sum != (bulk.PurgeSummary{Examined: 6, Purged: purged, Spared: spared, Events: events, Done: 1}) {
			t.Fatalf("got %+v, %v; want %d purged and %d spared", sum, err, purged, spared)
		}
	}
	before := mustExport(h, creatortest.Admin())
	purge(h.DB, true, 4, 0, 0)
	if mustExport(h, creatortest.Admin()) != before {
		t.Error("a dry run changed something")
	}
	purge(meddling{h.DB, func() {
		_, err := h.Editor.Edit(t.Context(), creatortest.Member(), link.Ref{Key: "saved"}, links.Patch{Fields: []string{"expires_at"}, Values: link.Settings{ExpiresAt: time.Now().Add(time.Hour)}}, links.Precondition{})
		h.Check(err)
		h.Create(links.Request{Settings: link.Settings{URL: "b.test"}, Key: "again"})
	}}, false, 3, 1, 4)
	purge(h.DB, false, 0, 0, 0)

	if out := mustExport(h, creatortest.Admin()); strings.Contains(out, "secret") || h.Get("saved").Clicks != 7 || h.Get("again").URL != "https://b.test/" {
		t.Errorf("what is left is %s", out)
	}
	for _, key := range []string{"old", "again"} {
		if total, err := h.Clicks.Total(t.Context(), ids[key]); err != nil || total.Visits() > 0 {
			t.Errorf("%s has the clicks %v, %v", key, total, err)
		}
	}
	row, err := h.DB.Link(t.Context(), link.Ref{Key: "old"})
	if err != nil || !row.Deleted || row.Title != "" || row.Tags != nil || row.ImportedClicks != 0 {
		t.Errorf("the row is %+v, %v", row, err)
	}
	_, err = h.Maker.Create(t.Context(), auth.Principal{ID: "o", Owner: "other", Role: account.Member}, links.Request{Settings: link.Settings{URL: "b.test"}, Key: "old"}, "")
	h.Refused(link.KeyTaken, err)
}

func TestAPurgeThatDiesIsFinishedByTheNext(t *testing.T) {
	h := creatortest.New(t)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, "key,url,expires\nold,a.test/secret,2020-01-01\n", 1, 0)
	h.DB.Hook = func(call string) error {
		if call == "Commit's answer" {
			return creatortest.ErrCrash
		}
		return nil
	}
	if _, err := bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{EndedBefore: time.Now()}, func(bulk.PurgeSummary) {}); !errors.Is(err, creatortest.ErrCrash) {
		t.Fatal(err)
	}
	h.DB.Hook = nil
	if sum, err := bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{EndedBefore: time.Now()}, func(bulk.PurgeSummary) {}); err != nil || sum.Purged != 1 || strings.Contains(mustExport(h, creatortest.Admin()), "secret") {
		t.Errorf("got %+v, %v", sum, err)
	}
}

func TestAPurgeErasesALinkThatWasDeletedLongEnoughAgo(t *testing.T) {
	h := creatortest.New(t)
	l := h.Create(creatortest.To("a.test/secret"))
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), l.Ref, links.Precondition{}))
	for purged, before := range []time.Time{time.Now().Add(-time.Hour), time.Now().Add(time.Second)} {
		sum, err := bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{EndedBefore: before}, func(bulk.PurgeSummary) {})
		if kept := strings.Contains(mustExport(h, creatortest.Admin()), "secret"); err != nil || sum.Purged != int64(purged) || kept != (purged == 0) {
			t.Errorf("got %+v, %v; the target is kept: %t", sum, err, kept)
		}
	}
}

// cutShort is a store whose walks fail after their first page.
type cutShort struct{ store.Store }

func (s cutShort) WalkLinks(ctx context.Context, part store.Part, from string, visit func([]link.Link, store.Checkpoint) error) error {
	return s.Store.WalkLinks(ctx, part, from, func(page []link.Link, after store.Checkpoint) error {
		return errors.Join(visit(page, after), creatortest.ErrCrash)
	})
}

func TestAPurgeGoesOnWhereTheLastOneStopped(t *testing.T) {
	const rest = 20
	h := creatortest.New(t)
	for range store.WalkPage + rest {
		_, err := storetest.Put(t.Context(), h.DB, storetest.NewLink())
		h.Check(err)
	}
	if _, err := bulk.Purge(t.Context(), cutShort{h.DB}, bulk.PurgeOptions{}, func(bulk.PurgeSummary) {}); !errors.Is(err, creatortest.ErrCrash) {
		t.Fatal(err)
	}
	// Once that one is finished, the next starts from the beginning.
	for _, want := range []bulk.PurgeSummary{{Examined: rest, Resumed: true, Done: 1}, {Examined: store.WalkPage + rest, Done: 1}} {
		if sum, err := bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{}, func(bulk.PurgeSummary) {}); sum != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", sum, err, want)
		}
	}
}
