package auth_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

func withGroups(entries ...string) func(*creator.Config) {
	return func(c *creator.Config) {
		c.SSO.Map = entries
		_ = c.SSO.PauseTokensAfter.UnmarshalText([]byte("30d"))
	}
}

const day = 24 * time.Hour

var staff = withGroups("ads=shop:member", "sales=shop:reader", "it=admin:admin")

func person(name string, groups ...string) auth.Identity {
	return auth.Identity{ID: "id of " + name, Address: name + "@corp.test", TokensMadeAs: name + "@corp.test@login.test", Groups: groups}
}

func signIn(h creatortest.Harness, who auth.Identity) auth.Principal {
	h.Helper()
	session, err := h.Sessions.StartForPerson(h.Context(), who)
	h.Check(err)
	caller, err := h.Sessions.Verify(h.Context(), session)
	h.Check(err)
	return caller
}

// expectToken takes the start of the refusal's text, or nothing for a token that works.
func expectToken(h creatortest.Harness, secret, refusal string) {
	h.Helper()
	_, err := h.Authenticator.Authenticate(h.Context(), secret)
	if refusal == "" {
		h.Check(err)
	} else if got := h.Refused(link.Unauthorized, err).Message; !strings.HasPrefix(got, "the token "+refusal) {
		h.Fatalf("got %q, want %q", got, refusal)
	}
}

func TestAPersonsSessionFollowsTheGroupMapForTwelveHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, withGroups("staff=shop:reader", "cn=ads,dc=corp=shop:Member", "/legal=law:reader", "it=admin:admin"))
		expect := func(h creatortest.Harness, session, want string) {
			t.Helper()
			who, err := h.Sessions.Verify(t.Context(), session)
			if got := fmt.Sprint(who.ID, " ", who.Owner, " ", who.Role, " ", who.Grants); err != nil || got != want {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
		}
		_, err := h.Sessions.StartForPerson(t.Context(), person("eve", "IT", "guests"))
		h.Refused(link.Forbidden, err)
		session, err := h.Sessions.StartForPerson(t.Context(), person("ada", "legal", "/staff", "cn=ads,dc=corp", "guests"))
		h.Check(err)
		expect(h, session, "ada@corp.test shop member [{shop member} {law reader}]")

		h = h.Restart(auth.PersonSessionLife - time.Second)
		ada, err := h.Sessions.Verify(t.Context(), session)
		h.Check(err)
		_, _, err = h.Sessions.SwitchOwner(ada, "admin")
		h.Refused(link.Forbidden, err)
		switched, _, err := h.Sessions.SwitchOwner(ada, "law")
		h.Check(err)
		expect(h, switched, "ada@corp.test law reader [{shop member} {law reader}]")
		expect(h.Another(withGroups("staff=shop:reader")), switched, "ada@corp.test shop reader [{shop reader}]")

		// One session's text cannot go with another's signature.
		forged := switched[:strings.LastIndex(switched, ".")] + session[strings.LastIndex(session, "."):]
		_, err = h.Sessions.Verify(t.Context(), forged)
		h.Refused(link.Unauthorized, err)
		time.Sleep(time.Second)
		_, err = h.Sessions.Verify(t.Context(), switched)
		h.Refused(link.Unauthorized, err)
	})
}

func TestASessionsSizeDoesNotGrowWithItsGroups(t *testing.T) {
	var entries, groups []string
	for i := range 1000 {
		entries, groups = append(entries, fmt.Sprintf("team-%d=owner-%[1]d:member", i)), append(groups, fmt.Sprint("team-", i))
	}
	h := creatortest.New(t, withGroups(entries...))
	session, err := h.Sessions.StartForPerson(t.Context(), person("ada", groups...))
	h.Check(err)
	if ada, err := h.Sessions.Verify(t.Context(), session); err != nil || len(ada.Grants) != 1000 || len(session) > 400 {
		t.Errorf("a session of %d bytes has %d grants, %v", len(session), len(ada.Grants), err)
	}
}

func TestAPersonsTokensPauseThirtyDaysAfterTheirLastSignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, staff)
		script, own := newToken(h, signIn(h, person("ada", "ads")), auth.TokenRequest{Role: account.Member})
		_, scripts := newToken(h, script, auth.TokenRequest{Role: account.Reader})
		_, service := newToken(h, signIn(h, person("ida", "it")), auth.TokenRequest{Owner: "shop", Role: account.Member})
		h = h.Restart(30*day - time.Second)
		expectToken(h, own, "")
		time.Sleep(time.Second)
		for _, secret := range []string{own, scripts} {
			expectToken(h, secret, "is paused until ada@corp.test signs in to the web UI, which they have not done since 2000-01-01")
		}
		expectToken(h, service, "")
		signIn(h, person("ada", "ads"))
		expectToken(h, own, "")
		expectToken(h, scripts, "")
		expectToken(h.Another(withGroups("sales=shop:reader")), own, "is paused until ada@corp.test signs in to the web UI with the role member for shop")
	})
}

