package bulk_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/events"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// dying is a store whose process dies after some writes.
type dying struct {
	store.Store
	writesLeft *atomic.Int64
}

func (s dying) unlessDead(write func() error) error {
	if s.writesLeft.Add(-1) < 0 {
		return creatortest.ErrCrash
	}
	return write()
}

func (s dying) Commit(ctx context.Context, before, after link.Link) (stored link.Link, err error) {
	err = s.unlessDead(func() (err error) {
		stored, err = s.Store.Commit(ctx, before, after)
		return err
	})
	return stored, err
}

func (s dying) EraseRevisions(ctx context.Context, id link.ID, through int64) error {
	return s.unlessDead(func() error { return s.Store.EraseRevisions(ctx, id, through) })
}

func (s dying) EraseClicks(ctx context.Context, id link.ID, days []units.Day) error {
	return s.unlessDead(func() error { return s.Store.EraseClicks(ctx, id, days) })
}

func (s dying) EraseVisitCount(ctx context.Context, id link.ID) error {
	return s.unlessDead(func() error { return s.Store.EraseVisitCount(ctx, id) })
}

func (s dying) ReplaceEntry(ctx context.Context, owner string, entry store.LogEntry) error {
	return s.unlessDead(func() error { return s.Store.ReplaceEntry(ctx, owner, entry) })
}

func purgeBefore(h creatortest.Harness, s store.Store, before time.Time) (bulk.PurgeSummary, error) {
	return bulk.Purge(h.Context(), s, bulk.PurgeOptions{EndedBefore: before}, func(bulk.PurgeSummary) {})
}

// everythingShown is the backup, and each log of events.
func everythingShown(h creatortest.Harness) string {
	h.Helper()
	shown := mustExport(h, creatortest.Admin())
	for _, owner := range []string{"", "shop", "ads"} {
		page, err := h.Feed.Read(h.Context(), creatortest.Admin(), events.Query{Owner: owner})
		encoded, encodeErr := json.Marshal(page)
		h.Check(errors.Join(err, encodeErr))
		shown += string(encoded)
	}
	return shown
}

// visitedAndDeleted makes a link under a key, with a click and a spent visit, and deletes it.
func visitedAndDeleted(h creatortest.Harness, key, url string, beforeDelete ...links.Patch) link.ID {
	h.Helper()
	l := h.Create(links.Request{Key: key, Settings: link.Settings{URL: url, Options: link.Options{MaxVisits: 5}}})
	h.Click(time.Now(), l.Link)
	_, err := h.DB.PutVisitCount(h.Context(), link.VisitCount{Link: l.ID, Spent: 1}, 0)
	h.Check(err)
	for _, patch := range beforeDelete {
		_, err := h.Editor.Edit(h.Context(), creatortest.Admin(), l.Ref, patch, links.Precondition{})
		h.Check(err)
	}
	h.Check(h.Editor.Delete(h.Context(), creatortest.Admin(), l.Ref, links.Precondition{}))
	return l.ID
}

func hasCounts(h creatortest.Harness, id link.ID) bool {
	h.Helper()
	total, clicksErr := h.Clicks.Total(h.Context(), id)
	visits, err := h.DB.VisitCount(h.Context(), id)
	h.Check(errors.Join(clicksErr, err))
	return total.Visits() > 0 || visits.Spent > 0
}

func TestAPurgeThatDiesAfterAnyWriteIsFinishedByTheNext(t *testing.T) {
	for writes, died := int64(0), true; died; writes++ {
		synctest.Test(t, func(t *testing.T) {
			h := creatortest.New(t)
			purged := []link.ID{
				visitedAndDeleted(h, "twice", "secret.test/1"), visitedAndDeleted(h, "twice", "secret.test/2", links.Patch{Owner: new("ads")}),
				visitedAndDeleted(h, "reused", "secret.test/3"), visitedAndDeleted(h, "meanwhile", "secret.test/4"),
			}
			time.Sleep(time.Minute)
			cutoff := time.Now()
			time.Sleep(time.Minute)
			recent := visitedAndDeleted(h, "reused", "recent.test")
			h.Create(links.Request{Key: "reused", Settings: link.Settings{URL: "live.test"}})

			s := dying{h.DB, new(atomic.Int64)}
			s.writesLeft.Store(writes)
			_, err := purgeBefore(h, s, cutoff)
			died = errors.Is(err, creatortest.ErrCrash)
			h.Create(links.Request{Key: "meanwhile", Settings: link.Settings{URL: "live.test"}})
			_, err = purgeBefore(h, h.DB, cutoff)
			h.Check(err)

			if shown := everythingShown(h); strings.Contains(shown, "secret") || strings.Count(shown, `"url":"https://recent.test/"`) < 6 {
				t.Fatalf("after %d writes, this is left: %s", writes, shown)
			}
			if slices.ContainsFunc(purged, func(id link.ID) bool { return hasCounts(h, id) }) || !hasCounts(h, recent) {
				t.Fatalf("after %d writes, the wrong clicks or visits are left", writes)
			}
			if sum, err := purgeBefore(h, h.DB, cutoff); err != nil || sum.Purged+sum.Events > 0 {
				t.Fatalf("after %d writes, a third purge gives %+v, %v", writes, sum, err)
			}
		})
	}
}

func TestAKeysEarlierLinksComeAlongInABackupAndArePurgedThere(t *testing.T) {
	h, restored := creatortest.New(t), creatortest.New(t)
	earlier := visitedAndDeleted(h, "reused", "secret.test")
	h.Create(links.Request{Key: "reused", Settings: link.Settings{URL: "live.test"}})
	mustImport(restored, creatortest.Admin(), bulk.ImportOptions{}, mustExport(h, creatortest.Admin()), 1, 0)
	if !strings.Contains(mustExport(restored, creatortest.Member()), "secret") {
		t.Fatal("the earlier link's history was left behind")
	}
	if sum, err := purgeBefore(restored, restored.DB, time.Now()); err != nil || sum.Purged != 1 || strings.Contains(everythingShown(restored), "secret") {
		t.Errorf("got %+v, %v", sum, err)
	}

	// A file must not be able to name a link whose clicks a purge then erases.
	id, _ := earlier.MarshalText()
	forged := strings.ReplaceAll(mustExport(h, creatortest.Member()), `"action":"created"`, `"action":"created","replaced":"`+string(id)+`"`)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, strings.ReplaceAll(forged, `"reused"`, `"forged"`), 1, 0)
	_, err := purgeBefore(h, h.DB, time.Now().Add(-time.Hour))
	if err != nil || !hasCounts(h, earlier) {
		t.Errorf("the clicks are gone, %v", err)
	}
}
