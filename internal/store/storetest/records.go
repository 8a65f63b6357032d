package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"billet/internal/link"
	"billet/internal/store"
)

func testRecords(t *testing.T, s store.Store) {
	set := store.Set[link.Domain](rand.Text())
	var want []link.Domain
	for i := range 40 {
		d := link.Domain{Host: fmt.Sprintf("%02d.example", i), CreatedBy: "first", CreatedAt: link.Now()}
		wantResult(t, d)(set.Add(t.Context(), s, d))
		want = append(want, d)
	}
	wantResult(t, want[0])(set.Add(t.Context(), s, link.Domain{Host: want[0].Host, CreatedBy: "second"}))
	want[1].Removed = true
	must(t, set.Replace(t.Context(), s, want[1]))
	wantResult(t, want[1])(set.Get(t.Context(), s, want[1].Host))

	gone := want[39]
	for range 2 {
		must(t, set.Delete(t.Context(), s, gone.Host))
	}
	must(t, set.Replace(t.Context(), s, gone))
	must(t, wantNotFound(set.Get(t.Context(), s, gone.Host)))
	must(t, wantNotFound(store.Blocks.Get(t.Context(), s, want[0].Host)))

	all, err := set.All(t.Context(), s)
	slices.SortFunc(all, func(a, b link.Domain) int { return strings.Compare(a.Host, b.Host) })
	wantResult(t, want[:39])(all, err)
}
