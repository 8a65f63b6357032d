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
		testIndexPagingOfTerm(t, s, store.Term{Scope: scope, Text: rand.Text()})
	}
}

func testIndexPagingOfTerm(t *testing.T, s store.Store, term store.Term) {
	newYear := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	var want []store.Entry
	add := func(at time.Time, key string) {
		entry := store.Entry{Position: store.Position{At: at, ID: link.NewID()}, Ref: link.Ref{Key: key}}
		must(t, s.AddToIndex(t.Context(), entry, []store.Term{term}))
		want = append(want, entry)
	}
	// Imported links can be of any year.
	for _, year := range []int{1970, 2009, 2009, 2025, 2026} {
		add(time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC), "old")
	}
	// Groups of three entries share a millisecond. The groups are 25 seconds apart,
	// on both sides of a new year.
	for i := range 60 {
		group := i/3 - 12
		add(newYear.Add(time.Duration(group)*25*time.Second), fmt.Sprint(i))
	}
	// Neither a repeated entry nor one in another scope may show up as an extra.
	must(t, s.AddToIndex(t.Context(), want[0], []store.Term{term, {Scope: term.Scope + "x", Text: term.Text}}))
	slices.Reverse(want)

	for _, limit := range []int{1, 7, 60, 1000} {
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
	e := store.EntryOf(NewLink())
	var terms []store.Term
	for i := range 33 {
		text := fmt.Sprintf(`tag:%s"é\%d`, e.Key, i)
		terms = append(terms, store.Term{Text: text}, store.Term{Scope: "owner", Text: text})
	}
	must(t, s.AddToIndex(t.Context(), e, terms))
	for _, term := range terms {
		wantResult(t, []store.Entry{e})(s.IndexEntries(t.Context(), term, store.Position{At: e.At.Add(time.Millisecond)}, 5))
	}
}
