package follow_test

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

	"billet/internal/follow"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

// harness runs a follower, and is both its store and its listener.
type harness struct {
	*testing.T
	store.Store
	follower *follow.Follower

	mu           sync.Mutex
	heard        []string      // the names that the listener was given
	pause        time.Duration // holds up the next poll, as a freeze of the process would
	reloadDelay  time.Duration // holds back all the domains, or all the blocks, after they are read
	extraNotices []link.Notice // are added to what each poll reads
	unreadable   string        // the name of a notice whose partition cannot be read
}

// withFakeClock runs a test on a clock that moves only while every goroutine sleeps.
func withFakeClock(t *testing.T, test func(*harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := &harness{T: t, Store: storetest.SQLite(t)}
		var err error
		h.follower, err = follow.Start(t.Context(), h, h, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
		h.check(err)
		test(h)
		h.check(h.follower.Close())
	})
}

func (h *harness) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) locked(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *harness) Changed(n link.Notice) { h.locked(func() { h.heard = append(h.heard, n.Name) }) }
func (h *harness) Missed()               { h.Changed(link.Notice{Name: "(all)"}) }

func (h *harness) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	var pause time.Duration
	var extra []link.Notice
	var unreadable string
	h.locked(func() { pause, h.pause, extra, unreadable = h.pause, 0, h.extraNotices, h.unreadable })
	time.Sleep(pause)
	notices, err := h.Store.Notices(ctx, from, to, limit)
	for _, n := range extra {
		if !n.At.Before(from) && !n.At.After(to) && len(notices) < limit {
			notices = append(notices, n)
		}
	}
	if i := slices.IndexFunc(notices, func(n link.Notice) bool { return n.Name == unreadable }); i >= 0 && unreadable != "" {
		return slices.Delete(notices, i, i+1), store.ErrSomeUnread
	}
	return notices, err
}

func (h *harness) Records(ctx context.Context, kind string) ([]string, error) {
	var delay time.Duration
	h.locked(func() { delay = h.reloadDelay })
	if kind == string(store.Domains) || kind == string(store.Blocks) {
		defer time.Sleep(delay)
	}
	return h.Store.Records(ctx, kind)
}

func (h *harness) block(host string, withNotice bool) {
	h.Helper()
	b, err := store.Blocks.Add(h.Context(), h, link.Block{Host: host})
	h.check(err)
	if withNotice {
		h.check(h.PublishNotice(h.Context(), link.Notice{ID: link.NewID(), Subject: link.AboutBlock, Name: b.Name()}))
	}
}

func (h *harness) expectBlocked(host string, want bool) {
	h.Helper()
	if _, got := h.follower.Site(time.Now()).Block("https://" + host + "/"); got != want {
		h.Errorf("%s is blocked: %t, want %t", host, got, want)
	}
}

func (h *harness) expectHeard(want ...string) {
	h.Helper()
	h.locked(func() {
		if !slices.Equal(h.heard, want) {
			h.Errorf("heard %q, want %q", h.heard, want)
		}
	})
}

func TestNoticesFromSkewedClocksAreHeardOnce(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		time.Sleep(time.Minute)
		h.locked(func() {
			h.extraNotices = []link.Notice{
				{ID: link.NewID(), At: time.Now().Add(-4 * time.Second), Subject: link.AboutLink, Name: "behind"},
				{ID: link.NewID(), At: time.Now().Add(4 * time.Second), Subject: link.AboutLink, Name: "ahead"},
			}
		})
		time.Sleep(time.Second)
		h.expectHeard("behind", "ahead")
		time.Sleep(time.Minute)
		h.expectHeard("behind", "ahead")
	})
}

func TestAfterAPauseTheSiteWaitsForWhatWasMissed(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		h.locked(func() { h.pause = 30 * time.Second })
		time.Sleep(time.Second)
		h.block("evil.test", true)
		time.Sleep(29400 * time.Millisecond) // the pause has 100 ms to go
		h.expectBlocked("evil.test", true)
		h.expectHeard()
	})
}

