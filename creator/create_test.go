package creator

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/link"
	"billet/internal/store/storetest"
)

func TestAPlainCreateIsFourRoundTripsAndARepeatTwoReads(t *testing.T) {
	h := newHarness(t)
	for _, want := range [][]string{{"Claim", "PutClaim", "Index", "PutLink", "PutLink's answer"}, {"Claim", "Link"}} {
		h.db.calls = nil
		if h.make(to("example.com")); !slices.Equal(h.db.calls, want) {
			t.Errorf("got %q, want %q", h.db.calls, want)
		}
	}
	if next, _ := h.db.Next(t.Context()); next != 2 {
		t.Errorf("the next ticket is %d, so the repeat spent one", next)
	}
}

// eachKindOfCreate runs a test on the creates that are safe to repeat, at each step that they make.
func eachKindOfCreate(t *testing.T, test func(h harness, req Request, once string, step int) (reached bool)) {
	for name, c := range map[string]struct {
		Request
		once string
	}{
		"reused":                {},
		"reused, once":          {once: "k"},
		"not reused, once":      {Request{NoReuse: true}, "k"},
		"custom":                {Request: Request{Key: "mine"}},
		"custom, not reused":    {Request{Key: "mine", NoReuse: true}, "k"},
		"random, though reused": {Request: Request{KeyLength: 12}},
	} {
		t.Run(name, func(t *testing.T) {
			h, step := newHarness(t), 1
			for ; ; step++ {
				req, once := c.Request, c.once
				req.URL = fmt.Sprintf("https://example.com/%d", step)
				if req.Key != "" {
					req.Key += fmt.Sprint(step)
				}
				if once != "" {
					once += fmt.Sprint(step)
				}
				if !test(h, req, once, step) {
					break
				}
				if links := h.all(Filter{URL: req.URL}); len(links) != 1 {
					t.Errorf("at step %d, %d links were made", step, len(links))
				}
			}
			if step < 5 {
				t.Errorf("only %d steps were tried", step)
			}
		})
	}
}

// at runs act before the store's nth call from now, and reports whether it came to that.
func (h harness) at(n int, act func() error, during func()) (reached bool) {
	h.db.hook = func(string) error {
		if n--; n != 0 {
			return nil
		}
		reached = true
		return act()
	}
	during()
	h.db.hook = nil
	return reached
}

func TestARepeatFinishesTheWorkOfACreatorThatDiedAtAnyStep(t *testing.T) {
	eachKindOfCreate(t, func(h harness, req Request, once string, step int) bool {
		var err error
		if !h.at(step, func() error { return errCrash }, func() { _, err = h.Create(h.Context(), member, req, once) }) {
			return false
		}
		if err == nil {
			h.Errorf("a create that failed at step %d was acknowledged", step)
		}
		_, err = h.Create(h.Context(), member, req, once)
		h.check(err)
		return true
	})
}

func TestARivalThatOvertakesAtAnyStepGetsTheSameLink(t *testing.T) {
	eachKindOfCreate(t, func(h harness, req Request, once string, step int) bool {
		var slow, fast Result
		rival := h.another()
		overtake := func() (err error) {
			fast, err = rival.Create(h.Context(), member, req, once)
			return err
		}
		if !h.at(step, overtake, func() {
			var err error
			slow, err = h.Create(h.Context(), member, req, once)
			h.check(err)
		}) {
			return false
		}
		if slow.ID != fast.ID || slow.Created == fast.Created {
			h.Errorf("at step %d: keys %s and %s, created %t and %t", step, slow.Key, fast.Key, slow.Created, fast.Created)
		}
		return true
	})
}

func TestAnIdempotencyKeyLastsADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, req := newHarness(t), Request{NoReuse: true, Settings: link.Settings{URL: "example.com", ExpiresAt: time.Now().Add(time.Hour)}}
		h.check(h.feed.Close()) // or it would poll through the whole day
		first, err := h.Create(t.Context(), member, req, "k")
		h.check(err)
		time.Sleep(23 * time.Hour)
		if again, err := h.Create(t.Context(), member, req, "k"); again.ID != first.ID || h.State(again.Link) != link.Expired {
			t.Errorf("a replay gave %+v, %v; want the first link as it now is", again, err)
		}
		time.Sleep(time.Hour)
		if later, err := h.Create(t.Context(), member, to("example.org"), "k"); !later.Created {
			t.Errorf("after a day the key gave %+v, %v", later, err)
		}
	})
}

