package compat_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"billet/creator"
	"billet/creator/compat"
	"billet/creator/creatortest"
	"billet/internal/account"
	"billet/internal/units"
)

// These tests are of what holds in all three APIs.

// shortenInEach makes the same request of Shlink, YOURLS and Bitly.
func (s server) shortenInEach(target string) []answer {
	return []answer{
		s.shlink("POST /short-urls", `{"longUrl":"`+target+`"}`),
		s.yourls("action=shorturl&url=" + target),
		s.bitly("POST /shorten", `{"long_url":"`+target+`"}`),
	}
}

func (s server) readInEach(key string) []answer {
	return []answer{s.shlink("GET /short-urls/"+key, ""), s.yourls("action=expand&shorturl=" + key), s.bitly("POST /expand", `{"bitlink_id":"bit.ly/`+key+`"}`)}
}

func expectAll(answers []answer, status int, cause string) {
	for _, a := range answers {
		a.t.Helper()
		a.is(status, "").says(cause)
	}
}

func TestAnotherOwnersLinksDoNotExist(t *testing.T) {
	s := newServer(t)
	s.addClicked("secret", 1, "plans")
	other := s.as("other", account.Member)
	expectAll(append(other.readInEach("secret"),
		other.shlink("PATCH /short-urls/secret", `{"title":"x"}`), other.shlink("DELETE /short-urls/secret", ""),
		other.shlink("GET /short-urls/secret/redirect-rules", ""), other.shlink("POST /short-urls/secret/redirect-rules", `{}`),
		other.yourls("action=url-stats&shorturl=secret"),
		other.bitly("PATCH /bitlinks/sho.rt/secret", `{"title":"x"}`), other.bitly("DELETE /bitlinks/sho.rt/secret", ""),
		other.bitly("GET /bitlinks/sho.rt/secret/clicks", ""),
	), 404, "")
	other.listsInShlink("", "")
	other.shlink("GET /tags/stats", "").is(200, `{"tags":{"data":[]}}`)
	other.shlink("GET /visits", "").is(200, `{"visits":{"nonOrphanVisits":{"total":0}}}`)
	other.yourls("action=db-stats").is(200, `{"db-stats":{"total_links":"0"}}`)
	other.bitly("GET /groups/"+s.bitly("GET /user", "").text("default_group_guid")+"/bitlinks", "").is(200, `{"links":[]}`)

	admin := s.withToken(creatortest.AdminToken)
	expectAll(admin.readInEach("secret"), 200, "https://example.com/secret")
	for _, caller := range []server{other, admin} {
		caller.yourls("action=shorturl&url=https://example.com/secret").is(200, `{"status":"success"}`)
	}
}

func TestAReaderMayOnlyRead(t *testing.T) {
	s := newServer(t)
	s.add("a")
	reader := s.as("shop", account.Reader)
	expectAll(reader.readInEach("a"), 200, "https://example.com/a")
	expectAll(append(reader.shortenInEach("https://example.com/a"),
		reader.shlink("DELETE /short-urls/a", ""), reader.bitly("PATCH /bitlinks/sho.rt/a", `{"archived":true}`),
	), 403, "may only read")
}

func TestABlockedTargetIsRefusedEvenIfItHasALink(t *testing.T) {
	s := newServer(t)
	s.add("a")
	_, _, err := s.Blocks.Add(s.Context(), creatortest.Admin(), "example.com", "", "")
	s.Check(err)
	expectAll(s.shortenInEach("https://example.com/a"), 400, "are blocked")
}

func TestTheRateLimitsAreSharedWithBilletsOwnAPI(t *testing.T) {
	s := newServer(t, func(c *creator.Config) {
		for _, rate := range []*units.Rate{&c.RateLimit, &c.ReadRateLimit} {
			if err := rate.UnmarshalText([]byte("1/h")); err != nil {
				t.Fatal(err)
			}
		}
	})
	own, _ := s.Transports()
	viaOwn := s
	viaOwn.handler = own
	viaOwn.send("POST /api/v1/links", `{"url":"https://example.com/","key":"a"}`, "Authorization", "Bearer "+s.token).is(201, "")
	viaOwn.send("GET /api/v1/links/a", "", "Authorization", "Bearer "+s.token).is(200, "")
	for _, a := range append(s.shortenInEach("https://example.org/"), s.readInEach("a")...) {
		if a.is(429, "").says("has used that up"); a.Header().Get("Retry-After") == "" {
			t.Errorf("%s has no Retry-After", a.request)
		}
	}
}

