package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"billet/creator/auth"
	"billet/creator/httpx"
	"billet/internal/link"
)

// A form that is sent after its session has ended is not lost:
//
//  1. The answer is the sign-in page, with the form's values in hidden fields.
//  2. Signing in answers 307, so the browser sends those fields on to the form's address.
//  3. That shows the form as it was typed. Nothing is saved until it is sent again.

// keptPrefix starts the names of those hidden fields.
const keptPrefix = "kept."

type signInView struct {
	frame
	Form         form
	Kept         url.Values
	SingleSignOn string // its address; empty if it is off
}

// InvitationPath is the address that trades an invitation for a session.
func InvitationPath(invitation string) string { return Prefix + "sign-in?invitation=" + invitation }

func signedIn(do action) action {
	return func(v visit) error {
		if !v.caller.SignedIn() {
			return v.askToSignIn()
		}
		return do(v)
	}
}

func (v visit) askToSignIn() error {
	here := v.r.URL.RequestURI()
	signInAndReturn := withQuery(Prefix+"sign-in", "next", here)
	switch {
	case v.r.Method == http.MethodGet && v.hasSessionCookie():
		return v.goToWith(noticeSessionEnded, signInAndReturn)
	case v.r.Method == http.MethodGet && here != Prefix:
		return v.goTo(signInAndReturn)
	case v.r.Pattern == uploadRoute:
		discardUpload(httpx.NewStream(v.w, v.r.Body, nil))
		return v.goToWith(noticeNotImported, signInAndReturn)
	case v.formID() == "":
		return v.goTo(Prefix + "sign-in")
	}
	kept := url.Values{}
	for name, values := range v.r.PostForm {
		kept[keptPrefix+name] = values
	}
	return v.showSignIn(here, kept, link.Refuse(link.Unauthorized, "", "your session has ended, so nothing was saved. Sign in, and the form will be as you left it"))
}

// keptFields returns the hidden fields that the sign-in page has carried.
func (v visit) keptFields() url.Values {
	kept := url.Values{}
	for name, values := range v.r.PostForm {
		if strings.HasPrefix(name, keptPrefix) {
			kept[name] = values
		}
	}
	return kept
}

// resume puts a form that was kept through a sign-in in place of the one that was sent.
func (v *visit) resume() {
	kept := v.keptFields()
	if len(kept) == 0 || v.r.URL.Path == Prefix+"sign-in" {
		return
	}
	v.resumed, v.r.PostForm = true, url.Values{}
	for name, values := range kept {
		v.r.PostForm[strings.TrimPrefix(name, keptPrefix)] = values
	}
}

func (v visit) signInPage() error {
	if invitation := v.r.Form.Get("invitation"); invitation != "" {
		caller, err := v.Sessions.AcceptInvitation(v.ctx, invitation)
		if err != nil && v.caller.SignedIn() {
			return v.goTo(Prefix) // the browser that used it has opened it again
		}
		return v.startSession(caller, err)
	}
	return v.showSignIn(v.r.Form.Get("next"), nil, nil)
}

func (v visit) signIn() error {
	// Single sign-on cannot carry a form along, so it is done in another tab, and this one then goes on.
	if v.r.PostForm.Has("continue") {
		if !v.caller.SignedIn() {
			return v.showSignIn(v.r.Form.Get("next"), v.keptFields(), link.Refuse(link.Unauthorized, "", "you are not signed in yet"))
		}
		return v.redirect(http.StatusTemporaryRedirect, withinUI(v.r.Form.Get("next")))
	}
	caller, err := v.Authenticator.Authenticate(v.ctx, strings.TrimSpace(v.r.PostForm.Get("token")))
	if refusal, wrong := errors.AsType[*link.Error](err); wrong && refusal.Cause == link.TokenNotInForce {
		err = link.Refuse(link.Unauthorized, "token", "%s", refusal.Message)
	} else if wrong {
		err = link.Refuse(link.Unauthorized, "token", "that token is wrong, or has been revoked")
	}
	return v.startSession(caller, err)
}

func (v visit) startSession(caller auth.Principal, err error) error {
	next, kept := v.r.Form.Get("next"), v.keptFields()
	if err != nil {
		return v.showSignIn(next, kept, v.refusal(err))
	}
	v.setSession(v.Sessions.Start(caller), int(auth.TokenSessionLife.Seconds()))
	if len(kept) > 0 {
		return v.redirect(http.StatusTemporaryRedirect, withinUI(next))
	}
	return v.goTo(withinUI(next))
}

func (v visit) showSignIn(next string, kept url.Values, refusal *link.Error) error {
	v.caller = auth.Principal{}
	// The token is the one thing typed that is not sent back.
	f := form{fields: []field{{Name: "token"}}, values: url.Values{"next": {next}}, refusal: refusal}
	view := signInView{v.frame("Sign in", ""), f, kept, v.singleSignOnAddress(next)}
	if len(kept) > 0 {
		view.SingleSignOn = v.singleSignOnAddress("")
	}
	v.render(v.statusOf(refusal), "sign-in", view)
	return nil
}
