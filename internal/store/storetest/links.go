package storetest

import (
	"crypto/rand"
	"errors"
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
)

func testLinkRoundTrip(t *testing.T, s store.Store) {
	plain, full := NewLink(), NewLink()
	full.Domain = "go.example"
	full.Key += "é🎉"
	// Every setting is filled, so a new one is covered. Some then get the hardest values that they can have.
	full.Settings = linktest.Full(t)
	full.URL = "https://example.com/" + strings.Repeat("x", 8172)
	full.Title = "'); DROP TABLE links; --\x00\n<b>"
	full.Tags = []string{"b", `a,"`, "é"}
	full.StartsAt = link.FromMillis(1)
	full.ExpiresAt = time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC)
	full.RequestDigest = link.DigestOf("request")
	full.Disabled = link.DisabledByAdmin
	full.Custom, full.Imported, full.Deleted = true, true, true
	full.ImportedClicks = 1 << 40
	full.ListedAt = link.FromMillis(2)

	for _, l := range []link.Link{plain, full} {
		must(t, wantNotFound(s.Link(t.Context(), l.Ref)))
		must(t, wantNotFound(s.LinkForRedirect(t.Context(), l.Ref)))
		wantResult(t, l)(Put(t.Context(), s, l))
		wantResult(t, l)(s.Link(t.Context(), l.Ref))
		wantResult(t, l)(s.LinkFromAnyReplica(t.Context(), l.Ref))

		// LinkForRedirect may leave these fields out, so they are copied in before comparing.
		got, err := s.LinkForRedirect(t.Context(), l.Ref)
		got.Title, got.Tags = l.Title, l.Tags
		got.WriteID, got.RequestDigest = l.WriteID, l.RequestDigest
		got.CreatedBy, got.ImportedClicks = l.CreatedBy, l.ImportedClicks
		got.CreatedAt, got.UpdatedAt, got.ListedAt = l.CreatedAt, l.UpdatedAt, l.ListedAt
		wantResult(t, l)(got, err)
	}

	// Writing the plain link over the full one must clear every field.
	plain.Ref, plain.ID, plain.Version = full.Ref, link.NewID(), 2
	wantResult(t, plain)(Put(t.Context(), s, plain))
	wantResult(t, plain)(s.Link(t.Context(), full.Ref))
}

func testWalkLinks(t *testing.T, s store.Store) {
	domain := rand.Text()
	var puts errgroup.Group
	puts.SetLimit(32)
	want := map[string]link.Link{}
	for i := range store.WalkPage + 10 {
		l := NewLink()
		l.Domain, l.Deleted = domain, i%2 == 0
		want[l.Key] = l
		puts.Go(func() error {
			_, err := Put(t.Context(), s, l)
			return err
		})
	}
	must(t, puts.Wait())

	// Each walk is interrupted after every page, and goes on from its checkpoint.
	for _, parts := range [][]store.Part{{store.Whole()}, append(store.Whole().Split(3)[1:], store.Part{Of: 3}.Split(5)...)} {
		got := map[string]link.Link{}
		for _, part := range parts {
			var reached store.Checkpoint
			for err := io.EOF; errors.Is(err, io.EOF); {
				err = s.WalkLinks(t.Context(), part, reached.Place, func(page []link.Link, after store.Checkpoint) error {
					if len(page) > store.WalkPage || after.Done < reached.Done || after.Done > 1 {
						t.Errorf("a page of %d links at %v, after %v", len(page), after, reached)
					}
					reached = after
					for _, l := range page {
						if _, again := got[l.Key]; again {
							t.Fatalf("%s came twice", l.Key)
						}
						if l.Domain == domain {
							got[l.Key] = l
						}
					}
					return io.EOF
				})
				if !errors.Is(err, io.EOF) {
					must(t, err)
				}
			}
			if reached.Done < 0.9 {
				t.Errorf("the walk of %v ended at %v", part, reached)
			}
		}
		wantResult(t, want)(got, nil)
	}

	refs := []link.Ref{{Key: rand.Text()}}
	wantAtRefs := []link.Link{{}}
	for _, l := range want {
		refs, wantAtRefs = append(refs, l.Ref), append(wantAtRefs, l)
	}
	wantResult(t, wantAtRefs)(s.LinksAt(t.Context(), refs))

	if err := s.WalkLinks(t.Context(), store.Whole(), "", func([]link.Link, store.Checkpoint) error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("a visitor's error came back as %v", err)
	}
}

func testKeysAreExact(t *testing.T, s store.Store) {
	l := NewLink()
	wantResult(t, l)(Put(t.Context(), s, l))
	must(t, wantNotFound(s.Link(t.Context(), link.Ref{Key: strings.ToLower(l.Key)})))
	must(t, wantNotFound(s.Link(t.Context(), link.Ref{Domain: "go.example", Key: l.Key})))
}

func testLinkCompareAndSet(t *testing.T, s store.Store) {
	first, rival := NewLink(), NewLink()
	rival.Ref = first.Ref
	second := first
	second.Version, second.WriteID, second.URL = 2, link.NewID(), "https://example.com/2"

	must(t, wantNotFound(Put(t.Context(), s, second)))
	wantResult(t, first)(Put(t.Context(), s, first))
	wantResult(t, first)(Put(t.Context(), s, first)) // a repeat gets back its own write
	wantResult(t, first)(Put(t.Context(), s, rival))
	wantResult(t, second)(Put(t.Context(), s, second))
	for _, wrongVersion := range []int64{1, 2, 4} {
		rival.Version = wrongVersion
		wantResult(t, second)(Put(t.Context(), s, rival))
	}
	wantResult(t, second)(s.Link(t.Context(), first.Ref))
}

func testRaceForOneKey(t *testing.T, s store.Store) {
	ref := NewLink().Ref
	const writers = 8
	tried := make([]link.Link, writers)
	stored := make([]link.Link, writers)
	errs := make([]error, writers)
	var rivals sync.WaitGroup
	for i := range tried {
		tried[i] = NewLink()
		tried[i].Ref = ref
		rivals.Go(func() { stored[i], errs[i] = Put(t.Context(), s, tried[i]) })
	}
	rivals.Wait()
	winner, err := s.Link(t.Context(), ref)
	must(t, err)
	for i := range tried {
		wantResult(t, winner)(stored[i], errs[i])
	}
	if !slices.ContainsFunc(tried, func(l link.Link) bool { return cmp.Equal(l, winner) }) {
		t.Errorf("the winner, %+v, is none of the rivals", winner)
	}
}
