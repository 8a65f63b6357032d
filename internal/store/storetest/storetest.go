// Package storetest owns the one suite that every store passes.
package storetest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/link/linktest"
	"billet/internal/store"
	"billet/test/testbed"
)

// Run checks s against the contract of store.Store. The store need not be empty.
func Run(t *testing.T, s store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"a link comes back whole":                  linksComeBackWhole,
		"keys differ by case and domain":           keysAreExact,
		"a link is written only at its version":    linksCompareAndSet,
		"rivals for a key agree on one winner":     rivalsAgree,
		"a walk sees every link once":              walksSeeEveryLink,
		"a claim is written only at its version":   claimsCompareAndSet,
		"a claim expires and can be taken again":   claimsExpire,
		"entries page newest first through time":   entriesPage,
		"an entry is filed under all of its terms": entriesUnderManyTerms,
		"notices are found by their time":          noticesByTime,
		"records are added, replaced and deleted":  records,
		"a row of clicks keeps its largest write":  clickRowsKeepTheLargest,
		"a day is walked link by link, and closed": daysAreWalkedAndClosed,
		"a sum keeps its latest write":             sumsKeepTheLatest,
		"a link's clicks are erased, and no more":  clicksAreErased,
		"a board keeps its largest write":          boardsKeepTheLargest,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

// NewLink returns a plain link under a key of its own.
func NewLink() link.Link {
	now := link.Now()
	return link.Link{
		Ref: link.Ref{Key: rand.Text()}, Settings: link.Settings{URL: "https://example.com/", Status: 302},
		ID: link.NewID(), Version: 1, WriteID: link.NewID(), Owner: "owner", CreatedBy: "token", CreatedAt: now, UpdatedAt: now,
	}
}

// HasFirstLink checks the link that a store's test wrote under schema version 1.
func HasFirstLink(t *testing.T, s store.Store) {
	want := link.Link{
		Ref: link.Ref{Key: "old"}, Settings: link.Settings{URL: "https://example.com/", Status: 301},
		ID: link.ID{1}, Version: 3, Custom: true, Owner: "shop", CreatedAt: link.FromMillis(1000),
	}
	same(t, want)(s.Link(t.Context(), want.Ref))
}

func same[T any](t *testing.T, want T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}
}

func notFound[T any](_ T, err error) error {
	if !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("got %w, want ErrNotFound", err)
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func linksComeBackWhole(t *testing.T, s store.Store) {
	plain, full := NewLink(), NewLink()
	full.Domain, full.Key = "go.example", full.Key+"é🎉"
	// Every setting is filled, so a new one is covered. Some then get the hardest values that they can have.
	full.Settings = linktest.Full(t)
	full.URL, full.Title, full.Tags = "https://example.com/"+strings.Repeat("x", 8172), "'); DROP TABLE links; --\x00\n<b>", []string{"b", `a,"`, "é"}
	full.StartsAt, full.ExpiresAt = link.FromMillis(1), time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC)
	full.RequestDigest, full.Custom, full.Disabled, full.Deleted = link.DigestOf("request"), true, link.DisabledByAdmin, true
	full.Imported, full.ImportedClicks, full.ListedAt = true, 1<<40, link.FromMillis(2)
	for _, l := range []link.Link{plain, full} {
		check(t, notFound(s.Link(t.Context(), l.Ref)))
		check(t, notFound(s.LinkForRedirect(t.Context(), l.Ref)))
		same(t, l)(s.PutLink(t.Context(), l))
		same(t, l)(s.Link(t.Context(), l.Ref))
		same(t, l)(s.LinkFromAnyReplica(t.Context(), l.Ref))

		r, err := s.LinkForRedirect(t.Context(), l.Ref)
		r.Title, r.Tags, r.WriteID, r.RequestDigest, r.CreatedBy, r.ImportedClicks = l.Title, l.Tags, l.WriteID, l.RequestDigest, l.CreatedBy, l.ImportedClicks
		r.CreatedAt, r.UpdatedAt, r.ListedAt = l.CreatedAt, l.UpdatedAt, l.ListedAt
		same(t, l)(r, err)
	}
	plain.Ref, plain.Version = full.Ref, 2
	same(t, plain)(s.PutLink(t.Context(), plain))
	same(t, plain)(s.Link(t.Context(), full.Ref))
}