func TestABodyHasTheLimitsOfBilletsOwnAPI(t *testing.T) {
	s := newServer(t)
	for _, send := range []func(string) answer{
		func(body string) answer { return s.shlink("POST /short-urls", body) },
		func(body string) answer { return s.bitly("POST /bitlinks", body) },
	} {
		send(`{"title":"`+strings.Repeat("a", 1<<20)+`"}`).is(413, "")
		send(`{"tags":[` + strings.Repeat(`"",`, 20_000) + `""]}`).says("far more parts")
		send("{\"title\":\"\xff\"}").says("not valid UTF-8")
	}
}

func TestAFaultIsA503AndLogsNoToken(t *testing.T) {
	s := newServer(t)
	s.DB.Hook = func(string) error { return creatortest.ErrCrash }
	oneStep := s.send("GET /rest/v3/short-urls/shorten?longUrl=https://example.com/&apiKey="+s.token, "")
	expectAll(append(s.shortenInEach("https://example.com/"), oneStep), 503, "did not answer")
	if log := s.log.String(); !strings.Contains(log, creatortest.ErrCrash.Error()) || strings.Contains(log, s.token) {
		t.Errorf("the log is %s", log)
	}
}

func TestOnlyAListedSiteMayCallFromABrowser(t *testing.T) {
	s := newServer(t)
	for origin, allowed := range map[string]string{allowedOrigin: allowedOrigin, "https://other.example": ""} {
		s.send("OPTIONS /rest/v3/tags", "", "Origin", origin, "Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "x-api-key").
			is(204, "").hasHeader("Access-Control-Allow-Origin", allowed)
		s.send("GET /rest/v3/tags", "", "Origin", origin).is(401, "").hasHeader("Access-Control-Allow-Origin", allowed)
	}
}

func TestACallerCannotChooseAMetricsLabel(t *testing.T) {
	s := newServer(t)
	s.yourls("action=chosen")
	s.shlink("GET /chosen", "")
	s.bitly("GET /bitlinks/sho.rt/chosen", "")
	families, err := s.metrics.Gather()
	s.Check(err)
	var requests float64
	for _, family := range families {
		if strings.Contains(family.String(), "chosen") {
			t.Error(family)
		}
		for _, series := range family.GetMetric() {
			requests += series.GetCounter().GetValue()
		}
	}
	if requests != 3 {
		t.Errorf("counted %v requests", requests)
	}
}

func TestOnASharedPortOnlyTheCallsHideKeys(t *testing.T) {
	cfg := compat.Config{APIs: []string{"shlink", "bitly"}}
	for path, want := range map[string]bool{
		"/rest/health": true, "/rest/v3/tags": true, "/v4/shorten": true, "/v4/bitlinks/a": true,
		"/rest": false, "/rest/menu": false, "/v4/launch": false, "/v4/users": false, "/yourls-api.php": false,
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
		if got := cfg.ServesOnSharedPort(r); got != want {
			t.Errorf("%s: got %v", path, got)
		}
		if r.Header.Set("Authorization", "Bearer x"); cfg.ServesOnSharedPort(r) != cfg.Serves(path) {
			t.Errorf("%s: a request with a token is not the API's", path)
		}
	}
}

func TestAnErrorRepeatsLittleOfItsInput(t *testing.T) {
	s, long := newServer(t), strings.Repeat("x", 20_000)
	for i, a := range slices.Concat(s.readInEach(long), s.shortenInEach("no-such-scheme:"+long), []answer{
		s.shlink("GET /short-urls/a?domain="+long, ""), s.shlink("GET /short-urls?orderBy="+long, ""), s.shlink("GET /"+long, ""),
		s.shlink("POST /short-urls", `{"longUrl":"https://a.test","customSlug":"`+long+`"}`), s.shlink("PUT /tags", `{"oldName":"`+long+`","newName":"b"}`),
		s.yourls("action=" + long), s.yourls("action=shorturl&url=a.test&keyword=" + long), s.bitly("GET /groups/"+long, ""),
	}) {
		if a.Body.Len() > 1200 {
			t.Errorf("request %d got %d bytes: %.300s", i, a.Body.Len(), a.Body)
		}
	}
}
