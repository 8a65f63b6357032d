package web_test

import (
	"net/http"
	"net/netip"
	"testing"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/events"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

func withStaff(c *creator.Config) { c.SSO.Map = []string{"ads=shop:member", "sales=shop:reader"} }

func (b *tab) signInAda(group string) auth.Principal {
	session, err := b.Sessions.StartForPerson(b.Context(), auth.Identity{ID: "17", Address: "ada@corp.test", Groups: []string{group}})
	b.Check(err)
	ada, err := b.Sessions.Verify(b.Context(), session)
	b.Check(err)
	return ada
}

func (b *tab) tokenMadeBy(maker auth.Principal) (holder auth.Principal, secret string) {
	_, secret, err := b.Tokens.Create(b.Context(), maker, auth.TokenRequest{Owner: "shop", Role: account.Member})
	b.Check(err)
	holder, err = b.Authenticator.Authenticate(b.Context(), secret)
	b.Check(err)
	return holder, secret
}

func TestRevokingATokenSaysHowManyEndBeforeAndAfter(t *testing.T) {
	b := adminTab(t)
	leaked, _ := b.tokenMadeBy(creatortest.Admin())
	child, _ := b.tokenMadeBy(leaked)
	b.tokenMadeBy(child)
	asking := b.open("admin/tokens/"+leaked.ID+"/remove").expect(http.StatusOK, "This also revokes 2 tokens that came from it")
	asking.press("Revoke").expect(http.StatusOK, "Revoked 3 tokens", "No tokens yet")
	asking.press("Revoke").expect(http.StatusOK, "Removed")
}

func TestThePagesSayWhyAPersonsTokenHasEndedAndEndAllThatIsLeft(t *testing.T) {
	visitor := newTab(t, withStaff)
	_, secret := visitor.tokenMadeBy(visitor.signInAda("ads"))
	ada := visitor.signInAda("sales")
	const why = "ada@corp.test has lost the role member for shop"
	b := visitor.signIn(secret).expect(http.StatusUnauthorized, why).signIn(creatortest.AdminToken)

	form := b.open("admin/tokens").expect(http.StatusOK, why).follow("End all")
	form.fill("made_by", "<eve>@corp.test").press("Show what").expect(http.StatusNotFound, `"<eve>@corp.test" has no token or session`)
	form.fill("made_by", "ada@corp.test").press("Show what").expect(http.StatusOK, "1 token, and every session of ada@corp.test")
	b.open("admin/revoke?made_by=ada%40corp.test").press("End them").expect(http.StatusOK, "Revoked 1 token, and ended every session")
	b.Refused(link.Unauthorized, ada.CheckStillValid(t.Context()))
}

func TestAWebhookThatIsOffShowsAndCanBeTurnedOnAndAReaderSeesOnlyItsHost(t *testing.T) {
	b := memberTab(t)
	hook, err := b.Webhooks.Add(t.Context(), creatortest.Member(), events.Request{URL: "https://hooks.test/the-credential?key=1"})
	b.Check(err)
	now := link.Now()
	_, err = store.Webhooks.Update(t.Context(), b.DB, hook.ID, func(w account.Webhook) (account.Webhook, error) {
		w.DisabledAt = now
		return w, nil
	})
	b.Check(err)
	b.open("webhooks").expect(http.StatusOK, "the-credential", "answered 410").press("Turn on").expect(http.StatusOK, "on again").expectNo("answered 410")

	_, reader, err := b.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Reader})
	b.Check(err)
	b.open("sign-in").signIn(reader).open("webhooks").expect(http.StatusOK, "https://hooks.test/").expectNo("credential")
	b.open("webhooks/" + hook.ID + "/remove").expect(http.StatusForbidden).expectNo("credential")
}

func TestDismissLeavesReportsThatCameAfterThePageWasLoaded(t *testing.T) {
	b := newTab(t, func(c *creator.Config) { c.Public = true }).open("sign-in").signIn(creatortest.AdminToken)
	b.tagged("bad", "spring")
	b.Check(b.Abuse.Add(t.Context(), netip.Addr{}, "sho.rt/bad", "I dislike it", ""))
	stale := b.open("admin/abuse")
	b.Check(b.Abuse.Add(t.Context(), netip.Addr{}, "sho.rt/bad", "It steals passwords", ""))
	stale.press("Dismiss").expect(http.StatusOK, "reported again", "It steals passwords").press("Dismiss").expect(http.StatusOK, "No reports are waiting")
}
