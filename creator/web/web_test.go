package web_test

import (
	"bytes"
	"errors"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/link/linktest"
)

// browser sends requests to the UI of a creator of the test's own, and keeps its cookie.
type browser struct {
	creatortest.Harness
	handler http.Handler
	cookies []*http.Cookie
}

func signIn(t *testing.T) *browser {
	h := creatortest.New(t)
	_, handler := h.Transports()
	b := &browser{Harness: h, handler: handler}
	b.cookies = b.expect(b.post("/-/sign-in", url.Values{"token": {creatortest.AdminToken}}), http.StatusSeeOther).Result().Cookies()
	return b
}

func (b *browser) send(r *http.Request) *httptest.ResponseRecorder {
	for _, cookie := range b.cookies {
		r.AddCookie(cookie)
	}
	w := httptest.NewRecorder()
	b.handler.ServeHTTP(w, r)
	return w
}

func (b *browser) get(path string) *httptest.ResponseRecorder {
	return b.send(httptest.NewRequest(http.MethodGet, path, nil))
}

func (b *browser) post(path string, form url.Values) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return b.send(r)
}

// expect checks an answer's status, and that its page says each of the texts.
func (b *browser) expect(w *httptest.ResponseRecorder, status int, texts ...string) *httptest.ResponseRecorder {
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

// editForm is what a browser would send from a link's page if nothing were changed.
func (b *browser) editForm(key string) url.Values {
	b.Helper()
	page, err := html.Parse(b.expect(b.get("/-/links/"+key), http.StatusOK).Body)
	b.Check(err)
	values := url.Values{}
	for n := range page.Descendants() {
		attrs := attributes(n)
		_, selected := attrs["selected"]
		_, checked := attrs["checked"]
		switch {
		case n.Data == "input" && (attrs["type"] != "checkbox" || checked):
			values.Set(attrs["name"], attrs["value"])
		case n.Data == "option" && selected:
			values.Set(attributes(n.Parent)["name"], attrs["value"])
		}
	}
	return values
}

func attributes(n *html.Node) map[string]string {
	attrs := map[string]string{}
	for _, a := range n.Attr {
		attrs[a.Key] = a.Val
	}
	return attrs
}

// The form of a link with the setting is sent for a plain link, which must become the same.
func TestEverySettingIsShownAndReadByTheEditForm(t *testing.T) {
	b := signIn(t)
	for _, s := range linktest.Each(t) {
		with := b.Create(links.Request{Settings: s.Settings, NoReuse: true})
		plain := b.Create(links.Request{Settings: linktest.Plain(), NoReuse: true})
		b.expect(b.post("/-/links/"+plain.Key, b.editForm(with.Key)), http.StatusSeeOther)
		if diff := cmp.Diff(s.Settings, b.Get(plain.Key).Settings); diff != "" {
			t.Errorf("%s needs an entry in settingFields that shows and reads it (-want +got)\n%s", s.Name, diff)
		}
	}
}

func TestSavingKeepsWhatTheFormCannotShow(t *testing.T) {
	b := signIn(t)
	want := link.Settings{URL: "https://a.test/", Title: "two\nlines", Tags: []string{"a,b"}, Status: 302, ExpiresAt: time.Date(2090, 1, 1, 0, 0, 59, 0, time.UTC)}
	key := b.Create(links.Request{Settings: want}).Key
	form := b.editForm(key)
	want.URL = "https://b.test/"
	form.Set("url", want.URL)
	b.expect(b.post("/-/links/"+key, form), http.StatusSeeOther)
	if diff := cmp.Diff(want, b.Get(key).Settings); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestAnEditFromAnOutdatedPageIsRefusedAndSaysSo(t *testing.T) {
	b := signIn(t)
	key := b.Create(creatortest.To("a.test")).Key
	first, second := b.editForm(key), b.editForm(key)
	first.Set("title", "first")
	second.Set("title", "second")
	b.expect(b.post("/-/links/"+key, first), http.StatusSeeOther)
	b.expect(b.post("/-/links/"+key, second), http.StatusPreconditionFailed, "Somebody changed this link", `value="second"`)
	if title := b.Get(key).Title; title != "first" {
		t.Errorf("the title is %q", title)
	}
}

func TestTheShortenFormReadsTimesInItsZone(t *testing.T) {
	b := signIn(t)
	form := url.Values{"url": {"a.test"}, "key": {" k "}, "title": {" T "}, "tags": {"x, ,y"}, "expires_at": {"2090-01-01T09:00"}, "zone": {"Asia/Tokyo"}}
	b.expect(b.post("/-/", form), http.StatusOK, "https://sho.rt/k")
	want := link.Settings{URL: "https://a.test/", Title: "T", Tags: []string{"x", "y"}, Status: 302, ExpiresAt: time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC)}
	if diff := cmp.Diff(want, b.Get("k").Settings); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestARefusedFormKeepsWhatWasTypedAndSaysWhy(t *testing.T) {
	b := signIn(t)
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

func TestAnUploadPointsToTheDateFieldAndNotToAFlag(t *testing.T) {
	b := signIn(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	b.Check(errors.Join(form.WriteField("file", "url,created\na.test,03/04/2024"), form.Close()))
	r := httptest.NewRequest(http.MethodPost, "/-/transfer", &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	b.expect(b.send(r), http.StatusOK, "the day or the month is first with the date field below")
}

func TestEveryPageRendersAndKeepsMarkupAsText(t *testing.T) {
	b := signIn(t)
	const markup = "<script>alert(1)</script>"
	b.Create(links.Request{Key: "k", Settings: link.Settings{URL: "a.test", Title: markup, Tags: []string{markup}}})
	b.expect(b.post("/-/admin/blocks", url.Values{"host": {"b.test"}, "reason": {markup}}), http.StatusSeeOther)
	for path, says := range map[string]string{
		"": "Shorten a link", "links": markup, "links?q=" + url.QueryEscape(markup): markup, "links/k": markup, "links/k/delete": "Delete this link?",
		"overview": "Clicks", "transfer": "Import", "api": "/api/v1/links", "admin/tokens": "Make a token", "admin/domains": "Add a domain", "admin/blocks": markup,
	} {
		if w := b.expect(b.get("/-/"+path), http.StatusOK, says); strings.Contains(w.Body.String(), markup) {
			t.Errorf("/-/%s has the markup unescaped", path)
		}
	}
}

func TestSigningInLeadsOnlyToTheUIsOwnPages(t *testing.T) {
	b := signIn(t)
	for next, want := range map[string]string{
		"/-/links?tag=a": "/-/links?tag=a", "https://elsewhere.test/-/": "/-/", "//elsewhere.test": "/-/", "/-/../key": "/-/", "/-/%2e%2e/key": "/-/", `/-/\key`: "/-/",
	} {
		w := b.post("/-/sign-in", url.Values{"token": {creatortest.AdminToken}, "next": {next}})
		if got := w.Header().Get("Location"); got != want {
			t.Errorf("next=%s led to %q, want %q", next, got, want)
		}
	}
}

func TestAFormFromAnotherSiteOrWithoutASessionChangesNothing(t *testing.T) {
	b := signIn(t)
	key := b.Create(creatortest.To("a.test")).Key
	r := httptest.NewRequest(http.MethodPost, "/-/links/"+key+"/disable", nil)
	r.Header.Set("Sec-Fetch-Site", "cross-site")
	b.expect(b.send(r), http.StatusForbidden, "sent from another site")
	b.cookies = nil
	if w := b.post("/-/links/"+key+"/disable", nil); w.Header().Get("Location") != "/-/sign-in" {
		t.Errorf("without a session: %d to %q", w.Code, w.Header().Get("Location"))
	}
	if b.Get(key).Disabled != link.Enabled {
		t.Error("the link was disabled")
	}
}
