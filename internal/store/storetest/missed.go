package storetest

import (
	"slices"
	"testing"
	"time"

	"billet/internal/store"
	"billet/internal/units"
)

func testMisses(t *testing.T, s store.Store) {
	// No redirector writes to a day that is yet to come.
	day, tooOld := units.DayOf(time.Now())+30, units.DayOf(time.Now())-store.MissedDays
	first, second := store.Misses{"sale": 5, "go.test/東京/a": 2}, store.Misses{"sale": 3}
	must(t, s.PutMisses(t.Context(), day, 1, store.Misses{"sale": 4, "dropped": 2}))
	must(t, s.PutMisses(t.Context(), day, 1, first))
	must(t, s.PutMisses(t.Context(), day, 2, second))
	must(t, s.PutMisses(t.Context(), tooOld, 1, second))

	rows, err := s.MissesOn(t.Context(), day)
	slices.SortFunc(rows, func(a, b store.Misses) int { return len(b) - len(a) })
	wantResult(t, []store.Misses{first, second})(rows, err)
	rows, err = s.MissesOn(t.Context(), tooOld)
	wantResult(t, 0)(len(rows), err)
}
