package redirector

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/password"
)

func oneVisit(l *link.Link) { l.MaxVisits = 1 }

// press sends a link's form, always from one address and browser, and returns any cookies that it gets.
func (h harness) press(path, password string, status int, cookies ...*http.Cookie) []*http.Cookie {
	h.Helper()
	w := h.send(http.MethodPost, path, "192.0.2.1", password, cookies...)
	if w.Code != status {
		h.Errorf("%s with %v got %d, want %d", path, cookies, w.Code, status)
	}
	return w.Result().Cookies()
}

func TestAVisitorWhoContinuesAgainSoonSpendsNothing(t *testing.T) {
	withFakeClock(t, func(h harness) {
		l := h.storeLink("k", firstTarget, func(l *link.Link) { l.MaxVisits = 2 })
		// The pass must outlast midnight, when the redirectors' secret changes.
		time.Sleep(time.Until(time.Now().Truncate(24 * time.Hour).Add(24*time.Hour - time.Minute)))
		pass := h.press("/k", "", 303)
		h.press("/k", "", 303, pass...)
		h.expectSpent(l, 1)
		h.press("/k", "", 303)
		time.Sleep(passLife - time.Second)
		if renewed := h.press("/k", "", 303, pass...); len(renewed) != 0 {
			t.Errorf("a repeat got %v", renewed)
		}
		time.Sleep(time.Second)
		h.press("/k", "", 410, pass...)
		h.expectSpent(l, 2)
	})
}

func TestAPassOpensOnlyWhatItsHolderWasGiven(t *testing.T) {
	withFakeClock(t, func(h harness) {
		l := h.storeLink("k", firstTarget, oneVisit, forwardsPath)
		h.storeLink("twin", firstTarget, oneVisit, forwardsPath)
		if page := h.send(http.MethodGet, "/k/a", "192.0.2.1", ""); page.Header().Get("Set-Cookie") != "" {
			t.Errorf("a visitor who has not been let in got %v", page.Header())
		}
		pass, twins := h.press("/k/a", "", 303)[0], h.press("/twin/a", "", 303)[0]
		expiry, signature, _ := strings.Cut(pass.Value, ".")
		later := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)

		h.press("/k/a", "", 303, twins, pass)
		h.press("/k/a", "", 410)
		h.press("/k/b", "", 410, pass)
		for _, value := range []string{twins.Value, later + "." + signature, expiry + ".", expiry, "9000000000000000000", ""} {
			h.press("/k/a", "", 410, &http.Cookie{Name: passCookie, Value: value})
		}
		for _, change := range []func(*link.Link){func(l *link.Link) { l.URL = secondTarget }, func(l *link.Link) { l.Disabled = link.DisabledByOwner }} {
			h.storeLink("k", firstTarget, oneVisit, forwardsPath, func(next *link.Link) { next.ID = l.ID }, change)
			time.Sleep(refusalMaxAge)
			h.press("/k/a", "", 410, pass)
		}
	})
}

func TestAPassIsNoPassword(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("k", firstTarget, oneVisit, func(l *link.Link) { l.PasswordHash = password.Hash("sesame", link.Digest{}) })
		if cookies := h.press("/k", "wrong", 401); len(cookies) != 0 {
			t.Errorf("a wrong password got %v", cookies)
		}
		pass := h.press("/k", "sesame", 303)
		h.press("/k", "wrong", 401, pass...)
		h.press("/k", "sesame", 303, pass...)
		h.press("/k", "sesame", 410)
	})
}

func TestAPassGoesOnlyToItsOwnLink(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("café", firstTarget, func(l *link.Link) { l.MaxVisits = 2 })
		for origin, secure := range map[string]bool{"http://sho.rt": false, "https://sho.rt": true} {
			pass := h.press(origin+"/caf%C3%A9", "", 303)[0]
			if pass.Path != "/caf%C3%A9" || pass.Secure != secure || !pass.HttpOnly || pass.SameSite != http.SameSiteStrictMode {
				t.Errorf("on %s the pass is %v", origin, pass)
			}
		}
	})
}
