package storetest

import (
	"testing"

	"billet/internal/link"
	"billet/internal/store"
)

func testRevisions(t *testing.T, s store.Store) {
	// The versions span two of Cassandra's partitions, and the row begins past version 1, as an imported link's does.
	l := NewLink()
	var newestFirst []link.Revision
	for l.Version = 1002; l.Version > 997; l.Version-- {
		newestFirst = append(newestFirst, l.Revision())
	}
	l.Version = 1003
	l.Change = link.Change{Version: l.Version, Action: link.ActionRestored, By: "ada@example.com", BeganRow: true}
	must(t, s.AddRevisions(t.Context(), l, newestFirst))
	wantResult(t, l)(Put(t.Context(), s, l))
	wantResult(t, l)(s.Link(t.Context(), l.Ref))
	rival := l
	rival.WriteID = link.NewID()
	wantResult(t, l)(Put(t.Context(), s, rival))

	wantResult(t, newestFirst)(s.Revisions(t.Context(), l.ID, l.Version, 10))
	wantResult(t, newestFirst[2:4])(s.Revisions(t.Context(), l.ID, 1001, 2))

	ended := l.NextVersion(link.NewID())
	ended.Deleted, ended.Change = true, link.Change{Version: ended.Version, Action: link.ActionPurged}
	wantResult(t, ended)(Put(t.Context(), s, ended))
	must(t, s.EraseRevisions(t.Context(), l.ID, 1000))
	wantResult(t, newestFirst[:2])(s.Revisions(t.Context(), l.ID, l.Version, 10))
	must(t, s.EraseRevisions(t.Context(), l.ID, ended.Version))
	wantResult(t, ended)(s.Commit(t.Context(), l, l.NextVersion(link.NewID()))) // an edit that was slow, and lost
	wantResult(t, []link.Revision{})(s.Revisions(t.Context(), l.ID, ended.Version, 10))

	// The key's next link stores its versions under the same id.
	next := ended.NextVersion(link.NewID())
	next.ID, next.Deleted, next.Earlier = link.NewID(), false, link.EarlierLinks{HistoryID: l.ID, LastVersion: ended.Version}
	wantResult(t, next)(Put(t.Context(), s, next))
	wantResult(t, next)(s.Link(t.Context(), l.Ref))
	must(t, s.AddRevisions(t.Context(), next, []link.Revision{next.Revision()}))
	wantResult(t, []link.Revision{next.Revision()})(s.Revisions(t.Context(), l.ID, next.Version+1, 10))
}

func testSiteChanges(t *testing.T, s store.Store) {
	// An id starts with its time, so these are hours apart, and later than any other test's.
	var newestFirst []store.SiteChange
	for _, step := range []byte{3, 2, 2, 1} {
		id := link.NewID()
		id[0], id[1], id[2], id[3], id[4], id[5], id[7] = 9, 0, step, 0, 0, 0, byte(9-len(newestFirst))
		id[6] = 0x70
		change := store.SiteChange{ID: id, Action: "block_added", By: "admin", Subject: "a.test", After: map[string]string{"reason": "phishing"}}
		must(t, s.AddSiteChange(t.Context(), change))
		newestFirst = append(newestFirst, change)
	}
	wantResult(t, newestFirst[1:3])(s.SiteChanges(t.Context(), newestFirst[0].ID, 2))
	wantResult(t, newestFirst[3:])(s.SiteChanges(t.Context(), newestFirst[2].ID, 1))
}
