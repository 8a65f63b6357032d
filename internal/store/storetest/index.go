package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

func testIndexPaging(t *testing.T, s store.Store) {
	for _, scope := range []string{"owner", ""} {
		testIndexPagingOfTerm(t, s, store.Term{Scope: scope, Text: rand.Text(), Rare: scope == ""})
	}
}

func testIndexPagingOfTerm(t *testing.T, s store.Store, term store.Term) {
	newYear := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	var want []store.Entry
	var last link.Link
	add := func(at time.Time, key string) {
		last = link.Link{Ref: link.Ref{Key: key}, ID: link.NewID(), CreatedAt: at}
		must(t, s.AddToIndex(t.Context(), last, []store.Term{term}))
		want = append(want, store.EntryOf(last))
	}
	// Imported links can be of any year.
	for _, year := range []int{1970, 2009, 2009, 2025, 2026} {
		add(time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC), "old")
	}
	// More quiet minutes than one query names, and among them a busy one.
	for i := range 130 {
		add(newYear.Add(time.Duration(i-200)*time.Hour), "quiet")
		if i == 90 {
			for range 70 {
				add(last.CreatedAt, "busy")
			}
		}
	}
	// Groups of three entries share a millisecond. The groups are 25 seconds apart,
	// on both sides of a new year.
	for i := range 60 {
		group := i/3 - 12
		add(newYear.Add(time.Duration(group)*25*time.Second), fmt.Sprint(i))
	}
	// Neither a repeated entry nor one in another scope may show up as an extra.
	must(t, s.AddToIndex(t.Context(), last, []store.Term{term, {Scope: term.Scope + "x", Text: term.Text}}))
	slices.Reverse(want)

	for _, limit := range []int{7, 60, 150, 1000} {
		var got []store.Entry
		before := store.Position{At: newYear.AddDate(3, 0, 0)}
		for {
			page, err := s.IndexEntries(t.Context(), term, before, limit)
			must(t, err)
			got = append(got, page...)
			if len(page) != limit || len(got) > len(want) {
				break
			}
			before = got[len(got)-1].Position
		}
		wantResult(t, want)(got, nil)
	}
}

func testIndexWithManyTerms(t *testing.T, s store.Store) {
	l := NewLink()
	e := store.EntryOf(l)
	var terms []store.Term
	for i := range 33 {
		text := fmt.Sprintf(`tag:%s"é\%d`, e.Key, i)
		terms = append(terms, store.Term{Text: text}, store.Term{Scope: "owner", Text: text})
	}
	must(t, s.AddToIndex(t.Context(), l, terms))
	for _, term := range terms {
		wantResult(t, []store.Entry{e})(s.IndexEntries(t.Context(), term, store.Position{At: e.At.Add(time.Millisecond)}, 5))
	}
}

func testSummariesFollowTheirLinks(t *testing.T, s store.Store) {
	first := NewLink()
	first.Owner, first.Title, first.Tags, first.Disabled = rand.Text(), "Zürich", []string{"a", "b"}, link.DisabledByOwner
	first.StartsAt, first.ExpiresAt = link.FromMillis(1000), link.FromMillis(2000)
	all := store.Term{Scope: first.Owner, Text: store.AllLinks}
	put := func(l link.Link) {
		_, err := s.PutLink(t.Context(), l)
		must(t, err)
	}
	expect := func(of link.Link, want store.Summary) {
		t.Helper()
		entry := store.EntryOf(of)
		entry.Summary = want
		wantResult(t, []store.Entry{entry})(s.IndexEntries(t.Context(), all, store.Position{At: entry.At.Add(time.Millisecond)}, 1))
	}
	must(t, s.AddToIndex(t.Context(), first, []store.Term{all}))
	put(first)
	expect(first, store.Summary{Version: 1, URL: first.URL, Title: "Zürich", Tags: []string{"a", "b"}, Disabled: link.DisabledByOwner, Starts: 1000, Expires: 2000})

	edited, rival := first, first
	edited.Version, edited.WriteID, edited.Title = 2, link.NewID(), "Edited"
	rival.Version, rival.WriteID, rival.Title = 2, link.NewID(), "Lost the race"
	put(edited)
	put(rival)
	must(t, s.RefreshSummaries(t.Context(), []link.Link{first})) // by a reader that was slow
	expect(first, store.SummaryOf(edited))

	// The key's next link leaves none of the first one's text behind, and neither does a delete.
	next := NewLink()
	next.Ref, next.Owner, next.Version, next.CreatedAt = first.Ref, first.Owner, 3, first.CreatedAt.Add(time.Second)
	must(t, s.AddToIndex(t.Context(), next, []store.Term{all}))
	put(next)
	expect(first, store.Summary{})
	expect(next, store.SummaryOf(next))
	next.Version, next.WriteID, next.Deleted = 4, link.NewID(), true
	put(next)
	expect(next, store.Summary{Version: 4, Deleted: true})
}

func testRemovingEntries(t *testing.T, s store.Store) {
	for _, rare := range []bool{false, true} {
		testRemovingEntriesOf(t, s, []store.Term{{Scope: rand.Text(), Text: "word:a", Rare: rare}})
	}
}

func testRemovingEntriesOf(t *testing.T, s store.Store, terms []store.Term) {
	l := NewLink()
	l.CreatedAt = l.CreatedAt.Add(-time.Hour)
	expect := func(want ...store.Entry) {
		t.Helper()
		got, err := s.IndexEntries(t.Context(), terms[0], store.Position{At: time.Now()}, 5)
		got = slices.DeleteFunc(got, store.Entry.IsGap)
		wantResult(t, want)(append([]store.Entry(nil), got...), err)
	}
	write := func(version link.Link) {
		_, err := s.PutLink(t.Context(), version)
		must(t, err)
	}
	must(t, s.AddToIndex(t.Context(), l, terms))
	write(l)
	expect(store.EntryOf(l))
	untagged := l.NextVersion(link.NewID())
	write(untagged)
	must(t, s.RemoveFromIndex(t.Context(), untagged, terms))
	expect()

	taggedAgain := untagged.NextVersion(link.NewID())
	must(t, s.AddToIndex(t.Context(), taggedAgain, terms))
	write(taggedAgain)
	must(t, s.RemoveFromIndex(t.Context(), untagged, terms)) // by a creator that was slow
	expect(store.EntryOf(l))
}
