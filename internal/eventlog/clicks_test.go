package eventlog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

// faultyStore loses the answers to its writes, or hangs.
type faultyStore struct {
	store.Store
	answersLost, hangs atomic.Bool
}

func (s *faultyStore) AppendEvents(ctx context.Context, entries []store.NewEntry) error {
	for s.hangs.Load() && ctx.Err() == nil {
		time.Sleep(time.Second)
	}
	time.Sleep(20 * time.Millisecond)
	err := s.Store.AppendEvents(ctx, entries)
	if s.answersLost.Load() {
		return context.DeadlineExceeded
	}
	return err
}

type harness struct {
	*testing.T
	*eventlog.Clicks
	db      *faultyStore
	metrics *prometheus.Registry
	link    link.ID
}

func withFakeClock(t *testing.T, memory int64, test func(harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := harness{T: t, db: &faultyStore{Store: storetest.SQLite(t)}, metrics: prometheus.NewRegistry(), link: link.NewID()}
		h.Clicks = eventlog.NewClicks(h.db, memory, time.Second, slog.New(slog.DiscardHandler), h.metrics)
		test(h)
	})
}

func (h harness) click(owner string, n int) {
	for i := range n {
		h.Add(&eventlog.Click{
			LinkID: h.link, Link: eventlog.Link{Key: "k", URL: "https://a.test/", Owner: owner}, At: time.Now(),
			Details: eventlog.Details{Referrer: fmt.Sprint("r", i), Destination: "https://a.test/"},
		})
	}
}

// logged returns the number of an owner's entries, and of their events that have different ids.
func (h harness) logged(owner string) (entries, events int) {
	page, err := h.db.EventsFrom(h.Context(), owner, store.LogPosition{})
	ids := map[string]bool{}
	for _, stored := range page.Entries {
		entry, decodeErr := eventlog.Decode(stored.Body)
		err = errors.Join(err, decodeErr)
		for i := range entry.Len() {
			event := entry.Event(i, link.Base{})
			ids[event.ID] = true
			if event.Data.Click.Destination != "https://a.test/" || event.Data.Link.Owner != owner {
				h.Errorf("got %+v", event)
			}
		}
	}
	if err != nil {
		h.Fatal(err)
	}
	return len(page.Entries), len(ids)
}

func TestASecondsClicksShareAnEntryForEachOwnerAndSurviveFaultsAndAStop(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		h.click("a", 100)
		h.click("b", 3)
		time.Sleep(1100 * time.Millisecond)
		if entries, events := h.logged("a"); entries != 1 || events != 100 {
			t.Errorf("%d events are in %d entries", events, entries)
		}
		h.db.answersLost.Store(true)
		h.click("a", 1000)
		time.Sleep(time.Minute)
		h.db.answersLost.Store(false)
		h.click("b", 4)
		if err := h.Close(h.Context()); err != nil {
			t.Fatal(err)
		}
		_, ofA := h.logged("a")
		if _, ofB := h.logged("b"); ofA != 1100 || ofB != 7 {
			t.Errorf("the owners have %d and %d events", ofA, ofB)
		}
	})
}

func TestABusyOwnerDoesNotKeepAQuietOnesClickWaiting(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		h.click("quiet", 1)
		// Another batch fills during each write.
		for range 80 {
			h.click("busy", 250)
			time.Sleep(19 * time.Millisecond)
		}
		if _, events := h.logged("quiet"); events != 1 {
			t.Error("it is still in memory")
		}
		if err := h.Close(h.Context()); err != nil {
			t.Fatal(err)
		}
	})
}

func TestWhileTheStoreHangsClickEventsNeverWaitAndThoseWithoutRoomAreCounted(t *testing.T) {
	withFakeClock(t, 100<<10, func(h harness) {
		h.db.hangs.Store(true)
		start := time.Now()
		h.click("a", 5000)
		if time.Since(start) > 0 {
			t.Error("adding waited")
		}
		h.db.hangs.Store(false)
		if err := h.Close(h.Context()); err != nil {
			t.Fatal(err)
		}
		_, kept := h.logged("a")
		want := fmt.Sprintf("# HELP billet_click_events_dropped_total Click events that were given up, because their memory was full.\n"+
			"# TYPE billet_click_events_dropped_total counter\nbillet_click_events_dropped_total %d\n", 5000-kept)
		if err := testutil.GatherAndCompare(h.metrics, strings.NewReader(want), "billet_click_events_dropped_total"); err != nil || kept < 400 || kept > 512 {
			t.Errorf("%d were kept; %v", kept, err)
		}
	})
}

func TestAnEntryIsStoredAsThisJSON(t *testing.T) {
	const stored = `{"id":"01000000000000000000000000000000","type":"link.clicked","links":[{"id":"02000000000000000000000000000000","key":"k","domain":"go.test",` +
		`"url":"https://a.test/","owner":"shop","version":3,"external_id":"o-1","metadata":{"a":"b"}}],"clicks":[{"link":0,"at":1000,"referrer":"t.co","bot":false,"variant":1}]}`
	entry, err := eventlog.Decode([]byte(stored))
	base, baseErr := link.ParseBase("https://sho.rt")
	event, jsonErr := json.Marshal(entry.Event(0, base))
	const want = `{"id":"evt_01000000000000000000000000000000_0","type":"link.clicked","timestamp":"1970-01-01T00:00:01Z","data":{"link":{"key":"k","domain":"go.test",` +
		`"short_url":"https://go.test/k","url":"https://a.test/","owner":"shop","version":3,"external_id":"o-1","metadata":{"a":"b"}},"click":{"referrer":"t.co",` +
		`"country":"","device":"","browser":"","system":"","bot":false,"destination":"https://a.test/","variant":1}}}`
	if err := errors.Join(err, baseErr, jsonErr); err != nil || string(event) != want {
		t.Errorf("got %s, %v", event, err)
	}
}
