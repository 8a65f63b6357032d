package web

import "net/http"

// A cookie carries a new secret to the page that shows it, since an address would be
// logged. That page is not the form's own answer, so reloading it makes no second one.
const (
	tokenCookie   = "billet_new_token"
	webhookCookie = "billet_new_webhook"
)

// goToSecret sends the browser to a page, with "made" in its query.
func (rq request) goToSecret(cookieName, secret, path string) error {
	const seconds = 60 // in case the next page is never reached
	http.SetCookie(rq.w, rq.newCookie(cookieName, secret, presentFolder, seconds))
	return rq.goTo(path + "?made")
}

// takeSecret returns the new secret once, and after that nothing.
func (rq request) takeSecret(cookieName string) string {
	cookie, err := rq.r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	http.SetCookie(rq.w, rq.newCookie(cookieName, "", presentFolder, -1))
	return cookie.Value
}
