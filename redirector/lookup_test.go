package redirector

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"github.com/valyala/fasthttp"

	"billet/internal/feed"
	"billet/internal/link"
)

const one, two = "https://example.com/1", "https://example.com/2"

func TestManyConcurrentMissesCostOneRead(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("hot", one)
		h.db.set(faults{slowLinks: 100 * time.Millisecond})
		var visitors sync.WaitGroup
		for range 200 {
			visitors.Go(func() { h.expect("/hot", 302, one) })
			visitors.Go(func() { h.expect("/absent", 404, "") })
		}
		visitors.Wait()
		h.expectReads(2)
	})
}

func TestAHotLinkCostsNoReadUntilTheBackstop(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("hot", one)
		h.expect("/hot", 302, one)
		h.put("hot", two) // by a creator that died before its notice
		for range 9 {
			time.Sleep(time.Minute)
			h.expect("/hot", 302, one)
		}
		h.expectReads(1)
		time.Sleep(time.Minute)
		h.expect("/hot", 302, two)
	})
}

func TestANoticeCostsOneReadAndARepeatNone(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("a", one)
		h.expect("/a", 302, one)
		edited := h.put("a", two)
		for range 3 {
			h.announce(edited)
			time.Sleep(time.Second)
			h.expect("/a", 302, two)
		}
		h.expectReads(2)
	})
}

func TestALoadThatBeganBeforeANoticeIsNeitherKeptNorJoined(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("a", one)
		h.db.set(faults{slowLinks: 2500 * time.Millisecond})
		var early sync.WaitGroup
		early.Go(func() { h.expect("/a", 302, one) })
		synctest.Wait()
		h.db.set(faults{})
		h.announce(h.put("a", two))
		time.Sleep(time.Second)
		h.expect("/a", 302, two)
		early.Wait()
		h.expect("/a", 302, two)
	})
}

func TestOnlyTheVeryKeyThatWasRefusedIsRefusedForASecond(t *testing.T) {
	inBubble(t, func(h harness) {
		h.expect("/soon", 404, "")
		h.expect("/Later", 404, "")
		h.put("soon", one)
		h.put("later", two)
		h.expect("/soon", 404, "")
		h.expect("/later", 302, two)
		time.Sleep(time.Second)
		h.expect("/soon", 302, one)
	})
}

func TestAReadForAnotherSpellingCannotRefuseANewLink(t *testing.T) {
	inBubble(t, func(h harness) {
		h.db.set(faults{slowLinks: 100 * time.Millisecond})
		var early sync.WaitGroup
		early.Go(func() { h.expect("/NEW", 404, "") })
		time.Sleep(150 * time.Millisecond) // its read of "new" has found nothing, and is on its way back
		h.put("new", one)
		h.expect("/new", 302, one)
		early.Wait()
	})
}

func TestCapitalsReachOnlyACustomKeyAndFollowItsEdits(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("promo", one)
		h.put("abc123", one, func(l *link.Link) { l.Custom = false })
		h.put("Mixed", one)
		h.expect("/PROMO", 302, one)
		h.expect("/abc123", 302, one)
		h.expect("/Abc123", 404, "")
		h.expect("/mixed", 404, "")
		h.announce(h.put("promo", two))
		time.Sleep(600 * time.Millisecond)
		h.expect("/PROMO", 302, two)
	})
}

func TestStartAndExpiryAreExactEvenWhenCached(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("timed", one, func(l *link.Link) {
			l.Status, l.StartsAt, l.ExpiresAt = 301, link.Now().Add(time.Second), link.Now().Add(2*time.Minute)
		})
		for _, step := range []struct {
			wait              time.Duration
			status            int
			location, caching string
		}{
			{999 * time.Millisecond, 404, "", "no-store"},
			{time.Millisecond, 301, one, "private, max-age=90"},
			{109 * time.Second, 301, one, "private, max-age=10"},
			{9999 * time.Millisecond, 301, one, "private, max-age=0"},
			{time.Millisecond, 410, "", "no-store"},
		} {
			time.Sleep(step.wait)
			if got := h.expect("/timed", step.status, step.location).Get("Cache-Control"); got != step.caching {
				t.Errorf("Cache-Control is %q, want %q", got, step.caching)
			}
		}
	})
}

