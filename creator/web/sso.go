package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"billet/creator/auth"
	"billet/creator/sso"
	"billet/internal/link"
)

// attemptCookie starts the name of the cookie for one sign-in. Its state follows, so that two tabs can each have one.
const attemptCookie = "billet_sign_in_"

// singleSignOnAddress is empty if that is off. It is on the host that the provider
// sends people back to, because the attempt's cookie must be there.
func (v visit) singleSignOnAddress(next string) string {
	if v.SSO == nil {
		return ""
	}
	return withQuery(v.SSO.UIRoot()+Prefix+"oidc/start", "next", next)
}

func (v visit) startSingleSignOn() error {
	const maxNext, maxAttempts = 1000, 4 // since cookies have little room
	if v.SSO == nil {
		return errNoPage()
	}
	next := withinUI(v.r.Form.Get("next"))
	if len(next) > maxNext {
		next = Prefix
	}
	attempt, err := v.SSO.Begin(next)
	if err != nil {
		return v.showSignIn(next, nil, v.refusal(err))
	}
	// A browser sends the oldest first.
	abandoned := slices.DeleteFunc(v.r.Cookies(), func(c *http.Cookie) bool { return !strings.HasPrefix(c.Name, attemptCookie) })
	for _, cookie := range abandoned[:max(0, len(abandoned)-maxAttempts+1)] {
		http.SetCookie(v.w, v.newCookie(cookie.Name, "", presentFolder, -1))
	}
	http.SetCookie(v.w, v.newCookie(attemptCookie+attempt.State, attempt.Sealed, presentFolder, int(sso.AttemptLife.Seconds())))
	http.Redirect(v.w, v.r, attempt.URL, http.StatusFound)
	return nil
}

func (v visit) finishSingleSignOn() error {
	if v.SSO == nil {
		return errNoPage()
	}
	callback, sealed := v.r.URL.Query(), ""
	if cookie, err := v.r.Cookie(attemptCookie + callback.Get("state")); err == nil {
		sealed = cookie.Value
		http.SetCookie(v.w, v.newCookie(cookie.Name, "", presentFolder, -1))
	} else if v.caller.IsPerson() {
		return v.goTo(Prefix) // Back has led to a sign-in that is over
	}
	credential, next, err := v.SSO.Finish(v.ctx, sealed, callback)
	if err != nil {
		return v.showSignIn(next, nil, v.refusal(err))
	}
	// This is the path of setSession, which cannot be left to the browser from this folder.
	root, _ := url.Parse(v.SSO.UIRoot()) // checked at the start
	path := root.EscapedPath() + strings.TrimSuffix(Prefix, "/")
	http.SetCookie(v.w, v.newCookie(sessionCookie, credential, path, int(auth.PersonSessionLife.Seconds())))
	return v.goTo(withinUI(next))
}

func (v visit) switchOwner() error {
	switched, left, err := v.Sessions.SwitchOwner(v.caller, v.r.PostForm.Get("owner"))
	if err != nil {
		return err
	}
	v.setSession(switched, int(left.Seconds())+1)
	return v.goTo(Prefix + "links")
}

// checkSameOwner refuses a form that was filled in for one owner, if another tab has since switched to a second.
func (v visit) checkSameOwner() error {
	shownFor := v.r.PostForm.Get("shown_for")
	if shownFor == "" || shownFor == v.caller.Owner || !v.caller.SignedIn() || v.resumed {
		return nil
	}
	return link.Refuse(link.Forbidden, "", "this form was opened for %.100s, but you now work for %s, so nothing was done. Switch back, and send it again", shownFor, v.caller.Owner)
}