func walksSeeEveryLink(t *testing.T, s store.Store) {
	domain := rand.Text()
	var puts errgroup.Group
	puts.SetLimit(32)
	want := map[string]link.Link{}
	for i := range store.WalkPage + 10 {
		l := NewLink()
		l.Domain, l.Deleted = domain, i%2 == 0
		want[l.Key] = l
		puts.Go(func() error {
			_, err := s.PutLink(t.Context(), l)
			return err
		})
	}
	check(t, puts.Wait())

	got, reached := map[string]link.Link{}, 0.0
	check(t, s.WalkLinks(t.Context(), func(page []link.Link, done float64) error {
		if len(page) > store.WalkPage || done < reached || done > 1 {
			t.Errorf("a page of %d links at %v, after %v", len(page), done, reached)
		}
		reached = done
		for _, l := range page {
			if _, again := got[l.Key]; again {
				t.Errorf("%s came twice", l.Key)
			}
			if l.Domain == domain {
				got[l.Key] = l
			}
		}
		return nil
	}))
	if same(t, want)(got, nil); reached < 0.9 {
		t.Errorf("the walk ended at %v", reached)
	}
	if err := s.WalkLinks(t.Context(), func([]link.Link, float64) error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("a visitor's error came back as %v", err)
	}
}

func keysAreExact(t *testing.T, s store.Store) {
	l := NewLink()
	same(t, l)(s.PutLink(t.Context(), l))
	check(t, notFound(s.Link(t.Context(), link.Ref{Key: strings.ToLower(l.Key)})))
	check(t, notFound(s.Link(t.Context(), link.Ref{Domain: "go.example", Key: l.Key})))
}

func linksCompareAndSet(t *testing.T, s store.Store) {
	first, rival := NewLink(), NewLink()
	rival.Ref = first.Ref
	second := first
	second.Version, second.WriteID, second.URL = 2, link.NewID(), "https://example.com/2"

	check(t, notFound(s.PutLink(t.Context(), second)))
	same(t, first)(s.PutLink(t.Context(), first))
	same(t, first)(s.PutLink(t.Context(), first)) // a repeat finds its own stamp
	same(t, first)(s.PutLink(t.Context(), rival))
	same(t, second)(s.PutLink(t.Context(), second))
	for _, rival.Version = range []int64{1, 2, 4} {
		same(t, second)(s.PutLink(t.Context(), rival))
	}
	same(t, second)(s.Link(t.Context(), first.Ref))
}

func rivalsAgree(t *testing.T, s store.Store) {
	ref := NewLink().Ref
	tried, held, errs := make([]link.Link, 8), make([]link.Link, 8), make([]error, 8)
	var rivals sync.WaitGroup
	for i := range tried {
		tried[i] = NewLink()
		tried[i].Ref = ref
		rivals.Go(func() { held[i], errs[i] = s.PutLink(t.Context(), tried[i]) })
	}
	rivals.Wait()
	winner, err := s.Link(t.Context(), ref)
	check(t, err)
	for i := range tried {
		same(t, winner)(held[i], errs[i])
	}
	if !slices.ContainsFunc(tried, func(l link.Link) bool { return cmp.Equal(l, winner) }) {
		t.Errorf("the winner, %+v, is none of the rivals", winner)
	}
}

func claimsCompareAndSet(t *testing.T, s store.Store) {
	first := link.Claim{Name: link.DigestOf(rand.Text()), Version: 1, RequestDigest: link.DigestOf("r"), Key: "one", LinkID: link.NewID()}
	rival, second := first, first
	rival.Key = "rival"
	second.Version, second.Key, second.Settled, second.ExpiresAt = 2, "two", true, link.Now().Add(time.Hour)

	check(t, notFound(s.Claim(t.Context(), first.Name)))
	same(t, first)(s.PutClaim(t.Context(), first))
	same(t, first)(s.PutClaim(t.Context(), rival))
	same(t, second)(s.PutClaim(t.Context(), second))
	rival.Version = 2
	same(t, second)(s.PutClaim(t.Context(), rival))
	same(t, second)(s.Claim(t.Context(), first.Name))
}

func claimsExpire(t *testing.T, s store.Store) {
	c := link.Claim{Name: link.DigestOf(rand.Text()), Version: 1, Key: "old", ExpiresAt: link.Now().Add(time.Second)}
	same(t, c)(s.PutClaim(t.Context(), c))
	check(t, testbed.Eventually(t.Context(), 10*time.Second, func() error { return notFound(s.Claim(t.Context(), c.Name)) }))
	if time.Now().Before(c.ExpiresAt) {
		t.Error("the claim went before its time")
	}
	c.Key, c.ExpiresAt = "new", time.Time{}
	same(t, c)(s.PutClaim(t.Context(), c))
}

