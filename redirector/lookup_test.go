package redirector

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/follow"
	"billet/internal/link"
)

func TestManyConcurrentMissesCostOneRead(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("hot", firstTarget)
		h.db.setFaults(faults{linkDelay: 100 * time.Millisecond})
		var visitors sync.WaitGroup
		for range 200 {
			visitors.Go(func() { h.expect("/hot", 302, firstTarget) })
			visitors.Go(func() { h.expect("/absent", 404, "") })
		}
		visitors.Wait()
		h.expectReads(2)
	})
}

func TestAHotLinkCostsNoReadUntilItsMaxAge(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("hot", firstTarget)
		h.expect("/hot", 302, firstTarget)
		h.storeLink("hot", secondTarget) // without a notice
		for range 9 {
			time.Sleep(time.Minute)
			h.expect("/hot", 302, firstTarget)
		}
		h.expectReads(1)
		time.Sleep(time.Minute)
		h.expect("/hot", 302, secondTarget)
	})
}

func TestANoticeCostsOneReadAndARepeatNone(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("a", firstTarget)
		h.expect("/a", 302, firstTarget)
		edited := h.storeLink("a", secondTarget)
		for range 3 {
			h.publishNotice(edited)
			time.Sleep(time.Second)
			h.expect("/a", 302, secondTarget)
		}
		h.expectReads(2)
	})
}

func TestAChangeThatComesAfterItsNoticeIsSeenAtOnce(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.publishNotice(h.storeLink("a", firstTarget).NextVersion(link.NewID()))
		time.Sleep(15 * time.Second)
		h.expect("/a", 302, firstTarget)
		h.storeLink("a", secondTarget)
		for range 3 {
			h.expect("/a", 302, secondTarget)
		}
		h.expectReads(2)
	})
}

func TestALinkWhoseChangeNeverCameIsSoonCachedAgain(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.publishNotice(h.storeLink("a", firstTarget).NextVersion(link.NewID()))
		time.Sleep(follow.MaxWriteLag + time.Second)
		for range 3 {
			h.expect("/a", 302, firstTarget)
		}
		h.expectReads(1)
	})
}

func TestALoadThatBeganBeforeANoticeIsNeitherKeptNorJoined(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("a", firstTarget)
		h.db.setFaults(faults{linkDelay: 2500 * time.Millisecond})
		var early sync.WaitGroup
		early.Go(func() { h.expect("/a", 302, firstTarget) })
		synctest.Wait()
		h.db.setFaults(faults{})
		h.publishNotice(h.storeLink("a", secondTarget))
		time.Sleep(time.Second)
		h.expect("/a", 302, secondTarget)
		early.Wait()
		h.expect("/a", 302, secondTarget)
	})
}

func TestOnlyTheVeryKeyThatWasRefusedIsRefusedForASecond(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.expect("/soon", 404, "")
		h.expect("/Later", 404, "")
		h.storeLink("soon", firstTarget)
		h.storeLink("later", secondTarget)
		h.expect("/soon", 404, "")
		h.expect("/later", 302, secondTarget)
		time.Sleep(time.Second)
		h.expect("/soon", 302, firstTarget)
	})
}

func TestAReadForAnotherSpellingCannotRefuseANewLink(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.db.setFaults(faults{linkDelay: 100 * time.Millisecond})
		var early sync.WaitGroup
		early.Go(func() { h.expect("/NEW", 404, "") })
		time.Sleep(150 * time.Millisecond) // its read of "new" has found nothing, and is on its way back
		h.storeLink("new", firstTarget)
		h.expect("/new", 302, firstTarget)
		early.Wait()
	})
}

func TestCapitalsReachOnlyACustomKeyAndFollowItsEdits(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("promo", firstTarget)
		h.storeLink("abc123", firstTarget, func(l *link.Link) { l.Custom = false })
		h.storeLink("Mixed", firstTarget)
		h.expect("/PROMO", 302, firstTarget)
		h.expect("/abc123", 302, firstTarget)
		h.expect("/Abc123", 404, "")
		h.expect("/mixed", 302, firstTarget)
		h.publishNotice(h.storeLink("promo", secondTarget))
		time.Sleep(600 * time.Millisecond)
		h.expect("/PROMO", 302, secondTarget)
	})
}

func TestAKeyIsFoundThroughInvisibleCharactersAndAnExactMatchWins(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("aB3", firstTarget, func(l *link.Link) { l.Custom = false })
		h.storeLink("\u2764\ufe0f", firstTarget)
		h.storeLink("menu", firstTarget)
		h.storeLink("menu\u200d", secondTarget)
		h.expect("/aB3%E2%80%8D", 302, firstTarget)
		h.expect("/%E2%9D%A4", 302, firstTarget)
		h.expect("/Menu%E2%80%8B", 302, firstTarget)
		h.expect("/menu%E2%80%8D", 302, secondTarget)
	})
}

