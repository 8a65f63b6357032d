package storetest

import (
	"crypto/rand"
	"fmt"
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

func testIndexPaging(t *testing.T, s store.Store) {
	newYear, word := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), strings.ToLower(rand.Text())
	var want []store.Entry
	var last link.Link
	add := func(at time.Time) {
		last = NewLink()
		last.CreatedAt, last.Title, last.Tags = at, word, []string{word}
		want = append(want, store.EntryOf(commit(t, s, link.Link{}, last)))
	}
	// Imported links can be of any year.
	for _, year := range []int{1970, 2009, 2009, 2025, 2026} {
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

	for _, term := range []store.Term{{Scope: last.Owner, Text: store.TagTerm(word)}, {Text: store.WordTerm(word)}} {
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
}

func testIndexWithManyTerms(t *testing.T, s store.Store) {
	l := NewLink()
	for i := range 33 {
		l.Tags = append(l.Tags, fmt.Sprintf(`%s"é\%d`, l.Key, i))
	}
	e := store.EntryOf(commit(t, s, link.Link{}, l))
	for _, tag := range l.Tags {
		for _, scope := range []string{l.Owner, ""} {
			wantResult(t, []store.Entry{e})(entriesOf(t, s, store.Term{Scope: scope, Text: store.TagTerm(tag)}), nil)
		}
	}
}

// entriesOf returns the newest of a list, without its gaps.
func entriesOf(t *testing.T, s store.Store, term store.Term) []store.Entry {
	t.Helper()
	entries, err := s.IndexEntries(t.Context(), term, store.Position{At: time.Now().Add(time.Minute)}, 5)
	must(t, err)
	return append([]store.Entry(nil), slices.DeleteFunc(entries, store.Entry.IsGap)...)
}

// ExpectListed checks that an owner's list has only these links, with their present summaries.
func ExpectListed(t *testing.T, s store.Store, owner string, newestFirst ...link.Link) {
	t.Helper()
	var want []store.Entry
	for _, l := range newestFirst {
		entry := store.EntryOf(l)
		entry.Summary = store.SummaryOf(l)
		want = append(want, entry)
	}
	wantResult(t, want)(entriesOf(t, s, store.Term{Scope: owner, Text: store.AllLinks}), nil)
}

func testSummariesFollowTheirLinks(t *testing.T, s store.Store) {
	first := NewLink()
	first.Owner, first.Title, first.Tags, first.Disabled = rand.Text(), "Zürich", []string{"a", "b"}, link.DisabledByOwner
	first.StartsAt, first.ExpiresAt = link.FromMillis(1000), link.FromMillis(2000)
	ExpectListed(t, s, first.Owner, commit(t, s, link.Link{}, first))

	edited, rival := edit(t, s, first, func(l *link.Link) { l.Title = "Edited" }), first.NextVersion(link.NewID())
	rival.Title = "Lost the race"
	wantResult(t, edited)(s.Commit(t.Context(), first, rival))
	ExpectListed(t, s, first.Owner, edited)

	// The key's next link leaves none of the first one's text behind, and neither does a delete or a hand-over.
	next := NewLink()
	next.Ref, next.Owner, next.Version = first.Ref, first.Owner, 3
	ExpectListed(t, s, first.Owner, commit(t, s, edited, next))
	next = edit(t, s, next, func(l *link.Link) { l.Deleted = true })
	ExpectListed(t, s, first.Owner)
	next = edit(t, s, next, func(l *link.Link) { l.Deleted = false })
	ExpectListed(t, s, first.Owner, next)
	next = edit(t, s, next, func(l *link.Link) { l.Owner = rand.Text() })
	ExpectListed(t, s, first.Owner)
	ExpectListed(t, s, next.Owner, next)
}

func testRemovingEntries(t *testing.T, s store.Store) {
	l := NewLink()
	l.Owner, l.CreatedAt = rand.Text(), l.CreatedAt.Add(-time.Hour)
	name := func(l *link.Link) { l.Title, l.Tags = "a", []string{"a"} }
	expect := func(want ...store.Entry) {
		t.Helper()
		for _, text := range []string{store.TagTerm("a"), store.WordTerm("a")} {
			wantResult(t, want)(entriesOf(t, s, store.Term{Scope: l.Owner, Text: text}), nil)
		}
	}
	name(&l)
	expect(store.EntryOf(commit(t, s, link.Link{}, l)))
	unnamed := edit(t, s, l, func(l *link.Link) { l.Title, l.Tags = "", nil })
	expect()
	namedAgain := edit(t, s, unnamed, name)
	wantResult(t, namedAgain)(s.Commit(t.Context(), l, unnamed)) // a repeat that was slow
	expect(store.EntryOf(l))
}
