package links_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
)

func TestACreateWritesOnceAndARepeatOnlyReads(t *testing.T) {
	for idempotencyKey, firstCalls := range map[string][]string{"": {"Claim", "ClaimAndCommit"}, "k": {"Claim", "Claim", "ClaimAndCommit"}} {
		h := creatortest.New(t)
		for _, want := range [][]string{firstCalls, {"Claim", "Link"}} {
			h.DB.Calls = nil
			_, err := h.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("example.com"), idempotencyKey)
			if err != nil || !slices.Equal(h.DB.Calls, want) {
				t.Errorf("with the idempotency key %q: got %q, %v; want %q", idempotencyKey, h.DB.Calls, err, want)
			}
		}
		if next, _ := h.DB.Next(t.Context()); next != 2 {
			t.Errorf("the next ticket is %d, so the repeat spent one", next)
		}
	}
}

func TestOfTwoRequestsThatRaceForAnIdempotencyKeyOnlyOneMakesALink(t *testing.T) {
	h := creatortest.New(t)
	rival := h.Another()
	overtake := func() error {
		_, err := rival.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("fast.test"), "k")
		return err
	}
	const firstWrite = 3 // after the reads of its two claims
	var err error
	interruptAt(h, firstWrite, overtake, func() { _, err = h.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("slow.test"), "k") })
	h.Refused(link.IdempotencyKeyReused, err)
	if made := h.List(search.Filter{}); len(made) != 1 || made[0].URL != "https://fast.test/" {
		t.Errorf("the links are %+v", made)
	}
}

// eachKindOfCreate runs a test on the creates that are safe to repeat, at each step that they make.
func eachKindOfCreate(t *testing.T, test func(h creatortest.Harness, req links.Request, idempotencyKey string, step int) (reached bool)) {
	for name, c := range map[string]struct {
		links.Request
		idempotencyKey string
	}{
		"reused":                {},
		"reused, once":          {idempotencyKey: "k"},
		"not reused, once":      {links.Request{NoReuse: true}, "k"},
		"custom":                {Request: links.Request{Key: "mine"}},
		"custom, not reused":    {links.Request{Key: "mine", NoReuse: true}, "k"},
		"external id, once":     {withExternalID("", "order"), "k"},
		"random, though reused": {Request: links.Request{KeyLength: 12}},
	} {
		t.Run(name, func(t *testing.T) {
			h, step := creatortest.New(t), 1
			for ; ; step++ {
				req, idempotencyKey := c.Request, c.idempotencyKey
				req.URL = fmt.Sprintf("https://example.com/%d", step)
				if req.Key != "" {
					req.Key += fmt.Sprint(step)
				}
				if req.ExternalID != "" {
					req.ExternalID += fmt.Sprint(step)
				}
				if idempotencyKey != "" {
					idempotencyKey += fmt.Sprint(step)
				}
				if !test(h, req, idempotencyKey, step) {
					break
				}
				if made := h.List(search.Filter{URL: req.URL}); len(made) != 1 {
					t.Errorf("at step %d, %d links were made", step, len(made))
				}
			}
			if step < 5 {
				t.Errorf("only %d steps were tried", step)
			}
		})
	}
}

// interruptAt runs act before the store's nth call from now, and reports whether it came to that.
func interruptAt(h creatortest.Harness, n int, act func() error, during func()) (reached bool) {
	h.DB.Hook = func(string) error {
		n--
		if n != 0 {
			return nil
		}
		reached = true
		return act()
	}
	during()
	h.DB.Hook = nil
	return reached
}

func TestARepeatFinishesTheWorkOfACreatorThatDiedAtAnyStep(t *testing.T) {
	eachKindOfCreate(t, func(h creatortest.Harness, req links.Request, idempotencyKey string, step int) bool {
		var err error
		if !interruptAt(h, step, func() error { return creatortest.ErrCrash }, func() { _, err = h.Maker.Create(h.Context(), creatortest.Member(), req, idempotencyKey) }) {
			return false
		}
		if err == nil {
			h.Errorf("a create that failed at step %d was acknowledged", step)
		}
		_, err = h.Maker.Create(h.Context(), creatortest.Member(), req, idempotencyKey)
		h.Check(err)
		return true
	})
}

