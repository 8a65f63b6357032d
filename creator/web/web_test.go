package web_test

import (
	"bytes"
	"context"
	"errors"
	"html"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
)

// script sends bare requests to the UI of a creator of the test's own, with none of a page's hidden fields.
type script struct {
	creatortest.Harness
	handler http.Handler
	cookies []*http.Cookie
}

func signInScript(t *testing.T) *script {
	h := creatortest.New(t)
	_, handler := h.Transports()
	b := &script{Harness: h, handler: handler}
	b.cookies = b.expect(b.post("/-/sign-in", url.Values{"token": {creatortest.AdminToken}}), http.StatusSeeOther).Result().Cookies()
	return b
}

func (b *script) send(r *http.Request) *httptest.ResponseRecorder {
	for _, cookie := range b.cookies {
		r.AddCookie(cookie)
	}
	w := httptest.NewRecorder()
	b.handler.ServeHTTP(w, r)
	return w
}

func (b *script) get(path string) *httptest.ResponseRecorder {
	return b.send(httptest.NewRequest(http.MethodGet, path, nil))
}

func (b *script) post(path string, form url.Values) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return b.send(r)
}

// expect checks an answer's status, and that its page says each of the texts.
func (b *script) expect(w *httptest.ResponseRecorder, status int, texts ...string) *httptest.ResponseRecorder {
	b.Helper()
	page := html.UnescapeString(w.Body.String())
	if w.Code != status {
		b.Fatalf("got %d, want %d:\n%s", w.Code, status, page)
	}
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.Errorf("the page does not say %q:\n%s", text, page)
		}
	}
	return w
}

func TestAFormThatTheStoreDidNotAnswerIsKeptToBeSentAgain(t *testing.T) {
	b := signInScript(t)
	key := b.Create(creatortest.To("a.test")).Key
	tooLate, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	r := httptest.NewRequestWithContext(tooLate, http.MethodPost, "/-/links/"+key, strings.NewReader("form_id=1-a&title=Typed"))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	b.expect(b.send(r), http.StatusServiceUnavailable, "Send it again", `name="title" value="Typed"`)
}

func TestATimeInAZoneThatIsNotKnownIsRefused(t *testing.T) {
	b := signInScript(t)
	b.expect(b.post("/-/", url.Values{"url": {"a.test"}, "expires_at": {"2090-01-01T09:00"}, "zone": {"Mars/Gale"}}), http.StatusUnprocessableEntity, "your time zone, Mars/Gale")
}

func TestTheShortenFormReadsTimesInItsZone(t *testing.T) {
	b := signInScript(t)
	form := url.Values{"url": {"a.test"}, "key": {" k "}, "title": {" T "}, "tags": {"x, ,y"}, "expires_at": {"2090-01-01T09:00"}, "zone": {"Asia/Tokyo"}}
	b.expect(b.post("/-/", form), http.StatusSeeOther)
	want := link.Settings{URL: "https://a.test/", Title: "T", Tags: []string{"x", "y"}, Status: 302, ExpiresAt: time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC)}
	if diff := cmp.Diff(want, b.Get("k").Settings); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestARefusedFormKeepsWhatWasTypedAndSaysWhy(t *testing.T) {
	b := signInScript(t)
	for _, c := range []struct{ field, typed, says string }{
		{"url", "word", "This is not a URL; if it is one, write its scheme, as in https://."},
		{"key", "a b", "This may hold letters, digits, emoji"},
		{"expires_at", "soon", "This must be a date and a time"},
		{"expires_at", "2001-01-01T00:00", "This lies in the past."},
	} {
		form := url.Values{"url": {"a.test"}}
		form.Set(c.field, c.typed)
		b.expect(b.post("/-/", form), http.StatusUnprocessableEntity, c.says, `value="`+c.typed+`"`)
	}
}

func (b *script) upload(text string) *httptest.ResponseRecorder {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	b.Check(errors.Join(form.WriteField("file", text), form.Close()))
	r := httptest.NewRequest(http.MethodPost, "/-/transfer", &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return b.send(r)
}

func TestAnUploadPointsToTheDateFieldAndNotToAFlag(t *testing.T) {
	b := signInScript(t)
	b.expect(b.upload("url,created\na.test,03/04/2024"), http.StatusOK, "the day or the month is first with the date field below")
}

func TestAnImportsHeadingSaysHowItWent(t *testing.T) {
	b := signInScript(t)
	for _, c := range [][2]string{{"a b,a.test", "Nothing was imported"}, {"a,a.test", "Imported"}, {"a,a.test", "Nothing new to import"}, {"b,b.test\na b,a.test", "Imported in part"}} {
		b.expect(b.upload("key,url\n"+c[0]), http.StatusOK, "<h2>"+c[1]+"</h2>")
	}
}

func TestEveryPageRendersAndKeepsMarkupAsText(t *testing.T) {
	b := signInScript(t)
	const markup = "<script>alert(1)</script>"
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "a.test", Title: markup, Tags: []string{markup}}})
	b.expect(b.post("/-/admin/blocks", url.Values{"host": {"b.test"}, "reason": {markup}}), http.StatusSeeOther)
	for path, says := range map[string]string{
		"": "Shorten a link", "links": markup, "links?q=" + url.QueryEscape(markup): markup, "links/k": markup, "links/k?view=settings": markup, "links/k?view=rules": markup, "links/k/history": markup,
		"links/k/delete": "Delete this link?",
		"tags":           markup, "links?tag=" + url.QueryEscape(markup): markup,
		"overview": "Clicks", "transfer": "Import", "api": "/api/v1/links", "admin/tokens": "Make a token", "admin/domains": "Add a domain", "admin/blocks": markup,
	} {
		if w := b.expect(b.get("/-/"+path), http.StatusOK, says); strings.Contains(w.Body.String(), markup) {
			t.Errorf("/-/%s has the markup unescaped", path)
		}
	}
}

func TestSigningInLeadsOnlyToTheUIsOwnPages(t *testing.T) {
	b := signInScript(t)
	for next, want := range map[string]string{
		"/-/links?tag=a": "/-/links?tag=a", "https://elsewhere.test/-/": "/-/", "//elsewhere.test": "/-/", "/-/../key": "/-/", "/-/%2e%2e/key": "/-/", `/-/\key`: "/-/",
	} {
		w := b.post("/-/sign-in", url.Values{"token": {creatortest.AdminToken}, "next": {next}})
		if got := w.Header().Get("Location"); got != "./"+strings.TrimPrefix(want, "/-/") {
			t.Errorf("next=%s led to %q, want %q", next, got, want)
		}
	}
}

func TestAFormFromAnotherSiteOrWithoutASessionChangesNothing(t *testing.T) {
	b := signInScript(t)
	key := b.Create(creatortest.To("a.test")).Key
	r := httptest.NewRequest(http.MethodPost, "/-/links/"+key+"/disable", nil)
	r.Header.Set("Sec-Fetch-Site", "cross-site")
	b.expect(b.send(r), http.StatusForbidden, "sent from another site")
	b.cookies = nil
	if w := b.post("/-/links/"+key+"/disable", nil); w.Header().Get("Location") != "./../../sign-in" {
		t.Errorf("without a session: %d to %q", w.Code, w.Header().Get("Location"))
	}
	if b.Get(key).Disabled != link.Enabled {
		t.Error("the link was disabled")
	}
}
