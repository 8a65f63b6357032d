package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"billet/creator/auth"
	"billet/creator/sso"
)

// attemptCookie starts the name of the cookie for one sign-in. Its state follows, so that two tabs can each have one.
const attemptCookie = "billet_sign_in_"

// singleSignOnAddress is empty if that is off. It is on the host that the provider
// sends people back to, because the attempt's cookie must be there.
func (rq request) singleSignOnAddress(next string) string {
	if rq.SSO == nil {
		return ""
	}
	return withQuery(rq.SSO.UIRoot()+Prefix+"oidc/start", "next", next)
}

func (rq request) startSingleSignOn() error {
	const maxNext, maxAttempts = 1000, 4 // since cookies have little room
	if rq.SSO == nil {
		return errNoPage()
	}
	next := withinUI(rq.r.Form.Get("next"))
	if len(next) > maxNext {
		next = Prefix
	}
	attempt, err := rq.SSO.Begin(next)
	if err != nil {
		return rq.showSignIn(next, nil, rq.refusal(err))
	}
	// A browser sends the oldest first.
	abandoned := slices.DeleteFunc(rq.r.Cookies(), func(c *http.Cookie) bool { return !strings.HasPrefix(c.Name, attemptCookie) })
	for _, cookie := range abandoned[:max(0, len(abandoned)-maxAttempts+1)] {
		http.SetCookie(rq.w, rq.newCookie(cookie.Name, "", presentFolder, -1))
	}
	http.SetCookie(rq.w, rq.newCookie(attemptCookie+attempt.State, attempt.Sealed, presentFolder, int(sso.AttemptLife.Seconds())))
	http.Redirect(rq.w, rq.r, attempt.URL, http.StatusFound)
	return nil
}

func (rq request) finishSingleSignOn() error {
	if rq.SSO == nil {
		return errNoPage()
	}
	callback, sealed := rq.r.URL.Query(), ""
	if cookie, err := rq.r.Cookie(attemptCookie + callback.Get("state")); err == nil {
		sealed = cookie.Value
		http.SetCookie(rq.w, rq.newCookie(cookie.Name, "", presentFolder, -1))
	} else if rq.caller.IsPerson() {
		return rq.goTo(Prefix) // Back has led to a sign-in that is over
	}
	credential, next, err := rq.SSO.Finish(rq.ctx, sealed, callback)
	if err != nil {
		return rq.showSignIn(next, nil, rq.refusal(err))
	}
	rq.setPersonsSession(credential, auth.PersonSessionLife)
	return rq.goTo(withinUI(next))
}

// setPersonsSession is setSession for any address. Single sign-on is told where the UI is, so the cookie's path need not be left to the browser.
func (rq request) setPersonsSession(credential string, life time.Duration) {
	root, _ := url.Parse(rq.SSO.UIRoot()) // checked at the start
	path := root.EscapedPath() + strings.TrimSuffix(Prefix, "/")
	http.SetCookie(rq.w, rq.newCookie(sessionCookie, credential, path, int(life.Seconds())+1))
}
