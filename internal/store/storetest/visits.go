package storetest

import (
	"strings"
	"testing"

	"billet/internal/link"
	"billet/internal/store"
)

func testVisitCounts(t *testing.T, s store.Store) {
	l := NewLink()
	l.MaxVisits, l.Disabled = 5, link.DisabledByOwner
	wantResult(t, l)(Put(t.Context(), s, l))
	wantResult(t, link.VisitCount{Link: l.ID})(s.VisitCount(t.Context(), l.ID))

	first, second := link.VisitCount{Link: l.ID, Spent: 2, Receipts: []byte("a")}, link.VisitCount{Link: l.ID, Spent: 3, Receipts: []byte("b")}
	wantResult(t, first)(s.PutVisitCount(t.Context(), first, 0))
	wantResult(t, first)(s.PutVisitCount(t.Context(), second, 0))
	wantResult(t, first)(s.PutVisitCount(t.Context(), second, 1))
	wantResult(t, second)(s.PutVisitCount(t.Context(), second, 2))
	wantResult(t, second)(s.VisitCount(t.Context(), l.ID))

	next := l.NextVersion(link.NewID())
	l.VisitsSpent = 3
	wantResult(t, l)(s.Link(t.Context(), l.Ref))
	wantResult(t, []link.Link{l})(s.LinksAt(t.Context(), []link.Ref{l.Ref}))
	forRedirect, redirectErr := s.LinkForRedirect(t.Context(), l.Ref)
	wantResult(t, l.VisitsSpent)(forRedirect.VisitsSpent, redirectErr)
	edited, err := Put(t.Context(), s, next)
	wantResult(t, l.VisitsSpent)(edited.VisitsSpent, err)
	var walked int64
	err = s.WalkLinks(t.Context(), store.Whole(), "", func(page []link.Link, _ store.Checkpoint) error {
		for _, found := range page {
			if found.ID == l.ID {
				walked = found.VisitsSpent
			}
		}
		return nil
	})
	wantResult(t, l.VisitsSpent)(walked, err)

	for range 2 {
		must(t, s.EraseVisitCount(t.Context(), l.ID))
	}
	wantResult(t, link.VisitCount{Link: l.ID})(s.VisitCount(t.Context(), l.ID))
}

func testSpellings(t *testing.T, s store.Store) {
	stem := strings.ToLower(NewLink().Key)
	refs := []link.Ref{{Key: stem + "/ÉtÉ"}, {Key: stem + "/Été"}, {Domain: "other.test", Key: stem + "/éTé"}}
	for _, ref := range refs {
		l := NewLink()
		l.Ref, l.Custom = ref, true
		must(t, s.Reindex(t.Context(), []link.Link{l}))
	}
	wantResult(t, []string{refs[0].Key, refs[1].Key})(s.Spellings(t.Context(), link.Ref{Key: stem + "/été"}))
	wantResult(t, []string(nil))(s.Spellings(t.Context(), link.Ref{Key: stem}))
}
