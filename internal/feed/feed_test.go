package feed_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

// world is a follower, its store and its listener.
type world struct {
	*testing.T
	store.Store
	follower *feed.Follower

	mu    sync.Mutex
	heard []string
	// pause holds up the next poll as a freeze of the process would, slowSets
	// holds back whole sets after they are read, and extra joins each poll's notices.
	pause, slowSets time.Duration
	extra           []link.Notice
}

func inBubble(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, Store: storetest.SQLite(t)}
		var err error
		w.follower, err = feed.Start(t.Context(), w, w, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
		w.check(err)
		test(w)
		w.check(w.follower.Close())
	})
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) Changed(name string, _ int64) { w.with(func() { w.heard = append(w.heard, name) }) }
func (w *world) Missed()                      { w.Changed("(all)", 0) }

func (w *world) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	var pause time.Duration
	var extra []link.Notice
	w.with(func() { pause, w.pause, extra = w.pause, 0, w.extra })
	time.Sleep(pause)
	notices, err := w.Store.Notices(ctx, from, to, limit)
	for _, n := range extra {
		if !n.At.Before(from) && !n.At.After(to) && len(notices) < limit {
			notices = append(notices, n)
		}
	}
	return notices, err
}

func (w *world) Records(ctx context.Context, kind string) ([]string, error) {
	var delay time.Duration
	w.with(func() { delay = w.slowSets })
	defer time.Sleep(delay)
	return w.Store.Records(ctx, kind)
}

func (w *world) block(host string, announced bool) {
	w.Helper()
	b, err := store.Blocks.Add(w.Context(), w, link.Block{Host: host})
	w.check(err)
	if announced {
		w.check(w.PublishNotice(w.Context(), link.Notice{ID: link.NewID(), Subject: link.AboutBlock, Name: b.Name()}))
	}
}

func (w *world) expectBlocked(host string, want bool) {
	w.Helper()
	if _, got := w.follower.Site(time.Now()).Block("https://" + host + "/"); got != want {
		w.Errorf("%s is blocked: %t, want %t", host, got, want)
	}
}

func (w *world) expectHeard(want ...string) {
	w.Helper()
	w.with(func() {
		if !slices.Equal(w.heard, want) {
			w.Errorf("heard %q, want %q", w.heard, want)
		}
	})
}

func TestNoticesFromSkewedClocksAreHeardOnce(t *testing.T) {
	inBubble(t, func(w *world) {
		time.Sleep(time.Minute)
		w.with(func() {
			w.extra = []link.Notice{
				{ID: link.NewID(), At: time.Now().Add(-4 * time.Second), Subject: link.AboutLink, Name: "behind"},
				{ID: link.NewID(), At: time.Now().Add(4 * time.Second), Subject: link.AboutLink, Name: "ahead"},
			}
		})
		time.Sleep(time.Second)
		w.expectHeard("behind", "ahead")
		time.Sleep(time.Minute)
		w.expectHeard("behind", "ahead")
	})
}

func TestAfterAPauseRulesWaitForWhatWasMissed(t *testing.T) {
	inBubble(t, func(w *world) {
		w.with(func() { w.pause = 30 * time.Second })
		time.Sleep(time.Second)
		w.block("evil.test", true)
		time.Sleep(29400 * time.Millisecond) // the pause has 100 ms to go
		w.expectBlocked("evil.test", true)
		w.expectHeard()
	})
}

func TestAfterALongPauseEverythingIsDistrusted(t *testing.T) {
	inBubble(t, func(w *world) {
		w.with(func() { w.pause = 2 * store.NoticeLifetime })
		time.Sleep(time.Second)
		w.block("evil.test", false)
		time.Sleep(2 * store.NoticeLifetime)
		w.expectBlocked("evil.test", true)
		w.expectHeard("(all)")
	})
}

func TestAFloodOfBlocksIsLoadedWhole(t *testing.T) {
	inBubble(t, func(w *world) {
		time.Sleep(time.Millisecond)
		for i := range 600 {
			w.block(fmt.Sprintf("%d.evil.test", i), true)
		}
		time.Sleep(time.Second)
		if _, blocks := w.follower.Site(time.Now()).Counts(); blocks != 600 {
			t.Errorf("%d blocks are in force", blocks)
		}
	})
}

func TestAFloodOfNoticesCannotKeepABlockOut(t *testing.T) {
	inBubble(t, func(w *world) {
		w.with(func() {
			w.slowSets = time.Second
			for range 20_000 {
				w.extra = append(w.extra, link.Notice{At: time.Now().Add(4 * time.Second), Subject: link.AboutLink})
			}
		})
		time.Sleep(time.Second)
		w.block("heard.test", true)
		w.block("drowned.test", false)
		time.Sleep(feed.MaxLag)
		w.with(func() { w.slowSets = 0 })
		time.Sleep(3 * time.Second)
		w.expectBlocked("heard.test", true)
		w.expectBlocked("drowned.test", true)
	})
}

func TestASlowReloadDelaysAndUndoesNoNotice(t *testing.T) {
	inBubble(t, func(w *world) {
		w.block("unannounced.test", false)
		w.with(func() { w.slowSets = 10 * time.Second })
		time.Sleep(feed.MaxCacheAge + 15*time.Second) // the blocks are read, and on their way back
		w.block("meanwhile.test", true)
		time.Sleep(time.Second)
		w.expectBlocked("meanwhile.test", true)
		w.expectBlocked("unannounced.test", false)
		time.Sleep(10 * time.Second)
		w.expectBlocked("meanwhile.test", true)
		w.expectBlocked("unannounced.test", true)
	})
}