func TestSequentialKeysStepOverCustomOnes(t *testing.T) {
	h := newHarness(t, keys(Sequential))
	for _, key := range []string{"2", "3", "4", "5"} {
		h.make(Request{Key: key, Settings: link.Settings{URL: "example.org"}})
	}
	for i, want := range []string{"1", "6", "7", "8", "9", "a"} {
		if got := h.make(to(fmt.Sprint("example.com/", i))).Key; got != want {
			t.Errorf("got key %q, want %q", got, want)
		}
	}
}

func TestARunOfTakenKeysIsLeftBehindInAFewTries(t *testing.T) {
	h := newHarness(t, keys(Sequential))
	const taken = 600
	for ticket := range uint64(taken) {
		l := storetest.NewLink()
		l.Key = link.Base62(ticket+1, 1)
		_, err := h.db.Store.PutLink(t.Context(), l)
		h.check(err)
	}
	tries := 0
	h.db.hook = func(call string) error {
		if call == "PutLink" {
			tries++
		}
		return nil
	}
	res := h.make(to("example.com/new"))
	if ticket, _ := link.ParseBase62(res.Key); ticket <= taken || ticket > 2*taken || tries > 15 {
		t.Errorf("got ticket %d after %d tries", ticket, tries)
	}
	if again := h.make(to("example.com/new")); again.ID != res.ID {
		t.Errorf("the claim did not follow the link to %s", res.Key)
	}
}

func TestHashKeysComeFromTheTargetAndAreSaltedOnCollision(t *testing.T) {
	h := newHarness(t, keys(Hash))
	h.keys.tickets = nil
	if got := h.make(to("https://example.com/")).Key; got != "rtXtXg3" {
		t.Errorf("got key %q", got)
	}
	seen := map[string]bool{"rtXtXg3": true}
	for range 20 {
		h.db.calls = nil
		key := h.make(Request{NoReuse: true, Settings: link.Settings{URL: "https://example.com/"}}).Key
		if seen[key] || len(key) != 7 || len(h.db.calls) > 8 {
			t.Errorf("got key %q after %q", key, h.db.calls)
		}
		seen[key] = true
	}
}

func TestEveryCreatorOfAStoreScramblesAlike(t *testing.T) {
	h := newHarness(t)
	if h.keys.scrambler != h.another().keys.scrambler || h.keys.scrambler == newHarness(t).keys.scrambler {
		t.Error("the secret is not one for each store")
	}
}

func TestAKeyThatSpellsAnOffensiveWordIsSkipped(t *testing.T) {
	h := newHarness(t, keys(Sequential))
	ticket, _ := link.ParseBase62("5h1t")
	h.check(h.db.Raise(t.Context(), ticket-1))
	if got := h.make(to("example.com")).Key; got != "5h1u" {
		t.Errorf("got key %q", got)
	}
}

func TestRetentionSetsTheExpiryThatARequestDoesNot(t *testing.T) {
	h := newHarness(t, func(c *Config) { _ = c.Retention.UnmarshalText([]byte("5y")) })
	plain := h.make(to("example.com"))
	if want := plain.CreatedAt.AddDate(5, 0, 0); !plain.ExpiresAt.Equal(want) || h.make(to("example.com")).ID != plain.ID {
		t.Errorf("expires at %v, want %v and reuse", plain.ExpiresAt, want)
	}
	later := link.Now().AddDate(10, 0, 0)
	if got := h.make(Request{Settings: link.Settings{URL: "example.com", ExpiresAt: later}}).ExpiresAt; !got.Equal(later) {
		t.Errorf("a named expiry became %v", got)
	}
	if got := h.make(Request{Settings: link.Settings{URL: "example.com", StartsAt: later}}).ExpiresAt; !got.Equal(later.AddDate(5, 0, 0)) {
		t.Errorf("a link that starts later expires at %v", got)
	}
}

func TestAChangeIsAnnouncedEvenIfItsCallerLeaves(t *testing.T) {
	h := newHarness(t)
	l := h.make(to("example.com"))
	ctx, leave := context.WithCancel(t.Context())
	h.db.hook = func(string) error { leave(); return nil }
	h.check(h.Delete(ctx, member, l.Ref, Guard{}))
	if notices, err := h.db.Notices(t.Context(), l.CreatedAt, time.Now(), 10); len(notices) != 1 || notices[0].Version != 2 {
		t.Errorf("got %+v, %v", notices, err)
	}
}
