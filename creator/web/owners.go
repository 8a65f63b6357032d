package web

import (
	"cmp"
	"net/http"

	"billet/creator/httpx"
	"billet/internal/link"
)

// All of a browser's tabs share one session, so the owner may have changed since a page was
// shown: by a switch of team, or by another sign-in. Each form and download therefore names its page's owner.

// shownForField has that owner, in a form or in an address.
const shownForField = "shown_for"

func (rq request) switchOwner() error {
	switched, left, err := rq.Sessions.SwitchOwner(rq.caller, rq.r.PostForm.Get("owner"))
	if err != nil {
		return err
	}
	rq.setSession(switched, int(left.Seconds())+1)
	return rq.goTo(listPath)
}

// actForShownOwner runs an action for the owner that its page showed, if the caller may work for that one.
func (rq request) actForShownOwner(do action) error {
	shownFor := cmp.Or(rq.r.PostForm.Get(shownForField), rq.r.URL.Query().Get(shownForField))
	if shownFor == "" || shownFor == rq.caller.Owner || !rq.caller.SignedIn() {
		return rq.act(do)
	}
	switched, left, err := rq.Sessions.SwitchOwner(rq.caller, shownFor)
	if err != nil {
		return rq.askToSignInFor(shownFor)
	}
	if rq.caller, err = rq.Sessions.Verify(rq.ctx, switched); err != nil {
		return err
	}
	// The pages that follow the form must be that owner's too. A mere address, which any site can link to, switches nothing.
	if rq.r.Method == http.MethodPost && rq.SSO != nil {
		rq.setPersonsSession(switched, left)
	}
	return rq.act(do)
}

func (rq request) askToSignInFor(owner string) error {
	const otherOwner = "this page was opened for %.100s, but you are now signed in for %s, so nothing was done. Sign in as before"
	if rq.r.Method == http.MethodPost && rq.r.Pattern != uploadRoute {
		return rq.keepFormAndSignIn(link.Refuse(link.Forbidden, "", otherOwner+", and the form will be as you left it", owner, rq.caller.Owner))
	}
	discardUpload(httpx.NewStream(rq.w, rq.r.Body, nil))
	return rq.showSignIn(rq.pageToReturnTo(), nil, link.Refuse(link.Forbidden, "", otherOwner+" to go on", owner, rq.caller.Owner))
}

// forThisOwner names the owner in an address, for a request that cannot carry a hidden field.
func (rq request) forThisOwner(address string) string {
	return withMore(address, shownForField, rq.caller.Owner)
}
