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

type signInView struct {
	frame
	Form form
}

// InvitationPath is the address that trades an invitation for a session.
func InvitationPath(invitation string) string { return Prefix + "sign-in?invitation=" + invitation }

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

func (v visit) setSession(credential string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: sessionCookie, Value: credential, Path: Prefix, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.overTLS(),
	})
}

// overTLS goes by headers, since Billet itself speaks plain HTTP. Believing them
// from anyone can only make a cookie stricter.
func (v visit) overTLS() bool {
	return v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https:")
}

func signedIn(action func(visit) error) func(visit) error {
	return func(v visit) error {
		if v.caller.SignedIn() {
			return action(v)
		}
		if v.r.Method == http.MethodGet {
			return v.goTo(withQuery(Prefix+"sign-in", "next", v.r.URL.RequestURI()))
		}
		return v.goTo(Prefix + "sign-in")
	}
}

func (v visit) signInPage() error {
	if invitation := v.r.Form.Get("invitation"); invitation != "" {
		return v.startSession(v.Sessions.Verify(v.ctx, auth.Invitation, invitation))
	}
	return v.showSignIn(nil)
}

func (v visit) signIn() error {
	caller, err := v.Authenticator.Authenticate(v.ctx, strings.TrimSpace(v.r.PostForm.Get("token")))
	if _, wrong := errors.AsType[*link.Error](err); wrong {
		err = link.Refuse(link.Unauthorized, "token", "that token is wrong, or has been revoked")
	}
	return v.startSession(caller, err)
}

func (v visit) startSession(caller auth.Principal, err error) error {
	if err != nil {
		return v.showSignIn(v.refusal(err))
	}
	v.setSession(v.Sessions.Issue(auth.Session, caller), int(auth.Session.Lifetime().Seconds()))
	return v.goTo(withinUI(v.r.Form.Get("next")))
}

// withinUI returns address if it is one of the UI's pages, and otherwise the first
// page. A sign-in link must not lead to another site, or climb out to a short link.
func withinUI(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, Prefix) || strings.Contains(u.Path, "/..") || strings.Contains(address, `\`) {
		return Prefix
	}
	return address
}

func (v visit) showSignIn(refusal *link.Error) error {
	v.caller = auth.Principal{}
	// The token is the one thing typed that is not sent back.
	f := form{[]field{{Name: "token"}}, url.Values{"next": {v.r.Form.Get("next")}}, refusal}
	v.render(v.statusOf(refusal), "sign-in", signInView{v.frame("Sign in", ""), f})
	return nil
}

func (v visit) signOut() error {
	v.setSession("", -1)
	return v.goTo(Prefix)
}
