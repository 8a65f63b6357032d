package auth_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/link"
)

func withGroups(entries ...string) func(*creator.Config) {
	return func(c *creator.Config) { c.SSO.Map = entries }
}

func TestAPersonsSessionFollowsTheGroupMapForTwelveHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, withGroups("staff=shop:reader", "cn=ads,dc=corp=shop:Member", "/legal=law:reader", "it=admin:admin"))
		expect := func(h creatortest.Harness, session, want string) {
			t.Helper()
			who, err := h.Sessions.Verify(t.Context(), auth.Session, session)
			if got := fmt.Sprint(who.ID, " ", who.Owner, " ", who.Role, " ", who.Grants); err != nil || got != want {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
		}
		_, err := h.Sessions.StartForPerson("eve@corp.test", []string{"IT", "guests"})
		h.Refused(link.Forbidden, err)
		session, err := h.Sessions.StartForPerson("ada@corp.test", []string{"legal", "/staff", "cn=ads,dc=corp", "guests"})
		h.Check(err)
		expect(h, session, "ada@corp.test shop member [{shop member} {law reader}]")

		h = h.Restart(auth.PersonSessionLife - time.Second)
		_, _, err = h.Sessions.SwitchOwner(session, "admin")
		h.Refused(link.Forbidden, err)
		switched, _, err := h.Sessions.SwitchOwner(session, "law")
		h.Check(err)
		expect(h, switched, "ada@corp.test law reader [{shop member} {law reader}]")
		expect(h.Another(withGroups("staff=shop:reader")), switched, "ada@corp.test shop reader [{shop reader}]")

		// One session's text cannot go with another's signature.
		forged := switched[:strings.LastIndex(switched, ".")] + session[strings.LastIndex(session, "."):]
		_, err = h.Sessions.Verify(t.Context(), auth.Session, forged)
		h.Refused(link.Unauthorized, err)
		time.Sleep(time.Second)
		_, err = h.Sessions.Verify(t.Context(), auth.Session, switched)
		h.Refused(link.Unauthorized, err)
	})
}
