package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
)

// EventsOf describes each event in an owner's log, as in "link.updated 2 Title".
func EventsOf(t *testing.T, s store.Store, owner string, since time.Time) (described []string) {
	t.Helper()
	entries, _ := readLog(t, s, owner, "", store.LogPositionAt(since))
	for _, stored := range entries {
		entry, err := eventlog.Decode(stored.Body)
		must(t, err)
		l := entry.Event(0, link.Base{}).Data.Link
		described = append(described, strings.TrimSpace(fmt.Sprint(entry.Type, " ", l.Version, " ", l.Title)))
	}
	return described
}

func testAChangeIsWhole(t *testing.T, s store.Store) {
	began, first := link.Now(), NewLink()
	first.Owner, first.Custom, first.Title = rand.Text(), true, "First"
	commit(t, s, link.Link{}, first)
	wantResult(t, []string{first.Key})(s.Spellings(t.Context(), first.Caseless()))

	second, rival := edit(t, s, first, func(l *link.Link) { l.Title = "Second" }), first.NextVersion(link.NewID())
	rival.Title = "Lost the race"
	wantResult(t, second)(s.Commit(t.Context(), first, rival))
	deleted := edit(t, s, second, func(l *link.Link) { l.Deleted = true })

	wantResult(t, []link.Revision{second.Revision(), first.Revision()})(s.Revisions(t.Context(), first.ID, deleted.Version+1, 10))
	wantResult(t, []string{"link.created 1 First", "link.updated 2 Second", "link.deleted 3 Second"})(EventsOf(t, s, first.Owner, began), nil)
	notices, err := s.Notices(t.Context(), began, time.Now(), 1000)
	var versions []int64
	for _, n := range notices {
		if n.Name == first.String() {
			versions = append(versions, n.Version)
		}
	}
	wantResult(t, []int64{2, 3})(slices.Compact(versions), err)
}
