package creator

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestAFullQueueRefusesAtOnceAndLosesNoneThatItTook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, func(c *Config) { c.Workers, c.Queue = 2, 3 })
		stalled := make(chan struct{})
		h.db.hook = func(string) error { <-stalled; return nil }
		var taken sync.WaitGroup
		for i := range 5 {
			taken.Go(func() { h.make(to(fmt.Sprint("example.com/", i))) })
		}
		synctest.Wait()
		if len(h.db.calls) != 2 {
			t.Errorf("%d writes are at work, want 2", len(h.db.calls))
		}

		before := time.Now()
		_, err := h.Create(t.Context(), member, to("example.com/6"), "")
		for _, err := range []error{err, h.CreateBatch(t.Context(), member, []Row{{}}, ""), h.Delete(t.Context(), member, link.Ref{Key: "a"}, Guard{})} {
			if h.refused(link.Overloaded, err).RetryAfter == 0 || time.Since(before) > 0 {
				t.Errorf("refused after %v: %+v", time.Since(before), err)
			}
		}
		close(stalled)
		taken.Wait()
		if links := h.all(Filter{}); len(links) != 5 {
			t.Errorf("%d links were made", len(links))
		}
	})
}

func TestABatchIsWorkedConcurrentlyButLeavesWorkersFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		stalled := make(chan struct{})
		h.db.hook = func(string) error { <-stalled; return nil }
		rows := make([]Row, 20)
		for i := range rows {
			rows[i].Request = to(fmt.Sprint("example.com/", i))
		}
		var batch sync.WaitGroup
		batch.Go(func() { h.check(h.CreateBatch(t.Context(), member, rows, "")) })
		synctest.Wait()
		if len(h.db.calls) != 4 {
			t.Errorf("%d rows are at work on 8 workers, want 4", len(h.db.calls))
		}
		close(stalled)
		batch.Wait()
	})
}

func TestTheRateLimitCountsOnlyNewLinksOfOneToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, func(c *Config) { _ = c.RateLimit.UnmarshalText([]byte("3/m")) })
		for i := range 3 {
			h.make(to(fmt.Sprint("example.com/", i)))
		}
		h.make(to("example.com/0"))
		for _, req := range []Request{to("example.com/3"), {Key: "own", Settings: to("example.com").Settings}} {
			_, err := h.Create(t.Context(), member, req, "")
			if wait := h.refused(link.RateLimited, err).RetryAfter; wait != 20*time.Second {
				t.Errorf("told to wait %v", wait)
			}
		}
		colleague, unlimited := member, member
		colleague.ID, unlimited.ID, unlimited.RateLimit = "other", "free", &link.Rate{}
		for caller, n := range map[*link.Token]int{&colleague: 3, &unlimited: 5, &admin: 5} {
			for range n {
				_, err := h.Create(t.Context(), *caller, Request{NoReuse: true, Settings: to("example.org").Settings}, "")
				h.check(err)
			}
		}
		time.Sleep(20 * time.Second)
		h.make(to("example.com/3"))
	})
}

func TestARevokedTokenEndsOnAnotherCreatorWithinFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		other := h.another()
		token, secret, err := h.CreateToken(t.Context(), admin, "shop", link.Member, "")
		h.check(err)
		for _, creator := range []harness{h, other} {
			_, err = creator.Authenticate(t.Context(), secret)
			h.check(err)
			_, err = creator.Authenticate(t.Context(), secret[:len(secret)-32]+randomKey(32))
			h.refused(link.Unauthorized, err)
		}
		h.check(h.RevokeToken(t.Context(), admin, token.ID))
		_, err = h.Authenticate(t.Context(), secret)
		h.refused(link.Unauthorized, err)
		time.Sleep(4 * time.Second)
		_, err = other.Authenticate(t.Context(), secret)
		h.refused(link.Unauthorized, err)
		_, err = other.Create(t.Context(), token, to("example.com"), "") // a request that was already let in
		h.refused(link.Unauthorized, err)
	})
}

func TestAnAddedDomainCannotBecomeTheBaseURLsHost(t *testing.T) {
	h := newHarness(t)
	_, err := store.Domains.Add(t.Context(), h.db, link.Domain{Host: "sho.rt"})
	h.check(err)
	if _, err := New(t.Context(), h.cfg, h.base, h.db, h.db, h.log, nil); err == nil || !strings.Contains(err.Error(), "sho.rt was added as a domain") {
		t.Errorf("got %v", err)
	}
}

func TestTheLimitsOnDomainsBlocksAndTokensAreRefusedByName(t *testing.T) {
	h := harness{T: t, db: &traced{Store: storetest.SQLite(t), padding: map[string]int{
		string(store.Domains): link.MaxDomains, string(store.Blocks): link.MaxBlocks - 1, string(store.Tokens): link.MaxTokens - 1,
	}}}.another()
	for i, last := range []bool{true, false} {
		_, _, blockErr := h.AddBlock(t.Context(), admin, fmt.Sprint("evil", i, ".test"), "", "")
		_, _, tokenErr := h.CreateToken(t.Context(), admin, "shop", link.Member, "")
		for says, err := range map[string]error{"100000 blocks": blockErr, "10000 tokens": tokenErr} {
			if last && err != nil || !last && !strings.Contains(h.refused(link.OverLimit, err).Message, says) {
				t.Errorf("%s: got %v", says, err)
			}
		}
	}
	if _, _, err := h.AddDomain(t.Context(), admin, "one-more.test"); !strings.Contains(h.refused(link.OverLimit, err).Message, "10000 domains") {
		t.Errorf("got %v", err)
	}
}

func TestAListRequestExaminesAtMostAThousandEntries(t *testing.T) {
	h := newHarness(t)
	oldest := h.make(Request{Settings: link.Settings{URL: "example.com", Tags: []string{"rare"}}})
	// Entries whose creates never finished.
	var writes sync.WaitGroup
	for range 1200 {
		writes.Go(func() {
			l := h.newLink(&draft{owner: member.Owner}, "lost", link.NewID())
			h.check(h.db.Store.AddToIndex(t.Context(), store.EntryOf(l), termsOf(l)[:2]))
		})
	}
	writes.Wait()
	h.db.calls = nil
	page, err := h.List(t.Context(), member, Filter{}, "", 10)
	if len(page.Links) != 0 || page.Next == "" || len(h.db.calls) != maxExamined {
		t.Fatalf("got %+v, %v after %d reads", page, err, len(h.db.calls))
	}
	if page, err = h.List(t.Context(), member, Filter{}, page.Next, 10); len(page.Links) != 1 || page.Links[0].ID != oldest.ID || page.Next != "" {
		t.Errorf("the second page is %+v, %v", page, err)
	}
}