func TestWithoutAStoreCachedLinksGoOnAndTheRestAre503(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("warm", one)
		h.put("cold", one)
		h.expect("/warm", 302, one)
		h.db.set(faults{noQuorum: true, noReplica: true, slowLinks: time.Second})
		time.Sleep(3 * feed.MaxCacheAge)
		start := time.Now()
		for range 10 {
			h.expect("/warm", 302, one)
		}
		if waited := time.Since(start); waited != time.Second {
			t.Errorf("visitors waited %v for the store, where only the first should", waited)
		}
		for _, path := range []string{"/cold", "/absent"} {
			if h.expect(path, 503, "").Get("Retry-After") == "" {
				t.Errorf("%s has no Retry-After", path)
			}
		}
		h.expect(HealthPath, 200, "")
		h.db.set(faults{})
		h.expect("/cold", 302, one)
	})
}

func TestLinksAreRevalidatedWhileOnlyTheFollowerFails(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("a", one)
		h.expect("/a", 302, one)
		h.db.set(faults{noNotices: true})
		h.put("a", two)
		time.Sleep(feed.MaxCacheAge)
		h.expect("/a", 302, two)
	})
}

func TestWithoutAQuorumOneReplicaCanSayYesButNotNo(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("a", one)
		h.db.set(faults{noQuorum: true, replicaLags: true})
		h.expect("/a", 503, "")
		h.db.set(faults{noQuorum: true})
		h.expect("/a", 302, one)
		h.expect("/absent", 503, "")
		h.put("a", two) // which that replica had not seen
		h.db.set(faults{})
		time.Sleep(time.Second)
		h.expect("/a", 302, two)
	})
}

func TestAnOldReplicaNeverReplacesANewerVersion(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("a", one)
		h.cache.links.Set("a", &entry{url: two, owner: unique.Make("owner"), status: 302, version: 2, unconfirmed: true})
		h.db.set(faults{noQuorum: true})
		h.expect("/a", 302, two)
		h.expectReads(1)
	})
}

func TestAfterAnOutageTheFollowerCatchesUpOrDistrustsEverything(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("edited", one)
		h.put("same", one)
		h.expect("/edited", 302, one)
		h.expect("/same", 302, one)
		h.db.set(faults{noQuorum: true})
		h.announce(h.put("edited", two))
		time.Sleep(3 * time.Minute)
		h.db.set(faults{})
		time.Sleep(time.Second)
		h.expect("/edited", 302, two)
		h.expect("/same", 302, one)
		h.expectReads(3)

		h.put("same", two)
		h.cache.Missed()
		h.expect("/same", 302, two)
	})
}

func TestAScannerCannotEvictLinksAndTheCacheKeepsToItsSize(t *testing.T) {
	inBubble(t, func(h harness) {
		h.put("kept", one)
		h.expect("/kept", 302, one)
		for i := range 1000 {
			h.expect(fmt.Sprint("/scan", i), 404, "")
		}
		h.expect("/kept", 302, one)
		h.expect("/wp-admin/setup.php", 404, "")
		h.expectReads(1001)

		for i := range 400 {
			h.expect("/"+h.put(fmt.Sprint("k", i), one).Key, 302, one)
		}
		h.cache.links.CleanUp()
		if size := h.cache.links.WeightedSize(); size > 64<<10 || size < 32<<10 {
			t.Errorf("a cache of 64 KiB holds %d bytes", size)
		}
	})
}

func TestACachedRedirectAllocatesNothing(t *testing.T) {
	h := newHarness(t, 256<<20)
	h.put("hot", one)
	var c fasthttp.RequestCtx
	c.Request.SetRequestURI("http://sho.rt/hot?fbclid=x")
	allocations := testing.AllocsPerRun(1000, func() {
		c.Response.Reset()
		h.handle(&c)
	})
	if got := string(c.Response.Header.Peek("Location")); allocations != 0 || got != one {
		t.Errorf("%v allocations, to redirect to %q", allocations, got)
	}
}