func entriesPage(t *testing.T, s store.Store) {
	for _, scope := range []string{"owner", ""} {
		entriesPageIn(t, s, store.Term{Scope: scope, Text: rand.Text()})
	}
}

func entriesPageIn(t *testing.T, s store.Store, term store.Term) {
	newYear := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	var want []store.Entry
	// Imported links can be of any year.
	for _, year := range []int{1970, 2009, 2009, 2025, 2026} {
		want = append(want, store.Entry{Position: store.Position{At: time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC), ID: link.NewID()}, Ref: link.Ref{Key: "old"}})
		check(t, s.AddToIndex(t.Context(), want[len(want)-1], []store.Term{term}))
	}
	for i := range 60 {
		// Threes that share a millisecond, 25 seconds apart, on both sides of a new year.
		e := store.Entry{Position: store.Position{At: newYear.Add(time.Duration(i/3-12) * 25 * time.Second), ID: link.NewID()}, Ref: link.Ref{Key: fmt.Sprint(i)}}
		check(t, s.AddToIndex(t.Context(), e, []store.Term{term}))
		want = append(want, e)
	}
	check(t, s.AddToIndex(t.Context(), want[0], []store.Term{term, {Scope: term.Scope + "x", Text: term.Text}}))
	slices.Reverse(want)

	for _, limit := range []int{1, 7, 60, 1000} {
		var got []store.Entry
		for before := (store.Position{At: newYear.AddDate(3, 0, 0)}); ; before = got[len(got)-1].Position {
			page, err := s.IndexEntries(t.Context(), term, before, limit)
			check(t, err)
			if got = append(got, page...); len(page) != limit || len(got) > len(want) {
				break
			}
		}
		same(t, want)(got, nil)
	}
}

func entriesUnderManyTerms(t *testing.T, s store.Store) {
	e := store.EntryOf(NewLink())
	var terms []store.Term
	for i := range 33 {
		text := fmt.Sprintf(`tag:%s"é\%d`, e.Key, i)
		terms = append(terms, store.Term{Text: text}, store.Term{Scope: "owner", Text: text})
	}
	check(t, s.AddToIndex(t.Context(), e, terms))
	for _, term := range terms {
		same(t, []store.Entry{e})(s.IndexEntries(t.Context(), term, store.Position{At: e.At.Add(time.Millisecond)}, 5))
	}
}

func noticesByTime(t *testing.T, s store.Store) {
	from := link.Now()
	var want []link.Notice
	for i, subject := range []link.Subject{link.AboutLink, link.AboutDomain, link.AboutBlock} {
		n := link.Notice{ID: link.NewID(), Subject: subject, Name: "go.example/é", Version: int64(i)}
		check(t, s.PublishNotice(t.Context(), n))
		want = append(want, n)
	}
	got, err := s.Notices(t.Context(), from, from.Add(3*time.Minute), 10)
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	for i := range want {
		if want[i].At = got[i].At; got[i].At.After(time.Now()) {
			t.Errorf("notice %d is from the future, %v", i, got[i].At)
		}
	}
	same(t, want)(got, nil)
	same(t, want[:2])(s.Notices(t.Context(), from, time.Now(), 2))
	same[[]link.Notice](t, nil)(s.Notices(t.Context(), want[2].At.Add(time.Millisecond), from.Add(time.Minute), 10))
}

func records(t *testing.T, s store.Store) {
	set := store.Set[link.Domain](rand.Text())
	var want []link.Domain
	for i := range 40 {
		d := link.Domain{Host: fmt.Sprintf("%02d.example", i), CreatedBy: "first", CreatedAt: link.Now()}
		same(t, d)(set.Add(t.Context(), s, d))
		want = append(want, d)
	}
	same(t, want[0])(set.Add(t.Context(), s, link.Domain{Host: want[0].Host, CreatedBy: "second"}))
	want[1].Removed = true
	check(t, set.Replace(t.Context(), s, want[1]))
	same(t, want[1])(set.Get(t.Context(), s, want[1].Host))

	gone := want[39]
	for range 2 {
		check(t, set.Delete(t.Context(), s, gone.Host))
	}
	check(t, set.Replace(t.Context(), s, gone))
	check(t, notFound(set.Get(t.Context(), s, gone.Host)))
	check(t, notFound(store.Blocks.Get(t.Context(), s, want[0].Host)))

	all, err := set.All(t.Context(), s)
	slices.SortFunc(all, func(a, b link.Domain) int { return strings.Compare(a.Host, b.Host) })
	same(t, want[:39])(all, err)
}
