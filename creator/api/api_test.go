package api_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"billet/client"
	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link/linktest"
)

// server is the API of a creator of the test's own.
type server struct {
	creatortest.Harness
	handler http.Handler
}

func newServer(t *testing.T, changes ...func(*creator.Config)) server {
	h := creatortest.New(t, changes...)
	handler, _ := h.Transports()
	return server{h, handler}
}

// send calls the API as the first admin. Headers are given as name, value, name,
// value, and one with an empty value is left out.
func (s server) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	return s.sendTo(method, "/api/v1"+path, body, headers...)
}

// sendTo takes a whole path.
func (s server) sendTo(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(s.Context(), method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+creatortest.AdminToken)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
		if pair[1] == "" {
			r.Header.Del(pair[0])
		}
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func decode[Body client.Link | client.Problem | client.BatchResults | client.Destination](s server, w *httptest.ResponseRecorder, status int) (body Body) {
	s.Helper()
	if w.Code != status {
		s.Fatalf("got %d %.300s, want %d", w.Code, w.Body, status)
	}
	s.Check(json.Unmarshal(w.Body.Bytes(), &body))
	return body
}

func TestEverySettingIsInTheWireTypes(t *testing.T) {
	s := newServer(t)
	for _, setting := range linktest.Visible(t) {
		body, err := json.Marshal(map[string]json.RawMessage{"url": json.RawMessage(strconv.Quote(setting.Settings.URL)), setting.Name: setting.Example})
		s.Check(err)
		create := s.send("POST", "/links", string(body))
		if create.Code != http.StatusCreated {
			t.Fatalf("%s must be in client.CreateRequest: %s", setting.Name, create.Body)
		}
		if !linktest.Has(t, decode[client.Link](s, create, http.StatusCreated), setting) {
			t.Errorf("%s must be in client.Link", setting.Name)
		}

		path := "/links/" + s.Create(links.Request{Settings: linktest.Plain(), NoReuse: true}).Key
		edit := s.send("PATCH", path, string(setting.Object()))
		if edit.Code != http.StatusOK || !linktest.Has(t, decode[client.Link](s, edit, http.StatusOK), setting) {
			t.Errorf("%s must be in client.Patch and client.Link: %s", setting.Name, edit.Body)
		}
	}
}

func TestNullClearsASettingAndLeavesTheOthers(t *testing.T) {
	s := newServer(t)
	for _, setting := range linktest.Visible(t) {
		if setting.Name == "url" {
			continue // a link cannot be without one
		}
		key := s.Create(links.Request{Settings: linktest.Full(t), NoReuse: true}).Key
		// A name is accepted in any case, and the last of two counts.
		body := fmt.Sprintf(`{%[1]q:%[2]s,%[1]q:null}`, strings.ToUpper(setting.Name), setting.Example)
		if edit := s.send("PATCH", "/links/"+key, body); edit.Code != http.StatusOK {
			t.Fatalf("%s must be in client.Patch: %s", setting.Name, edit.Body)
		}
		want := linktest.Full(t).With(linktest.Plain(), []string{setting.Name})
		if diff := cmp.Diff(want, s.Get(key).Settings); diff != "" {
			t.Errorf("%s (-want +got)\n%s", setting.Name, diff)
		}
		s.send("DELETE", "/links/"+key, "") // which frees its external id
	}
}

func TestTheYearOneIsRefusedAndNotTakenForNoTime(t *testing.T) {
	s := newServer(t)
	const yearOne = `"expires_at":"0001-01-01T00:00:00Z"}`
	decode[client.Link](s, s.send("POST", "/links", `{"url":"a.test","key":"k","expires_at":"2090-01-01T00:00:00Z"}`), 201)
	for _, w := range []*httptest.ResponseRecorder{s.send("POST", "/links", `{"url":"a.test",`+yearOne), s.send("PATCH", "/links/k", `{`+yearOne)} {
		if p := decode[client.Problem](s, w, 422); !strings.Contains(p.Detail, "expires_at: must lie between") {
			t.Errorf("got %q", p.Detail)
		}
	}
}

func TestEveryBodyInTheOpenAPIDocumentHasASchema(t *testing.T) {
	var document struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema json.RawMessage }
			}
		}
	}
	s := newServer(t)
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), "GET", "/api/openapi.json", nil))
	s.Check(json.Unmarshal(w.Body.Bytes(), &document))
	if _, found := document.Paths["/api/v1/links/{key}/qr"]["get"].Responses["200"].Content["image/png"]; !found {
		t.Fatalf("there is no QR code among %d paths", len(document.Paths))
	}
	for path, operations := range document.Paths {
		for _, operation := range operations {
			for contentType, body := range operation.Responses["200"].Content {
				if body.Schema == nil {
					t.Errorf("%s has no schema for %s", path, contentType)
				}
			}
		}
	}
}

