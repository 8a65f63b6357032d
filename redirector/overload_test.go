package redirector

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGateFindsWhatTheStoreCanTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(gateRules{target: 10 * time.Millisecond, firstLimit: 16, minLimit: 2, maxLimit: 128})
		// Each read under way adds perRead to the time of the next.
		for _, c := range []struct {
			perRead         time.Duration
			atLeast, atMost float64
		}{{200 * time.Microsecond, 40, 60}, {2 * time.Millisecond, 4, 7}, {50 * time.Millisecond, 2, 2}, {20 * time.Microsecond, 128, 128}} {
			var readers sync.WaitGroup
			var running atomic.Int64
			end := time.Now().Add(2200 * time.Millisecond)
			for time.Now().Before(end) {
				for g.enter() {
					took := time.Duration(running.Add(1)) * c.perRead
					readers.Go(func() {
						time.Sleep(took)
						running.Add(-1)
						g.leave(took)
					})
				}
				time.Sleep(max(c.perRead, time.Millisecond))
			}
			if got := g.currentLimit(); got < c.atLeast || got > c.atMost {
				t.Errorf("at %v a read, the limit is %.1f", c.perRead, got)
			}
			readers.Wait()
		}
	})
}

func TestAScanOfASlowStoreIsShedWhileOthersAreServed(t *testing.T) {
	withFakeClock(t, func(h harness) {
		const scannerAddress = "203.0.113.9:1"
		visitAsScanner := func(path string) int {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
			r.RemoteAddr = scannerAddress
			h.ServeHTTP(w, r)
			return w.Code
		}
		h.storeLink("known", firstTarget)
		h.storeLink("cold", firstTarget)
		h.expect("/known", http.StatusFound, firstTarget)
		h.db.setFaults(faults{linkDelay: 50 * time.Millisecond})

		scan, endScan := context.WithCancel(h.Context())
		var scanners sync.WaitGroup
		var guesses, refusals atomic.Int64
		for range 1000 {
			scanners.Go(func() {
				for ; scan.Err() == nil; time.Sleep(time.Second) {
					if visitAsScanner(fmt.Sprint("/guess", guesses.Add(1))) == http.StatusServiceUnavailable {
						refusals.Add(1)
					}
				}
			})
		}
		time.Sleep(time.Second)
		// If all were let in, they would cost 2,000. How many are depends on the order in which they wake.
		if reads := h.db.takeReads(); reads > 400 {
			t.Errorf("the scan's first thousand guesses cost %d reads", reads)
		}
		// This is longer than any debt lasts.
		time.Sleep(40 * time.Second)
		h.publishNotice(h.storeLink("known", secondTarget))
		time.Sleep(2 * time.Second)
		if reads := h.db.takeReads(); reads > 150 || refusals.Load() < 5000 {
			t.Errorf("in 42 seconds, the scan cost %d reads and had %d refusals", reads, refusals.Load())
		}

		began := time.Now()
		h.expect("/cold", http.StatusFound, firstTarget)
		// A key that is known to exist goes first, even from the scanner's address.
		if status := visitAsScanner("/known"); status != http.StatusFound || time.Since(began) != 100*time.Millisecond {
			t.Errorf("got %d, and two reads took %v", status, time.Since(began))
		}
		h.expect("/known", http.StatusFound, secondTarget)
		endScan()
		scanners.Wait()
	})
}
