package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"billet/creator"
	"billet/internal/link"
)

const sessionCookie = "billet_session"

type signInView struct {
	frame
	Form form
}

// InvitationPath is the address that trades an invitation for a session.
func InvitationPath(invitation string) string { return Prefix + "sign-in?invitation=" + invitation }

// session gives the zero Token for a session that is absent or has ended.
func (v visit) session() (link.Token, error) {
	cookie, err := v.r.Cookie(sessionCookie)
	if err != nil {
		return link.Token{}, nil
	}
	caller, err := v.service.Redeem(v.ctx, creator.Session, cookie.Value)
	if _, ended := errors.AsType[*link.Error](err); ended {
		return link.Token{}, nil
	}
	return caller, err
}

func (v visit) setSession(pass string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: sessionCookie, Value: pass, Path: Prefix, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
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
		if v.caller.ID != "" {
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
		return v.enter(v.service.Redeem(v.ctx, creator.Invitation, invitation))
	}
	return v.showSignIn(nil)
}

func (v visit) signIn() error {
	caller, err := v.service.Authenticate(v.ctx, strings.TrimSpace(v.r.PostForm.Get("token")))
	if _, wrong := errors.AsType[*link.Error](err); wrong {
		err = link.Refuse(link.Unauthorized, "token", "that token is wrong, or has been revoked")
	}
	return v.enter(caller, err)
}

func (v visit) enter(caller link.Token, err error) error {
	if err != nil {
		return v.showSignIn(v.refusal(err))
	}
	v.setSession(v.service.Issue(creator.Session, caller), int(creator.Session.Life().Seconds()))
	// The prefix keeps next from naming another site, and the dots from climbing to a short link.
	next := v.r.Form.Get("next")
	if u, err := url.Parse(next); err != nil || !strings.HasPrefix(next, Prefix) || strings.Contains(u.Path, "/..") || strings.Contains(next, `\`) {
		next = Prefix
	}
	return v.goTo(next)
}

func (v visit) showSignIn(refusal *link.Error) error {
	v.caller = link.Token{}
	// The token is the one thing typed that is not sent back.
	f := form{[]field{{Name: "token"}}, url.Values{"next": {v.r.Form.Get("next")}}, refusal}
	v.render(v.statusOf(refusal), "sign-in", signInView{v.frame("Sign in", ""), f})
	return nil
}

func (v visit) signOut() error {
	v.setSession("", -1)
	return v.goTo(Prefix)
}