func TestWithoutAStoreCachedLinksGoOnAndTheRestAre503(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("warm", firstTarget)
		h.storeLink("cold", firstTarget)
		h.expect("/warm", 302, firstTarget)
		h.db.setFaults(faults{noQuorum: true, noReplica: true, linkDelay: time.Second})
		time.Sleep(3 * follow.MaxCacheAge)
		start := time.Now()
		for range 10 {
			h.expect("/warm", 302, firstTarget)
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
		h.db.setFaults(faults{})
		h.expect("/cold", 302, firstTarget)
	})
}

func TestLinksAreRevalidatedWhileOnlyTheFollowerFails(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("a", firstTarget)
		h.expect("/a", 302, firstTarget)
		h.db.setFaults(faults{noNotices: true})
		h.storeLink("a", secondTarget)
		time.Sleep(follow.MaxCacheAge)
		h.expect("/a", 302, secondTarget)
	})
}

func TestWithoutAQuorumOneReplicaCanSayYesButNotNo(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("a", firstTarget)
		h.db.setFaults(faults{noQuorum: true, replicaLags: true})
		h.expect("/a", 503, "")
		h.db.setFaults(faults{noQuorum: true})
		h.expect("/a", 302, firstTarget)
		h.expect("/absent", 503, "")
		h.storeLink("a", secondTarget) // which that replica had not seen
		h.db.setFaults(faults{})
		time.Sleep(time.Second)
		h.expect("/a", 302, secondTarget)
	})
}

func TestOnceTheQuorumIsKnownToBeDownOnlyOneVisitorWaitsForIt(t *testing.T) {
	withFakeClock(t, func(h harness) {
		keys := []string{"a", "b", "c", "d"}
		for _, key := range keys {
			h.storeLink(key, firstTarget)
		}
		h.db.setFaults(faults{noQuorum: true, linkDelay: quorumTimeout})
		h.expect("/absent", 503, "")
		h.expectReads(1)
		var visitors sync.WaitGroup
		for _, key := range keys {
			visitors.Go(func() { h.expect("/"+key, 302, firstTarget) })
		}
		visitors.Wait()
		h.expectReads(1)
	})
}

func TestAnOldReplicaNeverReplacesANewerVersion(t *testing.T) {
	withFakeClock(t, func(h harness) {
		newer := h.storeLink("a", firstTarget)
		newer.URL, newer.Version = secondTarget, 2
		h.cache.links.Set("a", newEntry(newer, unconfirmed))
		h.db.setFaults(faults{noQuorum: true})
		h.expect("/a", 302, secondTarget)
		h.expectReads(1)
	})
}

func TestAfterAnOutageTheFollowerCatchesUpOrMarksEverythingStale(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("edited", firstTarget)
		h.storeLink("same", firstTarget)
		h.expect("/edited", 302, firstTarget)
		h.expect("/same", 302, firstTarget)
		h.db.setFaults(faults{noQuorum: true})
		h.publishNotice(h.storeLink("edited", secondTarget))
		time.Sleep(3 * time.Minute)
		h.db.setFaults(faults{})
		time.Sleep(time.Second)
		h.expect("/edited", 302, secondTarget)
		h.expect("/same", 302, firstTarget)
		h.expectReads(3)

		h.storeLink("same", secondTarget)
		h.cache.Missed()
		h.expect("/same", 302, secondTarget)
	})
}

func TestAScannerCannotEvictLinksAndTheCacheKeepsToItsSize(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("kept", firstTarget)
		h.expect("/kept", 302, firstTarget)
		for i := range 1000 {
			h.expect(fmt.Sprint("/scan", i), 404, "")
		}
		h.expect("/kept", 302, firstTarget)
		h.expect("/.git/config", 404, "")
		h.expectReads(1001)

		for i := range 400 {
			h.expect("/"+h.storeLink(fmt.Sprint("k", i), firstTarget).Key, 302, firstTarget)
		}
		h.cache.links.CleanUp()
		if size := h.cache.links.WeightedSize(); size > 64<<10 || size < 32<<10 {
			t.Errorf("a cache of 64 KiB holds %d bytes", size)
		}
	})
}

func TestTheKeyOfAnEndedLinkIsReadAgainAfterASecond(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("deleted", firstTarget, func(l *link.Link) { l.Deleted = true })
		h.storeLink("expired", firstTarget, func(l *link.Link) { l.ExpiresAt = link.Now() })
		for _, key := range []string{"deleted", "expired"} {
			h.expect("/"+key, 410, "")
			h.storeLink(key, secondTarget) // a create publishes no notice
			h.expect("/"+key, 410, "")
			time.Sleep(time.Second)
			h.expect("/"+key, 302, secondTarget)
		}
	})
}
