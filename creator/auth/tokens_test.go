package auth_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/account"
	"billet/internal/link"
)

func newToken(h creatortest.Harness, maker auth.Principal, req auth.TokenRequest) (holder auth.Principal, secret string) {
	h.Helper()
	_, secret, err := h.Tokens.Create(h.Context(), maker, req)
	h.Check(err)
	holder, err = h.Authenticator.Authenticate(h.Context(), secret)
	h.Check(err)
	return holder, secret
}

func listTokens(h creatortest.Harness, caller auth.Principal, owner string) []auth.ListedToken {
	h.Helper()
	tokens, err := h.Tokens.List(h.Context(), caller, auth.TokenFilter{Owner: owner})
	h.Check(err)
	return tokens
}

func TestATokenAndItsSessionsEndExactlyAtItsExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		holder, secret := newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member, ExpiresAt: time.Now().Add(time.Second)})
		session := h.Sessions.Start(holder)
		time.Sleep(time.Second)
		_, err := h.Authenticator.Authenticate(t.Context(), secret)
		if refusal := h.Refused(link.Unauthorized, err); !strings.Contains(refusal.Message, "expired at 2000-01-01T00:00:01Z") {
			t.Error(refusal.Message)
		}
		_, err = h.Sessions.Verify(t.Context(), session)
		h.Refused(link.Unauthorized, err)
		h.Refused(link.Unauthorized, holder.CheckStillValid(t.Context()))
		_, _, err = h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member, ExpiresAt: time.Now()})
		h.Refused(link.Invalid, err)
	})
}

func TestATokensUseIsStoredOnlyEveryFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := creatortest.New(t), time.Now()
		other := h.Another()
		_, secret, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
		h.Check(err)
		if at := listTokens(other, creatortest.Admin(), "")[0].LastUsedAt; !at.IsZero() {
			t.Errorf("a new token was last used at %v", at)
		}
		var seen []time.Duration
		for range 7 {
			_, err := h.Authenticator.Authenticate(t.Context(), secret)
			h.Check(err)
			time.Sleep(time.Minute)
			seen = append(seen, listTokens(other, creatortest.Admin(), "")[0].LastUsedAt.Sub(start))
		}
		if got := fmt.Sprint(seen); got != "[0s 0s 0s 0s 0s 5m0s 5m0s]" {
			t.Errorf("another creator saw the uses %s", got)
		}
	})
}

func TestAMemberMakesAndRevokesTokensWithinTheirOwnRights(t *testing.T) {
	h := creatortest.New(t)
	tomorrow := link.Now().Add(24 * time.Hour)
	member, _ := newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member, RateLimit: "3/h", ExpiresAt: tomorrow})
	boss, _ := newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Admin})
	stranger, _ := newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "other", Role: account.Member})
	for field, req := range map[string]auth.TokenRequest{
		"owner": {Owner: "other", Role: account.Member}, "role": {Role: account.Admin},
		"rate_limit": {Role: account.Member, RateLimit: "0"}, "expires_at": {Role: account.Member, ExpiresAt: tomorrow.Add(time.Second)},
	} {
		if _, _, err := h.Tokens.Create(t.Context(), member, req); h.Refused(link.Forbidden, err).Field != field {
			t.Errorf("got %v, want a refusal of %s", err, field)
		}
	}
	reader, _ := newToken(h, member, auth.TokenRequest{Role: account.Reader})
	script, _ := newToken(h, member, auth.TokenRequest{Role: account.Member, Name: " newsletter "})
	_, _, err := h.Tokens.Create(t.Context(), reader, auth.TokenRequest{Role: account.Reader})
	h.Refused(link.Forbidden, err)

	// The two tokens took two of the member's three.
	made, err := h.Maker.Create(t.Context(), script, creatortest.To("a.test"), "")
	if err != nil || made.Owner != "shop" || made.Revision().ByName != "newsletter" {
		t.Fatalf("got %+v, %v", made, err)
	}
	_, err = h.Maker.Create(t.Context(), member, creatortest.To("b.test"), "")
	h.Refused(link.RateLimited, err)

	for _, id := range []string{boss.ID, stranger.ID, "admin"} {
		_, err := h.Tokens.Revoke(t.Context(), member, auth.Revocation{ID: id})
		h.Refused(link.Forbidden, err)
	}
	revoke(h, member, auth.Revocation{ID: reader.ID})
	if own := listTokens(h, member, "shop"); len(own) != 2 || !own[0].ExpiresAt.Equal(tomorrow) || !own[1].ExpiresAt.Equal(tomorrow) {
		t.Errorf("the member sees %+v", own)
	}
	_, err = h.Tokens.List(t.Context(), member, auth.TokenFilter{Owner: "other"})
	h.Refused(link.Forbidden, err)
}

func TestSigningOutEndsOneBrowsersSessionOnEveryCreator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		other := h.Another()
		holder, _ := newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member, ExpiresAt: time.Now().Add(time.Hour)})
		session, anotherBrowsers := h.Sessions.Start(holder), h.Sessions.Start(holder)
		_, err := other.Sessions.Verify(t.Context(), session)
		h.Check(err)
		h.Check(h.Sessions.End(t.Context(), session))

		time.Sleep(3 * time.Second)
		_, err = other.Sessions.Verify(t.Context(), session)
		h.Refused(link.Unauthorized, err)
		_, err = other.Sessions.Verify(t.Context(), anotherBrowsers)
		h.Check(err)
	})
}

func TestAnInvitationWorksOnceAndIsNoSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		used, late := h.Sessions.Invite(), h.Sessions.Invite()
		_, err := h.Sessions.Verify(t.Context(), used)
		h.Refused(link.Unauthorized, err)
		if caller, err := h.Sessions.AcceptInvitation(t.Context(), used); err != nil || !caller.IsAdmin() {
			t.Fatalf("got %+v, %v", caller, err)
		}
		h = h.Restart(0)
		_, err = h.Sessions.AcceptInvitation(t.Context(), used)
		h.Refused(link.Unauthorized, err)
		time.Sleep(15 * time.Minute)
		_, err = h.Sessions.AcceptInvitation(t.Context(), late)
		h.Refused(link.Unauthorized, err)
	})
}

func TestMembersCannotAddAndRemoveTokensWithoutEnd(t *testing.T) {
	h, member := creatortest.New(t), creatortest.Member()
	for made := 0; ; made++ {
		token, _, err := h.Tokens.Create(t.Context(), member, auth.TokenRequest{Role: account.Reader})
		if err != nil || made > 500 {
			if refusal := h.Refused(link.RateLimited, err); made != 500 {
				t.Errorf("after %d tokens: %v", made, refusal)
			}
			break
		}
		h.Revoke(token.ID)
	}
	// Reading all the markers that those have left would fail on these.
	_, err := h.DB.AddRecord(t.Context(), "removed token", "damaged", "no JSON")
	h.Check(err)
	newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
	if tokens := listTokens(h, member, "shop"); len(tokens) != 1 {
		t.Errorf("got %+v", tokens)
	}
}
