package missed

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
	"billet/internal/units"
)

func TestAKeyThatIsOneMissInTwentyStandsOutFromAScan(t *testing.T) {
	// A scanner may ask for each key once, or send each request twice.
	for _, repeats := range []int{1, 2} {
		random, counts, asked := rand.New(rand.NewPCG(1, 2)), newTally(), int64(0)
		for range 200_000 {
			if random.IntN(20) == 0 {
				counts.add("sale")
				asked++
				continue
			}
			guess := fmt.Sprint(random.Uint64())
			for range repeats {
				counts.add(guess)
			}
		}
		top := counts.top()
		if got := top["sale"]; MostVisitedFirst(top)[0] != "sale" || got > asked || got < asked*99/100 {
			t.Errorf("with %d repeats: %d visits of %d are counted", repeats, got, asked)
		}
		if repeats == 1 && len(top) != 1 {
			t.Errorf("%d keys that were asked for once would be stored", len(top)-1)
		}
		if len(top) > maxStored || len(counts.repeated) > maxRepeated || len(counts.once)+len(counts.onceOlder) > 2*maxSeenOnce {
			t.Errorf("with %d repeats: %d keys are stored, %d counted and %d remembered", repeats, len(top), len(counts.repeated), len(counts.once)+len(counts.onceOlder))
		}
	}
}

func TestEachDayHasItsOwnVisits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.SQLite(t)
		r, first := NewRecorder(s, time.Hour, slog.New(slog.DiscardHandler)), units.DayOf(time.Now())
		visit := func(keys ...string) {
			for _, key := range keys {
				r.Add(link.Ref{Key: key})
			}
		}
		visit("sale", "sale", "sale", "once", "secret")
		time.Sleep(25 * time.Hour)
		visit("sale", "sale", "once")
		r.Close(t.Context())
		for day, want := range map[units.Day]store.Misses{first: {"sale": 3}, first + 1: {"sale": 2, "once": 2}} {
			if rows, err := s.MissesOn(t.Context(), day); err != nil || len(rows) != 1 || !maps.Equal(rows[0], want) {
				t.Errorf("day %d: got %v, %v, want %v", day-first, rows, err, want)
			}
		}
	})
}
