package redirector

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/password"
	"billet/internal/resolve"
)

// browse is a person's request for /k, which posts the form unless that is nil.
func (h harness) browse(referrer string, form url.Values, wantStatus int) (hiddenFields url.Values) {
	h.Helper()
	r := httptest.NewRequest(http.MethodGet, "/k", nil)
	if form != nil {
		r = httptest.NewRequest(http.MethodPost, "/k", strings.NewReader(form.Encode()))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	r.Header.Set("User-Agent", resolve.SampleAgentNamed("linux"))
	r.Header.Set("Referer", referrer)
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	if w.Code != wantStatus || strings.Contains(w.Body.String(), "private") {
		h.Fatalf("got %d, want %d and nothing private: %s", w.Code, wantStatus, w.Body)
	}
	hiddenFields = url.Values{}
	for _, field := range regexp.MustCompile(`type="hidden" name="(.*?)" value="(.*?)"`).FindAllStringSubmatch(w.Body.String(), -1) {
		hiddenFields.Set(field[1], field[2])
	}
	return hiddenFields
}

func (h harness) statsAfterFlush(l link.Link) clicks.Stats {
	h.Helper()
	time.Sleep(time.Minute)
	synctest.Wait()
	stats, err := clicks.NewReader(h.db).Stats(h.Context(), l, clicks.Range{Zone: time.UTC})
	if err != nil {
		h.Fatal(err)
	}
	return stats
}

func TestAReferrerIsCarriedThroughAPasswordFormAndAWrongGuess(t *testing.T) {
	hash := password.Hash("sesame", link.Digest{})
	withFakeClock(t, func(h harness) {
		l := h.storeLink("k", firstTarget, func(l *link.Link) { l.PasswordHash = hash })
		form := h.browse("https://www.news.test/private?page", nil, http.StatusUnauthorized)
		form.Set("password", "wrong")
		form = h.browse("", form, http.StatusUnauthorized)
		form.Set("password", "sesame")
		h.browse("", form, http.StatusSeeOther)
		if got := fmt.Sprint(h.statsAfterFlush(l).Shares[clicks.Referrers]); got != "[{news.test 1}]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestAContinuePageCarriesOnlyAHostName(t *testing.T) {
	withFakeClock(t, func(h harness) {
		l := h.storeLink("k", firstTarget, func(l *link.Link) { l.MaxVisits = 1 })
		var forms []url.Values
		for _, referrer := range []string{"https://news.test/private", "", "http://192.0.2.1/private", `https://"><private>.test/`} {
			forms = append(forms, h.browse(referrer, nil, http.StatusOK))
		}
		l = h.storeLink("k", firstTarget, func(next *link.Link) { next.ID, next.MaxVisits = l.ID, 100 })
		h.publishNotice(l)
		time.Sleep(5 * time.Second)
		for _, edited := range []string{"<b>.test", "192.0.2.1", "direct", ".", strings.Repeat("a", 500) + ".test"} {
			forms = append(forms, url.Values{"referrer": {edited}})
		}
		for _, form := range forms {
			h.browse("", form, http.StatusSeeOther)
		}
		if got := fmt.Sprint(h.statsAfterFlush(l).Shares[clicks.Referrers]); got != "[{direct 1} {news.test 1} {other 7}]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestAClickIsCountedUnderItsVariantsNameOrElseItsRules(t *testing.T) {
	for variantName, want := range map[string]string{"": "Linux", "Blue": "Blue"} {
		withFakeClock(t, func(h harness) {
			variant := link.Variant{URL: secondTarget, Weight: 1, Name: variantName}
			l := h.storeLink("k", firstTarget, func(l *link.Link) {
				l.Rules = []link.Rule{{If: link.Condition{Systems: []string{"linux"}}, Name: "Linux", Split: []link.Variant{variant, variant}}}
			})
			h.browse("", nil, http.StatusFound)
			if got := h.statsAfterFlush(l).Destinations; len(got) != 1 || got[0].Name != want || got[0].URL != secondTarget {
				t.Errorf("got %v, want %s", got, want)
			}
		})
	}
}