func TestRefusalsNameTheHeadersAndFlagsThatCallersKnow(t *testing.T) {
	s := newServer(t)
	s.Create(links.Request{Key: "k", Settings: linktest.Plain()})
	decode[client.Link](s, s.send("POST", "/links", `{"url":"a.test"}`, "Idempotency-Key", "used"), http.StatusCreated)
	for _, c := range []struct {
		answer        *httptest.ResponseRecorder
		status        int
		field, detail string
	}{
		{s.send("GET", "/links", "", "Authorization", ""), 401, "", "a token is required, as Authorization: Bearer TOKEN"},
		{s.send("DELETE", "/links/k", "", "If-Match", `"7"`), 412, "If-Match", "If-Match: the link has changed; it is now at version 1"},
		{s.send("POST", "/links", `{"url":"b.test"}`, "Idempotency-Key", "used"), 422, "Idempotency-Key", "Idempotency-Key: was used in the last 24 hours with another body"},
		{s.send("POST", "/links", `{"url":"b.test"}`, "Idempotency-Key", strings.Repeat("x", 256)), 422, "Idempotency-Key", "Idempotency-Key: is 256 characters long; the limit is 255"},
		{s.send("POST", "/links", `{"url":"tel:1"}`), 422, "url", "url: the scheme tel is not allowed; the operator can add it with --allow-scheme"},
		{s.send("DELETE", "/tokens/admin", ""), 422, "id", "id: the first admin's token is not stored; change --admin-token to end it"},
		{s.send("PATCH", "/links/k", `{"version":1}`), 422, "version", "version: is not something that this route takes"},
	} {
		if p := decode[client.Problem](s, c.answer, c.status); p.Field != c.field || p.Detail != c.detail {
			t.Errorf("got %q in %q, want %q in %q", p.Detail, p.Field, c.detail, c.field)
		}
	}
	for file, advice := range map[string]string{
		"url,created\na.test,03/04/2024":                    "first with --date-order dmy or mdy",
		"url,created\na.test,03-04-05":                      "its year is with --date-order ymd, dmy or mdy",
		"url,created\na.test,03/04/2024\nb.test,23/04/2024": "(--date-order sets this)",
	} {
		if events := s.send("POST", "/import?dry_run=true", file).Body.String(); !strings.Contains(events, advice) {
			t.Errorf("importing %q gave %s, want %q", file, events, advice)
		}
	}
}

func TestARequestThatCannotBeReadIsRefusedByCause(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"POST", "/links", `{"url":`, 422, "is not JSON"},
		{"POST", "/links", "{\"url\":\"a.test/\xff\"}", 422, "not valid UTF-8"},
		{"POST", "/links", `{}`, 422, "url: is required"},
		{"POST", "/links", `{"uri":"a.test"}`, 422, "uri: is not something"},
		{"POST", "/links", `{"url":"a.test","tags":[` + strings.Repeat(`"t",`, 12_000) + `"t"]}`, 422, "far more parts"},
		{"POST", "/links", strings.Repeat(" ", 1<<20+1), 413, "limit of 1 MiB"},
		{"GET", "/links?q=a&q=b", "", 422, "q: may be given only once"},
		{"GET", "/links?tag=a&tag=%ff", "", 422, "tag: is not valid UTF-8"},
		{"GET", "/links?" + strings.Repeat("tag=a&", 21), "", 422, "tag: is given 21 times"},
		{"GET", "/links?state=gone", "", 422, "state: must be active, scheduled"},
		{"GET", "/links?domain=other.test", "", 422, "domain: other.test is not one of"},
		{"GET", "/links?created_from=03/04/2026", "", 422, "created_from: must be a date such as"},
		{"GET", "/links?created_from=2026-03-04&created_to=2026-03-03", "", 422, "created_to: must be after created_from"},
		{"GET", "/tags?cursor=" + strings.Repeat("_", 64), "", 422, "cursor: is not the next_cursor"},
		{"GET", "/links?url=", "", 422, "url: must not be empty"},
		{"PUT", "/links", "", 405, "takes GET or POST"},
		{"GET", "/nothing", "", 404, "no such route"},
	} {
		if p := decode[client.Problem](s, s.send(c.method, c.path, c.body), c.status); !strings.Contains(p.Detail, c.says) {
			t.Errorf("%s %s %.40q: got %q, want %q", c.method, c.path, c.body, p.Detail, c.says)
		}
	}
}

func TestABadRowOfABatchFailsAlone(t *testing.T) {
	s := newServer(t)
	answer := s.send("POST", "/links:batch", `{"links":[{"url":"a.test"},{"url":5},{"url":"tel:1"},{"url":"b.test","reuse":false}]}`)
	var statuses []int
	for _, r := range decode[client.BatchResults](s, answer, http.StatusOK).Results {
		statuses = append(statuses, r.Status)
	}
	if !slices.Equal(statuses, []int{201, 422, 422, 201}) {
		t.Errorf("got %s", answer.Body)
	}
}

func TestAFaultOfTheStoreIsA503ThatHidesItsText(t *testing.T) {
	s := newServer(t)
	s.DB.Hook = func(string) error { return errors.New("the driver's own words") }
	answer := s.send("POST", "/links", `{"url":"a.test"}`)
	p := decode[client.Problem](s, answer, http.StatusServiceUnavailable)
	if strings.Contains(p.Detail, "driver") || answer.Header().Get("Retry-After") != "1" {
		t.Errorf("got %+v with the headers %v", p, answer.Header())
	}
}

func TestWithoutATokenOnlyAURLMayBeShortenedAndOnlyFromThisSite(t *testing.T) {
	s := newServer(t, func(c *creator.Config) { c.Public = true })
	if l := decode[client.Link](s, s.send("POST", "/links", `{"url":"a.test"}`, "Authorization", ""), http.StatusCreated); l.Owner != "public" {
		t.Errorf("the link belongs to %s", l.Owner)
	}
	for _, setting := range linktest.Visible(t) {
		if setting.Name != "url" {
			body := fmt.Sprintf(`{"url":"a.test",%q:%s}`, setting.Name, setting.Example)
			decode[client.Problem](s, s.send("POST", "/links", body, "Authorization", ""), http.StatusForbidden)
		}
	}
	decode[client.Problem](s, s.send("POST", "/links", `{"url":"a.test"}`, "Authorization", "", "Sec-Fetch-Site", "cross-site"), http.StatusUnauthorized)
	decode[client.Problem](s, s.send("GET", "/links", "", "Authorization", ""), http.StatusUnauthorized)
}