func TestASignInWithoutTheRoleEndsAPersonsTokensForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, staff)
		earlier := signIn(h, person("ada", "ads"))
		_, writing := newToken(h, earlier, auth.TokenRequest{Role: account.Member})
		_, reading := newToken(h, earlier, auth.TokenRequest{Role: account.Reader})

		// Someone else who goes by the same address changes nothing of hers.
		impostor := person("ada")
		impostor.ID = "another id"
		_, err := h.Sessions.StartForPerson(t.Context(), impostor)
		h.Refused(link.Forbidden, err)
		expectToken(h, writing, "")

		signIn(h, person("ada", "sales"))
		const ended = "ended on 2000-01-01, when a sign-in showed that ada@corp.test has lost the role"
		expectToken(h, writing, ended+" member for shop")
		expectToken(h, reading, "")
		h.Refused(link.Unauthorized, earlier.CheckStillValid(t.Context()))
		_, err = h.Sessions.StartForPerson(t.Context(), person("ada"))
		h.Refused(link.Forbidden, err)
		signIn(h, person("ada", "ads"))
		expectToken(h, writing, ended)
		expectToken(h, reading, ended+" reader")
	})
}

// storeAsFormat2 rewrites a person's token as it was stored before people had records.
func storeAsFormat2(h creatortest.Harness, who auth.Identity) (secret string) {
	holder, secret := newToken(h, signIn(h, who), auth.TokenRequest{Role: account.Member, Name: "old"})
	_, err := store.Tokens.Update(h.Context(), h.DB, holder.ID, func(t account.Token) (account.Token, error) {
		t.Person, t.CreatedBy, t.SharesLimitOf = "", who.TokensMadeAs, who.TokensMadeAs
		return t, nil
	})
	h.Check(errors.Join(err, h.DB.DeleteRecord(h.Context(), string(store.People), who.ID)))
	return secret
}

func TestAnExistingTokenGetsItsThirtyDaysFromTheUpgrade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, staff)
		adas, eves := storeAsFormat2(h, person("ada", "ads")), storeAsFormat2(h, person("eve", "ads"))
		h = h.Restart(100 * day)
		h.Check(auth.DateUpgrade(t.Context(), h.DB))
		h = h.Restart(30*day - time.Second)
		h.Check(auth.DateUpgrade(t.Context(), h.DB)) // as at every start on SQLite
		expectToken(h, adas, "")
		_, err := h.Sessions.StartForPerson(t.Context(), person("eve"))
		h.Refused(link.Forbidden, err)
		expectToken(h, eves, "ended")
		time.Sleep(time.Second)
		expectToken(h, adas, "is paused")
		signIn(h, person("ada", "ads"))
		expectToken(h, adas, "")
	})
}

func TestOneCallEndsADepartingPersonsSessionsAndTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, staff)
		other := h.Another(staff)
		storeAsFormat2(h, person("ada", "ads"))
		if got := revoke(h, creatortest.Admin(), auth.Revocation{MadeBy: "ada@corp.test", DryRun: true}); got != "[old]" {
			t.Errorf("before she has signed in again, it would revoke %s", got)
		}
		renamed := person("ada", "ads")
		renamed.Address = "ada.lovelace@corp.test"
		ada, bob := signIn(other, renamed), signIn(other, person("bob", "ads"))
		named(other, named(other, ada, "script"), "child")
		named(other, bob, "bobs")

		if got := revoke(h, creatortest.Admin(), auth.Revocation{MadeBy: " Ada.Lovelace@corp.test"}); got != "[child old script]" {
			t.Errorf("revoked %s", got)
		}
		_, _, err := other.Tokens.Create(t.Context(), ada, auth.TokenRequest{Role: account.Member}) // before that creator has heard
		h.Refused(link.Unauthorized, err)
		time.Sleep(3 * time.Second)
		signIn(h, renamed)
		h.Refused(link.Unauthorized, ada.CheckStillValid(t.Context()))
		expectTokens(h, "[bobs0]")

		// A member ends the tokens of their own owner, and nobody's sessions.
		revoke(h, creatortest.Member(), auth.Revocation{MadeBy: "bob@corp.test"})
		time.Sleep(3 * time.Second)
		h.Check(bob.CheckStillValid(t.Context()))
		_, err = h.Tokens.Revoke(t.Context(), creatortest.Admin(), auth.Revocation{MadeBy: "mistyped@corp.test"})
		h.Refused(link.NotFound, err)
	})
}
