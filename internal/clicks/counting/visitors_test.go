package counting

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"testing"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store/storetest"
	"billet/internal/units"
)

func (h harness) visitFrom(l link.Link, person int, agent string) {
	address := netip.AddrFrom4([4]byte{10, byte(person >> 16), byte(person >> 8), byte(person)})
	h.Count(&Visit{Link: l.ID, Ref: l.Ref, Owner: l.Owner, At: time.Now(), Address: address, Agent: agent})
}

// VisitorKey fails while the store is down. Otherwise it makes the key the same in every run, and with it the estimates.
func (s *faultyStore) VisitorKey(ctx context.Context, day units.Day, _ []byte) ([]byte, error) {
	if s.mode.Load() == down {
		return nil, errors.New("down")
	}
	return s.Store.VisitorKey(ctx, day, fmt.Appendf(nil, "%16d", day))
}

func TestVisitorsAreMergedAcrossRedirectorsHoursAndLinksWithinTwoPercent(t *testing.T) {
	for _, people := range []int{1, 40, 3000, 40_000} {
		withFakeClock(t, 16<<20, func(h harness) {
			other, a, b := h.withNewCounter(16<<20), storetest.NewLink(), storetest.NewLink()
			for person := range people {
				h.visitFrom(a, person, chrome)
			}
			time.Sleep(time.Hour)
			for person := range people {
				other.visitFrom([]link.Link{a, b}[person%2], person, chrome)
			}
			h.visitFrom(b, people, crawler)
			h.awaitFlushes(1)
			for name, ids := range map[string][]link.ID{"one link": {a.ID}, "both": {a.ID, b.ID}, "the total": {clicks.TotalID(a.Owner, "")}} {
				s := h.addUp(ids...)
				if math.Abs(float64(s.Visitors)/float64(people)-1) > 0.02 || s.Unidentified != 0 {
					h.Errorf("%s has %d visitors of %d, and %d clicks without", name, s.Visitors, people, s.Unidentified)
				}
			}
		})
	}
}

func TestAVisitorCountsOnceForEachDayAndBrowser(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		l := storetest.NewLink()
		for range 3 {
			h.visitFrom(l, 1, chrome)
			h.visitFrom(l, 1, chrome)
			h.visitFrom(l, 1, iphone)
			time.Sleep(24 * time.Hour)
		}
		if s := h.stats(l); s.Clicks != 9 || s.Visitors != 6 {
			t.Errorf("%d clicks had %d visitors", s.Clicks, s.Visitors)
		}
		yesterday := units.DayOf(time.Now()) - 1
		if key, err := h.db.Store.VisitorKey(h.Context(), yesterday, []byte("new")); err != nil || string(key) != "new" || h.keys.current.Load()[0].day < yesterday {
			t.Errorf("yesterday's key is still %q, %v", key, err)
		}
	})
}

func TestARedirectorThatStartsWithoutTheKeyCountsVisitorsAndThenSharesIt(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		h.db.mode.Store(down)
		late, early, later := h.withNewCounter(1<<20), storetest.NewLink(), storetest.NewLink()
		late.visitFrom(early, 1, chrome)
		late.visitFrom(early, 1, chrome)
		h.db.mode.Store(healthy)
		time.Sleep(61 * time.Second)
		late.visitFrom(later, 1, chrome)
		h.visitFrom(later, 1, chrome)
		h.awaitFlushes(1)
		if a, b := h.stats(early).Visitors, h.stats(later).Visitors; a != 1 || b != 1 {
			t.Errorf("one visitor counted as %d without the key, and as %d with it", a, b)
		}
	})
}
