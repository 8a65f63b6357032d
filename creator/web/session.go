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
func (v visit) session() (auth.Principal, error) {
	if !v.hasSessionCookie() {
		return auth.Principal{}, nil
	}
	caller, err := v.Sessions.Verify(v.ctx, v.credential())
	if _, ended := errors.AsType[*link.Error](err); ended {
		return auth.Principal{}, nil
	}
	return caller, err
}

// credential is empty if there is no session cookie. A browser sends those with longer paths first, and Billet's has the UI's own folder.
func (v visit) credential() string {
	cookies := v.r.CookiesNamed(sessionCookie)
	if len(cookies) == 0 {
		return ""
	}
	return cookies[len(cookies)-1].Value
}

func (v visit) hasSessionCookie() bool { return len(v.r.CookiesNamed(sessionCookie)) > 0 }

// setSession is called only at addresses directly under Prefix.
func (v visit) setSession(credential string, seconds int) {
	http.SetCookie(v.w, v.newCookie(sessionCookie, credential, presentFolder, seconds))
}

func (v visit) newCookie(name, value, path string, seconds int) *http.Cookie {
	return &http.Cookie{Name: name, Value: value, Path: path, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.overTLS()}
}

// overTLS also goes by headers, for a proxy that speaks plain HTTP to Billet. Believing them
// from anyone can only make a cookie stricter.
func (v visit) overTLS() bool {
	// The provider's callback has no Origin.
	isSingleSignOn := v.SSO != nil && strings.HasPrefix(v.r.URL.Path, Prefix+"oidc/") && strings.HasPrefix(v.SSO.UIRoot(), "https:")
	return v.r.TLS != nil || isSingleSignOn || v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https:")
}

// signOut removes the cookie even while the store is away.
func (v visit) signOut() error {
	v.setSession("", -1)
	if err := v.Sessions.End(v.ctx, v.credential()); err != nil {
		_ = v.refusal(err) // which logs the fault
		return v.goToWith(noticeSignedOutHereOnly, Prefix+"sign-in")
	}
	return v.goTo(Prefix)
}
