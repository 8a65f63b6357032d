package counting

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"billet/internal/store"
	"billet/internal/store/storetest"
)

// slowStore takes 2,000 rows a second from each call, as a Cassandra that is busy with visitors' reads does. It keeps none.
type slowStore struct{ store.ClickWriter }

func (slowStore) PutClicks(_ context.Context, rows []store.ClickRow) error {
	time.Sleep(time.Duration(len(rows)) * time.Second / 2000)
	return nil
}

// A mail campaign gives each reader a link of their own, so every click needs a row.
func TestABurstOfClicksOnManyLinksLosesNothingToASlowStore(t *testing.T) {
	const links, perSecond = 150_000, 5000
	synctest.Test(t, func(t *testing.T) {
		h := harness{T: t, Counter: NewCounter(slowStore{storetest.SQLite(t)}, 64<<20, interval, slog.New(slog.DiscardHandler), prometheus.NewRegistry())}
		for range links {
			h.click(storetest.NewLink(), chrome, "")
			time.Sleep(time.Second / perSecond)
		}
		if err := h.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		if stored, folded := h.stored.Load(), testutil.ToFloat64(h.folded); stored != links || folded != 0 {
			t.Errorf("%d of %d clicks were stored, and %v lost their detail", stored, links, folded)
		}
	})
}
