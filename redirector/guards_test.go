package redirector

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/password"
	"billet/internal/resolve"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

// send is a person's request from an address. With a password it is the form's.
func (h harness) send(method, path, address, password string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, strings.NewReader(url.Values{"password": {password}}.Encode()))
	r.RemoteAddr = address + ":1"
	r.Header.Set("User-Agent", resolve.SampleAgentNamed("linux"))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	if w.Code != http.StatusFound && w.Code != http.StatusSeeOther && strings.Contains(fmt.Sprint(w.Header(), w.Body), "example.com") {
		h.Errorf("an answer of %d shows the target", w.Code)
	}
	return w
}

func (h harness) expectGuess(address, guess string, status int) {
	h.Helper()
	if w := h.send(http.MethodPost, "/k", address, guess); w.Code != status {
		h.Errorf("%q from %s got %d, want %d", guess, address, w.Code, status)
	}
}

func TestWrongGuessesAreLimitedByAddressAndByLink(t *testing.T) {
	withFakeClock(t, func(h harness) {
		stored := h.storeLink("k", firstTarget, func(l *link.Link) { l.PasswordHash = password.Hash("caf\u00e9", link.Digest{}) })
		for range guessesByAddress - 2 {
			h.passwords.byAddress.use(clientip.Network(netip.MustParseAddr("2001:db8::1")))
		}
		h.expectGuess("[2001:db8::1]", "cafe\u0301", 303)
		h.expectGuess("[2001:db8::2]", "wrong", 401)
		h.expectGuess("[2001:db8::3]", "Café", 401)
		h.expectGuess("[2001:db8::4]", "café", 429)
		h.expectGuess("192.0.2.1", "café", 303)
		time.Sleep(addressGuessEvery)
		h.expectGuess("[2001:db8::4]", "café", 303)

		for range guessesByLink - 1 {
			h.passwords.byLink.use(stored.ID)
		}
		h.expectGuess("192.0.2.2", "wrong", 401)
		h.expectGuess("192.0.2.3", "café", 429)
	})
}

func TestAFormIsAnsweredWhateverHasBecomeOfItsLink(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("open", firstTarget, func(l *link.Link) { l.Status = 308 })
		h.storeLink("deleted", firstTarget, func(l *link.Link) { l.Deleted = true })
		h.storeLink("later", firstTarget, func(l *link.Link) { l.MaxVisits, l.StartsAt = 1, link.Now().Add(time.Hour) })
		for path, want := range map[string]int{"/open": 303, "/deleted": 410, "/later": 404, "/open/page": 404, "/unknown": 404} {
			form, other := h.send(http.MethodPost, path, "192.0.2.1", "sesame"), httptest.NewRecorder()
			h.ServeHTTP(other, httptest.NewRequest(http.MethodPost, path, strings.NewReader("{}")))
			if form.Code != want || form.Header().Get("Cache-Control") != "no-store" || other.Code != http.StatusMethodNotAllowed {
				t.Errorf("%s: a form got %d with %v, and another POST got %d", path, form.Code, form.Header(), other.Code)
			}
		}
	})
}

func TestAGuardedLinksPagesOfferAReportAndHideTheTarget(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("locked", firstTarget, forwardsPath, func(l *link.Link) { l.PasswordHash = password.Hash("sesame", link.Digest{}) })
		h.storeLink("limited", firstTarget, forwardsPath, func(l *link.Link) { l.MaxVisits = 1 })
		for _, h.reportURL = range []string{"", "https://ui.test/-/report"} {
			for _, path := range []string{"/locked", "/locked+", "/locked/a+", "/limited", "/limited+", "/limited/a+"} {
				page := h.send(http.MethodGet, path, "192.0.2.1", "").Body.String()
				if strings.Contains(page, "Report this link") != (h.reportURL != "") || !strings.Contains(page, "<form") {
					t.Errorf("%s with the report form at %q: %s", path, h.reportURL, page)
				}
			}
		}
	})
}

