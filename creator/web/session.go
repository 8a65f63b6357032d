package web

import (
	"errors"
	"net/http"
	"strings"

	"billet/creator/auth"
	"billet/internal/link"
)

const sessionCookie = "billet_session"

// presentFolder, as a cookie's path, stands for the folder of the address that the
// browser asked for, whatever a proxy has put before Prefix.
const presentFolder = ""

// session gives the zero Principal for a session that is absent or has ended.
func (rq request) session() (auth.Principal, error) {
	if !rq.hasSessionCookie() {
		return auth.Principal{}, nil
	}
	caller, err := rq.Sessions.Verify(rq.ctx, rq.credential())
	if _, ended := errors.AsType[*link.Error](err); ended {
		return auth.Principal{}, nil
	}
	return caller, err
}

// credential is empty if there is no session cookie. A browser sends those with longer paths first, and Billet's has the UI's own folder.
func (rq request) credential() string {
	cookies := rq.r.CookiesNamed(sessionCookie)
	if len(cookies) == 0 {
		return ""
	}
	return cookies[len(cookies)-1].Value
}

func (rq request) hasSessionCookie() bool { return len(rq.r.CookiesNamed(sessionCookie)) > 0 }

// setSession is called only at addresses directly under Prefix.
func (rq request) setSession(credential string, seconds int) {
	http.SetCookie(rq.w, rq.newCookie(sessionCookie, credential, presentFolder, seconds))
}

func (rq request) newCookie(name, value, path string, seconds int) *http.Cookie {
	return &http.Cookie{Name: name, Value: value, Path: path, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: rq.overTLS()}
}

// overTLS also goes by headers, for a proxy that speaks plain HTTP to Billet. Believing them
// from anyone can only make a cookie stricter.
func (rq request) overTLS() bool {
	// The provider's callback has no Origin.
	isSingleSignOn := rq.SSO != nil && strings.HasPrefix(rq.r.URL.Path, Prefix+"oidc/") && strings.HasPrefix(rq.SSO.UIRoot(), "https:")
	return rq.r.TLS != nil || isSingleSignOn || rq.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(rq.r.Header.Get("Origin"), "https:")
}

// signOut removes the cookie even while the store is away.
func (rq request) signOut() error {
	rq.setSession("", -1)
	if err := rq.Sessions.End(rq.ctx, rq.credential()); err != nil {
		_ = rq.refusal(err) // which logs the fault
		return rq.goToWith(noticeSignedOutHereOnly, Prefix+"sign-in")
	}
	return rq.goTo(Prefix)
}
