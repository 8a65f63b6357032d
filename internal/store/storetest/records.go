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

func testRecords(t *testing.T, s store.Store) {
	set := store.Set[link.Domain](rand.Text())
	var want []link.Domain
	for i := range 40 {
		d := link.Domain{Host: fmt.Sprintf("%02d.example", i), CreatedBy: "first", CreatedAt: link.Now()}
		wantResult(t, d)(set.Add(t.Context(), s, d))
		want = append(want, d)
	}
	wantResult(t, want[0])(set.Add(t.Context(), s, link.Domain{Host: want[0].Host, CreatedBy: "second"}))
	// The default domain's record has an empty name.
	wantResult(t, link.Domain{})(set.Add(t.Context(), s, link.Domain{}))
	wantResult(t, link.Domain{Removed: true})(set.Update(t.Context(), s, "", func(link.Domain) (link.Domain, error) { return link.Domain{Removed: true}, nil }))
	must(t, s.DeleteRecord(t.Context(), string(set), ""))
	want[1].Removed = true
	remove := func(d link.Domain) (link.Domain, error) {
		d.Removed = true
		return d, nil
	}
	wantResult(t, want[1])(set.Update(t.Context(), s, want[1].Host, remove))
	must(t, s.ReplaceRecord(t.Context(), string(set), want[1].Host, `{"host":"an older body"}`, `{}`))
	wantResult(t, want[1])(set.Get(t.Context(), s, want[1].Host))

	bodies, err := s.RecordsNamed(t.Context(), string(set), []string{want[2].Host, "none.example", want[30].Host})
	wantResult(t, 2)(len(bodies), err)
	must(t, s.DeleteRecordIfUnchanged(t.Context(), string(set), want[1].Host, `{"host":"an older body"}`))
	isRemoved := func(d link.Domain) bool { return d.Removed }
	wantResult(t, false)(set.DeleteIf(t.Context(), s, want[0].Host, isRemoved))
	wantResult(t, link.Domain{Host: "old.example", Removed: true})(set.Add(t.Context(), s, link.Domain{Host: "old.example", Removed: true}))
	wantResult(t, true)(set.DeleteIf(t.Context(), s, "old.example", isRemoved))

	gone := want[39]
	for range 2 {
		must(t, s.DeleteRecord(t.Context(), string(set), gone.Host))
	}
	must(t, wantNotFound(set.Update(t.Context(), s, gone.Host, remove)))
	must(t, wantNotFound(set.Get(t.Context(), s, gone.Host)))
	must(t, wantNotFound(store.Blocks.Get(t.Context(), s, want[0].Host)))

	all, err := set.All(t.Context(), s)
	slices.SortFunc(all, func(a, b link.Domain) int { return strings.Compare(a.Host, b.Host) })
	wantResult(t, want[:39])(all, err)
}

func testRemovedRecordsStayRemoved(t *testing.T, s store.Store) {
	first := link.Block{Host: rand.Text(), CreatedAt: link.Now()}
	again := link.Block{Host: first.Host, CreatedAt: first.CreatedAt.Add(-time.Second)} // by a clock that is behind
	expect := func(want ...link.Block) {
		t.Helper()
		all, err := store.Blocks.All(t.Context(), s)
		all = slices.DeleteFunc(all, func(b link.Block) bool { return b.Host != first.Host })
		if one, getErr := store.ZeroIfNotFound(store.Blocks.Get(t.Context(), s, first.Name())); !slices.Equal(all, want) || (one.Host != "") != (len(want) > 0) {
			t.Errorf("got %v and %v (%v, %v), want %v", all, one, err, getErr, want)
		}
	}
	wantResult(t, first)(store.Blocks.Add(t.Context(), s, first))
	body, err := s.Record(t.Context(), string(store.Blocks), first.Name())
	must(t, err)
	wantResult(t, first)(store.Blocks.Remove(t.Context(), s, first.Name()))
	must(t, wantNotFound(store.Blocks.Remove(t.Context(), s, first.Name())))

	// The row comes back, as from a node that missed the delete.
	wantResult(t, body)(s.AddRecord(t.Context(), string(store.Blocks), first.Name(), body))
	expect()
	wantResult(t, again)(store.Blocks.Add(t.Context(), s, again))
	expect(again)
}

func testSeededClaims(t *testing.T, s store.Store) {
	newClaim := func(key string) store.Claim {
		return store.Claim{Name: link.DigestOf(rand.Text()), Version: 1, Key: key, LinkID: link.NewID(), ExpiresAt: link.Now().Add(time.Hour)}
	}
	seeded, moved, taken := newClaim("seeded"), newClaim("planned"), newClaim("taken")
	wantResult(t, taken)(s.PutClaim(t.Context(), taken))
	overTaken := taken
	overTaken.Key = "lost"
	seeds := []store.Claim{seeded, moved, overTaken}
	must(t, s.SeedClaims(t.Context(), seeds))

	moved.Version, moved.Key = 2, "moved"
	wantResult(t, moved)(s.PutClaim(t.Context(), moved))
	must(t, s.SeedClaims(t.Context(), seeds)) // by a retry
	wantResult(t, []store.Claim{seeded, {}, moved, taken})(s.ClaimsNamed(t.Context(), []link.Digest{seeded.Name, {1}, moved.Name, taken.Name}))
}