func TestARivalThatOvertakesAtAnyStepGetsTheSameLink(t *testing.T) {
	eachKindOfCreate(t, func(h creatortest.Harness, req links.Request, idempotencyKey string, step int) bool {
		var slow, fast links.Result
		rival := h.Another()
		overtake := func() (err error) {
			fast, err = rival.Maker.Create(h.Context(), creatortest.Member(), req, idempotencyKey)
			return err
		}
		if !interruptAt(h, step, overtake, func() {
			var err error
			slow, err = h.Maker.Create(h.Context(), creatortest.Member(), req, idempotencyKey)
			h.Check(err)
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
		h, req := creatortest.New(t), links.Request{NoReuse: true, Settings: link.Settings{URL: "example.com", ExpiresAt: time.Now().Add(time.Hour)}}
		h.DB.NoNotices.Store(true) // or polling SQLite through the whole day would take long
		first, err := h.Maker.Create(t.Context(), creatortest.Member(), req, "k")
		h.Check(err)
		time.Sleep(23 * time.Hour)
		if again, err := h.Maker.Create(t.Context(), creatortest.Member(), req, "k"); again.ID != first.ID || h.Site.State(again.Link) != link.Expired {
			t.Errorf("a replay gave %+v, %v; want the first link as it now is", again, err)
		}
		time.Sleep(time.Hour)
		if later, err := h.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("example.org"), "k"); !later.Created {
			t.Errorf("after a day the key gave %+v, %v", later, err)
		}
	})
}

func TestRetentionSetsTheExpiryThatARequestDoesNot(t *testing.T) {
	h := creatortest.New(t, func(c *creator.Config) { _ = c.Retention.UnmarshalText([]byte("5y")) })
	plain := h.Create(creatortest.To("example.com"))
	if want := plain.CreatedAt.AddDate(5, 0, 0); !plain.ExpiresAt.Equal(want) || h.Create(creatortest.To("example.com")).ID != plain.ID {
		t.Errorf("expires at %v, want %v and reuse", plain.ExpiresAt, want)
	}
	later := link.Now().AddDate(10, 0, 0)
	if got := h.Create(links.Request{Settings: link.Settings{URL: "example.com", ExpiresAt: later}}).ExpiresAt; !got.Equal(later) {
		t.Errorf("a named expiry became %v", got)
	}
	if got := h.Create(links.Request{Settings: link.Settings{URL: "example.com", StartsAt: later}}).ExpiresAt; !got.Equal(later.AddDate(5, 0, 0)) {
		t.Errorf("a link that starts later expires at %v", got)
	}
}

func TestReuseRenewsALinkThatRetentionIsAboutToEndButNotOneThatAPersonIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, func(c *creator.Config) { _ = c.Retention.UnmarshalText([]byte("10s")) })
		first := h.Create(creatortest.To("example.com"))
		for _, step := range []struct{ waitSeconds, wantSecondsLeft int }{{2, 8}, {7, 10}, {9, 10}} {
			time.Sleep(time.Duration(step.waitSeconds) * time.Second)
			if l := h.Create(creatortest.To("example.com")); l.ID != first.ID || time.Until(l.ExpiresAt).Seconds() != float64(step.wantSecondsLeft) {
				t.Fatalf("after %d more seconds, %s has %v left", step.waitSeconds, l.Key, time.Until(l.ExpiresAt))
			}
		}
		soon := time.Now().Add(time.Second)
		_, err := h.Editor.Edit(t.Context(), creatortest.Member(), first.Ref, links.Patch{Fields: []string{"expires_at"}, Values: link.Settings{ExpiresAt: soon}}, links.Precondition{})
		if l := h.Create(creatortest.To("example.com")); err != nil || !l.ExpiresAt.Equal(soon) {
			t.Errorf("an edited expiry became %v, %v", l.ExpiresAt, err)
		}
	})
}

func TestAKeyThatLooksLikeAnotherOrHidesACharacterIsRefused(t *testing.T) {
	h := creatortest.New(t)
	h.Create(links.Request{Settings: link.Settings{URL: "a.test"}, Key: "\u2764\ufe0f"})
	for key, code := range map[string]link.Code{"\u2764": link.KeyTaken, "menu\u200d": link.Invalid} {
		_, err := h.Maker.Create(t.Context(), creatortest.Member(), links.Request{Settings: link.Settings{URL: "b.test"}, Key: key}, "")
		h.Refused(code, err)
	}
}

func TestAChangeIsAnnouncedEvenIfItsCallerLeaves(t *testing.T) {
	h := creatortest.New(t)
	l := h.Create(creatortest.To("example.com"))
	ctx, leave := context.WithCancel(t.Context())
	h.DB.Hook = func(string) error { leave(); return nil }
	h.Check(h.Editor.Delete(ctx, creatortest.Member(), l.Ref, links.Precondition{}))
	if notices, err := h.DB.Notices(t.Context(), l.CreatedAt, time.Now(), 10); len(notices) != 1 || notices[0].Version != 2 {
		t.Errorf("got %+v, %v", notices, err)
	}
}