func TestAPreviewNeitherRedirectsNorSpendsAVisit(t *testing.T) {
	withFakeClock(t, func(h harness) {
		limited := h.storeLink("limited", firstTarget, forwardsPath, func(l *link.Link) { l.MaxVisits = 2 })
		h.storeLink("docs", "https://a.test/manual", forwardsPath)
		h.storeLink("ended", firstTarget, forwardsPath, func(l *link.Link) { l.ExpiresAt, l.ExpiredURL = link.Now(), "https://over.test/" })
		for path, want := range map[string]string{
			"/limited/setup+":  `action="/limited/setup"`,
			"/docs/setup+":     `>https://a.test/manual/setup<`,
			"/docs/setup+?a=1": `href="/docs/setup?a=1"`,
			"/docs/c+++":       `>https://a.test/manual/c&#43;&#43;<`,
			"/docs/+":          `>https://a.test/manual<`,
			"/ended+":          `>https://over.test/<`,
			"/ended/setup+":    "has expired",
		} {
			if w := h.send(http.MethodGet, path, "192.0.2.1", ""); w.Code != http.StatusOK || !strings.Contains(w.Body.String(), want) {
				t.Errorf("%s got %d, without %s", path, w.Code, want)
			}
		}
		h.expect("/docs/google%2B", 302, "https://a.test/manual/google%2B")
		h.expectSpent(limited, 0)
	})
}

func (h harness) expectSpent(l link.Link, want int64) {
	h.Helper()
	if count, err := h.db.VisitCount(h.Context(), l.ID); count.Spent != want || err != nil {
		h.Errorf("%d visits are spent, want %d; %v", count.Spent, want, err)
	}
}

func TestAVisitThatCannotBeCountedIsA503(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("k", firstTarget, func(l *link.Link) { l.MaxVisits = 1 })
		h.db.setFaults(faults{noQuorum: true})
		duringFault := h.send(http.MethodPost, "/k", "192.0.2.1", "").Code
		h.db.setFaults(faults{})
		counting := h.visits
		h.visits = nil // as under --no-clicks
		withoutClicks := h.send(http.MethodGet, "/k", "192.0.2.1", "").Code
		h.visits = counting
		first, second := h.send(http.MethodPost, "/k", "192.0.2.1", "").Code, h.send(http.MethodGet, "/k", "192.0.2.1", "").Code
		if duringFault != 503 || withoutClicks != 503 || first != 303 || second != 410 {
			t.Errorf("got %d, %d, %d and %d", duringFault, withoutClicks, first, second)
		}
	})
}

// overtakenStore answers a write as Cassandra does after a timeout: with the row as it is later, once rivals have written too.
type overtakenStore struct {
	store.Visits
	rivals func()
}

func (s overtakenStore) PutVisitCount(ctx context.Context, c link.VisitCount, spentBefore int64) (link.VisitCount, error) {
	if _, err := s.Visits.PutVisitCount(ctx, c, spentBefore); err != nil {
		return c, err
	}
	s.rivals()
	return s.VisitCount(ctx, c.Link)
}

func TestAWriteThatWonIsRecognisedAfterOthersHaveFollowedIt(t *testing.T) {
	s := storetest.SQLite(t)
	for rivals, want := range map[int]error{3: nil, maxReceipts: errOutcomeUnknown} {
		id := link.NewID()
		limiter := newVisitLimiter(overtakenStore{s, func() {
			for range rivals {
				if _, err := newVisitLimiter(s).spend(id, 100); err != nil {
					t.Error(err)
				}
			}
		}})
		_, err := limiter.spend(id, 100)
		if count, _ := s.VisitCount(t.Context(), id); !errors.Is(err, want) || count.Spent != int64(1+rivals) {
			t.Errorf("with %d rivals: %v, and %d are spent", rivals, err, count.Spent)
		}
	}
}

func TestRacingRedirectorsAdmitExactlyTheLimit(t *testing.T) {
	s, id := storetest.SQLite(t), link.NewID()
	var admitted atomic.Int64
	var visitors sync.WaitGroup
	for range 5 {
		limiter := newVisitLimiter(s)
		for range 40 {
			visitors.Go(func() {
				if _, err := limiter.spend(id, 125); err == nil {
					admitted.Add(1)
				} else if !errors.Is(err, errUsedUp) {
					t.Error(err)
				}
			})
		}
	}
	if visitors.Wait(); admitted.Load() != 125 {
		t.Errorf("%d were admitted", admitted.Load())
	}
}

func TestAPasswordMayComeInAHeaderWithoutAUsersName(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("k", firstTarget, func(l *link.Link) { l.PasswordHash, l.MaxVisits = password.Hash("a:b", link.Digest{}), 1 })
		for _, c := range []struct {
			method, user, guess string
			status              int
		}{{"GET", "", "wrong", 401}, {"GET", "ann", "a:b", 401}, {"HEAD", "", "a:b", 401}, {"GET", "", "a:b", 303}, {"GET", "", "a:b", 410}} {
			r, w := httptest.NewRequest(c.method, "/k", nil), httptest.NewRecorder()
			r.SetBasicAuth(c.user, c.guess)
			if h.ServeHTTP(w, r); w.Code != c.status {
				t.Errorf("%+v got %d", c, w.Code)
			}
		}
	})
}
