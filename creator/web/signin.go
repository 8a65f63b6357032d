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
	return func(rq request) error {
		if !rq.caller.SignedIn() {
			return rq.askToSignIn()
		}
		return do(rq)
	}
}

func (rq request) askToSignIn() error {
	here := rq.pageToReturnTo()
	signInAndReturn := withQuery(Prefix+"sign-in", "next", here)
	switch {
	case rq.r.Method == http.MethodGet && rq.hasSessionCookie():
		return rq.goToWith(noticeSessionEnded, signInAndReturn)
	case rq.r.Method == http.MethodGet && here != Prefix:
		return rq.goTo(signInAndReturn)
	case rq.r.Pattern == uploadRoute:
		discardUpload(httpx.NewStream(rq.w, rq.r.Body, nil))
		return rq.goToWith(noticeNotImported, signInAndReturn)
	case rq.formID() == "":
		return rq.goTo(Prefix + "sign-in")
	}
	return rq.keepFormAndSignIn(link.Refuse(link.Unauthorized, "", "your session has ended, so nothing was saved. Sign in, and the form will be as you left it"))
}

// pageToReturnTo is the request's address, or for a download the page that offers it. A file
// that arrived in answer to the sign-in would leave the browser on that form.
func (rq request) pageToReturnTo() string {
	query := rq.r.URL.Query()
	switch {
	case rq.r.Pattern == exportRoute && len(rq.listFilters()) > 0:
		return withValues(listPath, rq.listFilters())
	case rq.r.Pattern == exportRoute, strings.Contains(rq.r.Pattern, transferPath):
		return transferPath
	case strings.Contains(rq.r.Pattern, "/qr."):
		return linkPath(rq.ref(), "")
	case rq.wantsCSV():
		query.Del("format")
		return withValues(rq.r.URL.EscapedPath(), query)
	}
	return rq.r.URL.RequestURI()
}

func (rq request) keepFormAndSignIn(refusal *link.Error) error {
	kept := url.Values{}
	for name, values := range rq.r.PostForm {
		kept[keptPrefix+name] = values
	}
	return rq.showSignIn(rq.r.URL.RequestURI(), kept, refusal)
}

// keptFields returns the hidden fields that the sign-in page has carried.
func (rq request) keptFields() url.Values {
	kept := url.Values{}
	for name, values := range rq.r.PostForm {
		if strings.HasPrefix(name, keptPrefix) {
			kept[name] = values
		}
	}
	return kept
}

// resume puts a form that was kept through a sign-in in place of the one that was sent.
func (rq *request) resume() {
	kept := rq.keptFields()
	if len(kept) == 0 || rq.r.URL.Path == Prefix+"sign-in" {
		return
	}
	rq.resumed, rq.r.PostForm = true, url.Values{}
	for name, values := range kept {
		rq.r.PostForm[strings.TrimPrefix(name, keptPrefix)] = values
	}
}

func (rq request) signInPage() error {
	if invitation := rq.r.Form.Get("invitation"); invitation != "" {
		caller, err := rq.Sessions.AcceptInvitation(rq.ctx, invitation)
		if err != nil && rq.caller.SignedIn() {
			return rq.goTo(Prefix) // the browser that used it has opened it again
		}
		return rq.startSession(caller, err)
	}
	return rq.showSignIn(rq.r.Form.Get("next"), nil, nil)
}

func (rq request) signIn() error {
	// Single sign-on cannot carry a form along, so it is done in another tab, and this one then goes on.
	if rq.r.PostForm.Has("continue") {
		if !rq.caller.SignedIn() {
			return rq.showSignIn(rq.r.Form.Get("next"), rq.keptFields(), link.Refuse(link.Unauthorized, "", "you are not signed in yet"))
		}
		return rq.redirect(http.StatusTemporaryRedirect, withinUI(rq.r.Form.Get("next")))
	}
	caller, err := rq.Authenticator.Authenticate(rq.ctx, strings.TrimSpace(rq.r.PostForm.Get("token")))
	if refusal, wrong := errors.AsType[*link.Error](err); wrong && refusal.Cause == link.TokenNotInForce {
		err = link.Refuse(link.Unauthorized, "token", "%s", refusal.Message)
	} else if wrong {
		err = link.Refuse(link.Unauthorized, "token", "that token is wrong, or has been revoked")
	}
	return rq.startSession(caller, err)
}

func (rq request) startSession(caller auth.Principal, err error) error {
	next, kept := rq.r.Form.Get("next"), rq.keptFields()
	if err != nil {
		return rq.showSignIn(next, kept, rq.refusal(err))
	}
	rq.setSession(rq.Sessions.Start(caller), int(auth.TokenSessionLife.Seconds()))
	if len(kept) > 0 {
		return rq.redirect(http.StatusTemporaryRedirect, withinUI(next))
	}
	return rq.goTo(withinUI(next))
}

func (rq request) showSignIn(next string, kept url.Values, refusal *link.Error) error {
	rq.caller = auth.Principal{}
	// The token is the one thing typed that is not sent back.
	f := form{fields: []field{{Name: "token"}}, values: url.Values{"next": {next}}, refusal: refusal}
	view := signInView{rq.frame("Sign in", ""), f, kept, rq.singleSignOnAddress(next)}
	if len(kept) > 0 {
		view.SingleSignOn = rq.singleSignOnAddress("")
	}
	rq.render(rq.statusOf(refusal), "sign-in", view)
	return nil
}
