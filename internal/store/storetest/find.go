package storetest

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// commit makes a change that must succeed.
func commit(t *testing.T, s store.Store, before, after link.Link) link.Link {
	t.Helper()
	stored, err := s.Commit(t.Context(), before, after)
	if err != nil || stored.WriteID != after.WriteID {
		t.Fatalf("committing version %d gave version %d, %v", after.Version, stored.Version, err)
	}
	return stored
}

// edit commits the next version of a link.
func edit(t *testing.T, s store.Store, l link.Link, change func(*link.Link)) link.Link {
	t.Helper()
	next := l.NextVersion(link.NewID())
	change(&next)
	return commit(t, s, l, next)
}

func testPagingThroughTime(t *testing.T, s store.Store) {
	newYear, word := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), strings.ToLower(rand.Text())
	var want []link.ID
	var last link.Link
	add := func(at time.Time) {
		last = NewLink()
		last.CreatedAt, last.URL, last.Tags = at, "https://example.com/"+word, []string{word}
		want = append(want, commit(t, s, link.Link{}, last).ID)
	}
	// Imported links can be of any year.
	for _, year := range []int{1970, 2009, 2009, 2024, 2025} {
		add(time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC))
	}
	// More quiet minutes than one query names, and among them a busy one.
	for i := range 130 {
		add(newYear.Add(time.Duration(i-200) * time.Hour))
		if i == 90 {
			for range 70 {
				add(last.CreatedAt)
			}
		}
	}
	// Groups of three entries share a millisecond. The groups are 25 seconds apart,
	// on both sides of a new year.
	for i := range 60 {
		group := i/3 - 12
		add(newYear.Add(time.Duration(group) * 25 * time.Second))
	}
	commit(t, s, link.Link{}, last) // a repeat, which must not show up as an extra
	slices.Reverse(want)

	for _, q := range []store.Query{{Owner: last.Owner, Tags: []string{word}}, {Target: last.URL}} {
		for _, limit := range []int{7, 60, 150, 1000} {
			var got []link.ID
			for p, more := (store.Paging{Limit: limit}), true; more && len(got) <= len(want); more = p.After != (store.Cursor{}) {
				found, err := s.FindLinks(t.Context(), q, p)
				must(t, err)
				got, p.After = append(got, link.IDsOf(link.LinksOf(found.Links))...), found.Next
			}
			wantResult(t, want)(got, nil)
		}
	}
}

// ExpectFound checks that a query finds only these links, as they are, and counts as many.
func ExpectFound(t *testing.T, s store.Store, q store.Query, newestFirst ...link.Link) {
	t.Helper()
	found, err := s.FindLinks(t.Context(), q, store.Paging{Limit: 10})
	wantResult(t, append([]link.Link{}, newestFirst...))(link.LinksOf(found.Links), err)
	wantResult(t, store.Sum{Links: int64(len(newestFirst))})(s.CountLinks(t.Context(), q, false))
}

func testWritesThatLoseLeaveNoTrace(t *testing.T, s store.Store) {
	first := NewLink()
	first.Owner, first.Tags = rand.Text(), []string{"a"}
	tagged := func(tag string) store.Query { return store.Query{Owner: first.Owner, Tags: []string{tag}} }
	commit(t, s, link.Link{}, first)
	rivalCreate := first
	rivalCreate.ID, rivalCreate.WriteID = link.NewID(), link.NewID()
	wantResult(t, first)(s.Commit(t.Context(), link.Link{}, rivalCreate))

	edited, rival := edit(t, s, first, func(l *link.Link) { l.Title = "Edited" }), first.NextVersion(link.NewID())
	rival.Tags = []string{"lost the race"}
	wantResult(t, edited)(s.Commit(t.Context(), first, rival))
	ExpectFound(t, s, tagged("a"), edited)
	ExpectFound(t, s, tagged("lost the race"))

	untagged := edit(t, s, edited, func(l *link.Link) { l.Tags = nil })
	ExpectFound(t, s, tagged("a"))
	taggedAgain := edit(t, s, untagged, func(l *link.Link) { l.Tags = first.Tags })
	wantResult(t, taggedAgain)(s.Commit(t.Context(), edited, untagged)) // a repeat that was slow
	ExpectFound(t, s, tagged("a"), taggedAgain)
	must(t, s.Reindex(t.Context(), []link.Link{taggedAgain}))
	ExpectFound(t, s, store.Query{Owner: first.Owner}, taggedAgain)
}
