package web

import (
	"errors"
	"net/http"
	"net/url"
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
	cookie, err := v.r.Cookie(sessionCookie)
	if err != nil {
		return auth.Principal{}, nil
	}
	caller, err := v.Sessions.Verify(v.ctx, auth.Session, cookie.Value)
	if _, ended := errors.AsType[*link.Error](err); ended {
		return auth.Principal{}, nil
	}
	return caller, err
}

func (v visit) hasSessionCookie() bool { return len(v.r.CookiesNamed(sessionCookie)) > 0 }

// setSession is called only at addresses directly under Prefix. Where no proxy has
// moved the UI, the cookie's path is Prefix itself, so that the first release can end the session too.
func (v visit) setSession(credential string, seconds int) {
	path, otherPath := presentFolder, Prefix
	if from, err := url.Parse(v.r.Referer()); isDirectScript(v.r) || err == nil && strings.HasPrefix(from.Path, Prefix) {
		path, otherPath = otherPath, path
	}
	http.SetCookie(v.w, v.newCookie(sessionCookie, credential, path, seconds))
	// To a browser, a cookie with the other path is another cookie, which could outlive this one or hide it.
	if v.hasSessionCookie() {
		http.SetCookie(v.w, v.newCookie(sessionCookie, "", otherPath, -1))
	}
}

func (v visit) newCookie(name, value, path string, seconds int) *http.Cookie {
	return &http.Cookie{Name: name, Value: value, Path: path, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.overTLS()}
}

// overTLS goes by headers, since Billet itself speaks plain HTTP. Believing them
// from anyone can only make a cookie stricter.
func (v visit) overTLS() bool {
	return v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https:")
}

func (v visit) signOut() error {
	v.setSession("", -1)
	return v.goTo(Prefix)
}