func TestAfterALongPauseEverythingCountsAsChanged(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		h.locked(func() { h.pause = 2 * store.NoticeLifetime })
		time.Sleep(time.Second)
		h.block("evil.test", false)
		time.Sleep(2 * store.NoticeLifetime)
		h.expectBlocked("evil.test", true)
		h.expectHeard("(all)")
	})
}

func TestAFloodOfBlocksIsLoadedWhole(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		time.Sleep(time.Millisecond)
		for i := range 600 {
			h.block(fmt.Sprintf("%d.evil.test", i), true)
		}
		time.Sleep(time.Second)
		if _, blocks := h.follower.Site(time.Now()).Counts(); blocks != 600 {
			t.Errorf("%d blocks are in force", blocks)
		}
	})
}

func TestAFloodOfNoticesCannotKeepABlockOut(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		h.locked(func() {
			h.reloadDelay = time.Second
			for range 20_000 {
				h.extraNotices = append(h.extraNotices, link.Notice{At: time.Now().Add(4 * time.Second), Subject: link.AboutLink})
			}
		})
		time.Sleep(time.Second)
		h.block("heard.test", true)
		h.block("missed.test", false)
		time.Sleep(follow.MaxLag)
		h.locked(func() { h.reloadDelay = 0 })
		time.Sleep(3 * time.Second)
		h.expectBlocked("heard.test", true)
		h.expectBlocked("missed.test", true)
	})
}

func TestASlowReloadNeitherDelaysNorUndoesANotice(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		h.block("unannounced.test", false)
		h.locked(func() { h.reloadDelay = 10 * time.Second })
		time.Sleep(follow.MaxCacheAge + 15*time.Second) // the blocks are read, and on their way back
		h.block("meanwhile.test", true)
		time.Sleep(time.Second)
		h.expectBlocked("meanwhile.test", true)
		h.expectBlocked("unannounced.test", false)
		time.Sleep(10 * time.Second)
		h.expectBlocked("meanwhile.test", true)
		h.expectBlocked("unannounced.test", true)
	})
}

func TestUnreadableNoticesHoldUpNoOthersAndAreHeardLateOrCountAsMissed(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		publish := func(name string) {
			h.check(h.PublishNotice(h.Context(), link.NewNotice(link.AboutLink, name)))
			time.Sleep(10 * time.Second)
		}
		h.locked(func() { h.unreadable = "late" })
		publish("late")
		publish("prompt")
		h.expectHeard("prompt")
		if h.follower.StoreIsAway() || !h.follower.Failing() {
			t.Errorf("the store is away: %t, and the follower fails: %t", h.follower.StoreIsAway(), h.follower.Failing())
		}

		h.locked(func() { h.unreadable = "lost" })
		publish("lost")
		h.expectHeard("prompt", "late")
		time.Sleep(3 * time.Minute)
		h.locked(func() { h.heard = slices.Compact(h.heard) })
		h.expectHeard("prompt", "late", "(all)")
		if h.follower.Failing() {
			t.Error("the follower never got past them")
		}
	})
}

func TestABlockWhoseCreatorDiedBetweenItsNoticesComesIntoForce(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		h.check(h.PublishNotice(h.Context(), link.NewNotice(link.AboutBlock, link.Block{Host: "evil.test"}.Name())))
		time.Sleep(15 * time.Second)
		h.block("evil.test", false)
		time.Sleep(7 * time.Second)
		h.expectBlocked("evil.test", true)
	})
}

func TestANoticeOfAMissingDomainLiftsNoBlockOfTheSameName(t *testing.T) {
	withFakeClock(t, func(h *harness) {
		h.block("evil.test", true)
		time.Sleep(time.Minute)
		h.check(h.PublishNotice(h.Context(), link.NewNotice(link.AboutDomain, link.Block{Host: "evil.test"}.Name())))
		time.Sleep(time.Second)
		h.expectBlocked("evil.test", true)
	})
}
