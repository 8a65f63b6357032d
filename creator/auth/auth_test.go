package auth_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/units"
)

func TestTheRateLimitCountsOnlyNewLinksOfOneToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, func(c *creator.Config) { _ = c.RateLimit.UnmarshalText([]byte("3/m")) })
		for i := range 3 {
			h.Create(creatortest.To(fmt.Sprint("example.com/", i)))
		}
		h.Create(creatortest.To("example.com/0"))
		for _, req := range []links.Request{creatortest.To("example.com/3"), {Key: "own", Settings: creatortest.To("example.com").Settings}} {
			_, err := h.Maker.Create(t.Context(), creatortest.Member(), req, "")
			if wait := h.Refused(link.RateLimited, err).RetryAfter; wait != 20*time.Second {
				t.Errorf("told to wait %v", wait)
			}
		}
		colleague, unlimited := creatortest.Member(), creatortest.Member()
		colleague.ID, unlimited.ID, unlimited.RateLimit = "other", "free", &units.Rate{}
		for caller, n := range map[*auth.Principal]int{&colleague: 3, &unlimited: 5, new(creatortest.Admin()): 5} {
			for range n {
				_, err := h.Maker.Create(t.Context(), *caller, links.Request{NoReuse: true, Settings: creatortest.To("example.org").Settings}, "")
				h.Check(err)
			}
		}
		time.Sleep(20 * time.Second)
		h.Create(creatortest.To("example.com/3"))
	})
}

func TestARevokedTokenEndsOnAnotherCreatorWithinFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		other := h.Another()
		token, secret, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
		h.Check(err)
		var caller auth.Principal
		for _, c := range []creatortest.Harness{h, other} {
			caller, err = c.Authenticator.Authenticate(t.Context(), secret)
			h.Check(err)
			_, err = c.Authenticator.Authenticate(t.Context(), secret[:len(secret)-32]+link.RandomBase62(32))
			h.Refused(link.Unauthorized, err)
		}
		h.Revoke(token.ID)
		_, err = h.Authenticator.Authenticate(t.Context(), secret)
		h.Refused(link.Unauthorized, err)
		time.Sleep(4 * time.Second)
		_, err = other.Authenticator.Authenticate(t.Context(), secret)
		h.Refused(link.Unauthorized, err)
		_, err = other.Maker.Create(t.Context(), caller, creatortest.To("example.com"), "") // a request that was already let in
		h.Refused(link.Unauthorized, err)
	})
}

func TestATokenThatTheStoreLacksIsLookedUpOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		token, secret, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
		h.Check(err)
		h.Revoke(token.ID)
		h.DB.RecordReads.Store(0)
		for range 20 {
			_, err := h.Authenticator.Authenticate(t.Context(), secret)
			h.Refused(link.Unauthorized, err)
			time.Sleep(100 * time.Millisecond)
		}
		if reads := h.DB.RecordReads.Load(); reads != 2 {
			t.Errorf("two seconds of tries took %d reads", reads)
		}
	})
}
