package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"billet/client"
	"billet/test/released"
)

const (
	otherHost   = "go.example.com"
	removedHost = "old.example.com"

	// These requests are sent again later, to see that they find the same links.
	plainRequest    = `{"url": "https://example.com/plain"}`
	customRequest   = `{"url": "https://shop.example.com/sale", "key": "sale", "title": "Spring sale", "tags": ["ads"]}`
	randomRequest   = `{"url": "https://example.com/private", "key_length": 20}`
	domainRequest   = `{"url": "https://example.com/generated-elsewhere", "domain": "` + otherHost + `"}`
	bannedRequest   = `{"url": "https://example.com/banned"}`
	onceRequest     = `{"url": "https://example.com/once", "reuse": false}`
	settingsRequest = `{"url": "https://docs.example.org/a%2Fb?x=1&y=é#top", "title": "Café opening, \"Überraschung\" it's 東京", "tags": ["Ads", "über uns"],
		"redirect_status": 308, "forward_query": true, "starts_at": "2024-01-02T03:04:05.678Z", "expires_at": "2200-01-01T00:00:00Z"}`

	idempotencyKey = "order-1042"

	// spreadsheet has a key in mixed case, an undated click total, and a row with no key.
	spreadsheet = `key,url,title,tags,created,clicks
aB1,https://example.net/from-2019,=An old campaign,ads|print,2019-05-06T07:08:09Z,42
,https://example.net/keyless,No key,,2024-02-03T04:05:06Z,0
`
	// history gives a link clicks on past days of two months, which an import stores as sums.
	history = `{"type":"link","domain":"","key":"` + released.BusyKey + `","url":"https://example.com/busy","title":"Busy","tags":[],"redirect_status":302,"owner":"shop","created_at":"2025-11-28T09:00:00Z","key_origin":"custom","clicks":12,"click_days":2}
{"type":"clicks","domain":"","key":"` + released.BusyKey + `","day":"2025-11-30","first_clicked_at":"2025-11-30T08:15:00Z","last_clicked_at":"2025-11-30T23:45:00Z","hours":[{"hour":8,"clicks":3,"bot_clicks":1},{"hour":23,"clicks":2,"bot_clicks":0}],"referrers":{"news.example":4,"direct":1},"countries":{"NO":5},"devices":{"desktop":5},"browsers":{"Firefox":5},"systems":{"Linux":5}}
{"type":"clicks","domain":"","key":"` + released.BusyKey + `","day":"2025-12-01","first_clicked_at":"2025-12-01T10:00:00Z","last_clicked_at":"2025-12-01T10:30:00Z","hours":[{"hour":10,"clicks":4,"bot_clicks":2}],"referrers":{"direct":4},"countries":{"JP":3,"NO":1},"devices":{"mobile":4},"browsers":{"Safari":4},"systems":{"iOS":4}}
`
	phone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
)

// scenario has a release store one of everything, and then asks about all of it.
// After a failure its methods do nothing, and err says why.
type scenario struct {
	ctx        context.Context
	deployment *released.Deployment
	err        error

	// These are tokens. The owner shop has a member, a reader and a revoked one.
	admin, shop, reader, revoked, blog, expiring, madeByMember string

	links     []client.Ref // every key that was taken
	exchanges []released.Exchange
}

func apiRequest(token, method, path, body string) released.Request {
	return released.Request{
		Method: method, Path: "/api/v1" + path, Body: strings.Join(strings.Fields(body), " "),
		Headers: map[string]string{"Authorization": "Bearer " + token},
	}
}

func linkPath(ref client.Ref, suffix string) string {
	route := "/links/" + url.PathEscape(ref.Key) + suffix
	if ref.Domain != "" {
		route += "?domain=" + ref.Domain
	}
	return route
}

// send requires the answer to have a status.
func (s *scenario) send(request released.Request, status int) released.Response {
	if s.err != nil {
		return released.Response{}
	}
	response, err := s.deployment.Send(s.ctx, request)
	if err == nil && response.Status != status {
		err = fmt.Errorf("%s: got %d %s, want %d", request, response.Status, response.Body, status)
	}
	s.err = err
	return response
}

func decode[T any](s *scenario, response released.Response) T {
	var value T
	if s.err == nil {
		s.err = json.Unmarshal(response.Body, &value)
	}
	return value
}

func (s *scenario) add(collection, body string) released.Response {
	return s.send(apiRequest(s.admin, http.MethodPost, collection, body), http.StatusCreated)
}

func (s *scenario) create(token, body string) client.Ref {
	return s.createWith(apiRequest(token, http.MethodPost, "/links", body))
}

func (s *scenario) createWith(request released.Request) client.Ref {
	ref := decode[client.Link](s, s.send(request, http.StatusCreated)).Ref()
	s.links = append(s.links, ref)
	// Links of one millisecond are listed by id, which an import does not keep.
	time.Sleep(2 * time.Millisecond)
	return ref
}

func (s *scenario) edit(token string, ref client.Ref, body string) {
	s.send(apiRequest(token, http.MethodPatch, linkPath(ref, ""), body), http.StatusOK)
}

func (s *scenario) remove(token, path string) {
	s.send(apiRequest(token, http.MethodDelete, path, ""), http.StatusNoContent)
}

func (s *scenario) createOnce(body string) released.Request {
	request := apiRequest(s.shop, http.MethodPost, "/links", body)
	request.Headers["Idempotency-Key"] = idempotencyKey
	return request
}

func (s *scenario) addTokens() {
	token := func(body string) client.Token { return decode[client.Token](s, s.add("/tokens", body)) }
	s.shop = token(`{"owner": "shop", "role": "member"}`).Token
	s.reader = token(`{"owner": "shop", "role": "reader"}`).Token
	s.blog = token(`{"owner": "blog", "role": "member", "rate_limit": "100/m"}`).Token
	token(`{"owner": "operations", "role": "admin"}`)
	revoked := token(`{"owner": "shop", "role": "member"}`)
	s.revoked = revoked.Token
	s.remove(s.admin, "/tokens/"+revoked.ID)
}

func (s *scenario) addLinks() {
	for _, request := range []string{
		plainRequest, customRequest, randomRequest, settingsRequest,
		`{"url": "https://example.com/emoji", "key": "café-🎉", "redirect_status": 301}`,
		`{"url": "mailto:help@example.com", "key": "help", "redirect_status": 307}`,
		`{"url": "https://example.com/later", "key": "scheduled", "starts_at": "2199-01-01T00:00:00Z"}`,
	} {
		s.create(s.shop, request)
	}
	s.createWith(s.createOnce(onceRequest))
	// Another owner gets another link for the same request.
	s.create(s.blog, plainRequest)
	// These use up a lease, so that both MySQL servers have counted.
	for i := range 8 {
		s.create(s.blog, fmt.Sprintf(`{"url": "https://blog.example.org/%d"}`, i))
	}

	edited := s.create(s.shop, `{"url": "https://before.example/", "title": "Draft", "tags": ["draft"], "expires_at": "2200-01-01T00:00:00Z"}`)
	s.edit(s.shop, edited, `{"url": "https://after.example/", "title": "Final words", "tags": ["final"], "expires_at": null}`)
	s.edit(s.shop, s.create(s.shop, `{"url": "https://example.com/paused", "key": "paused"}`), `{"disabled": true}`)
	s.edit(s.admin, s.create(s.shop, bannedRequest), `{"disabled": true}`)
	s.edit(s.admin, s.create(s.shop, `{"url": "https://example.com/locked", "key": "locked"}`), `{"disabled": true}`)
	s.edit(s.shop, s.create(s.shop, `{"url": "https://example.com/expired", "key": "expired"}`), `{"expires_at": "2025-06-01T00:00:00Z"}`)
	s.edit(s.shop, s.create(s.shop, `{"url": "https://example.com/purged", "key": "purged"}`), `{"expires_at": "2001-01-01T00:00:00Z"}`)
	s.remove(s.shop, linkPath(s.create(s.shop, `{"url": "https://example.com/deleted", "key": "deleted"}`), ""))
	s.remove(s.shop, linkPath(s.create(s.shop, `{"url": "https://example.com/first-life", "key": "again"}`), ""))
	s.send(apiRequest(s.shop, http.MethodPost, "/links", `{"url": "https://example.com/second-life", "key": "again"}`), http.StatusCreated)
}

func (s *scenario) addDomainsAndBlocks() {
	s.add("/domains", `{"host": "`+otherHost+`"}`)
	s.create(s.shop, `{"url": "https://example.com/other-sale", "key": "sale", "domain": "`+otherHost+`"}`)
	s.create(s.shop, domainRequest)

	s.add("/domains", `{"host": "`+removedHost+`"}`)
	s.create(s.shop, `{"url": "https://example.com/stranded", "key": "stranded", "domain": "`+removedHost+`"}`)
	s.remove(s.admin, "/domains/"+removedHost)

	s.create(s.blog, `{"url": "https://www.phish.example/login", "key": "blocked"}`)
	s.add("/blocks", `{"host": "phish.example", "reason": "report 1042"}`)
	s.add("/blocks", `{"host": "pages.example", "path_prefix": "/~someone/"}`)
}

func (s *scenario) importLinks() {
	for _, file := range []string{spreadsheet, history} {
		request := apiRequest(s.admin, http.MethodPost, "/import?owner=shop&report=true", "")
		request.Body = file
		for line := range strings.Lines(string(s.send(request, http.StatusOK).Body)) {
			event := decode[client.ImportEvent](s, released.Response{Body: []byte(line)})
			switch event.Type {
			case "link":
				s.links = append(s.links, client.Ref{Key: strings.TrimPrefix(event.ShortURL, "https://"+released.DefaultHost+"/")})
			case "failure", "warning":
				s.err = fmt.Errorf("import: %s", event.Detail)
			}
		}
	}
}

// click visits three links. Their totals differ, so the top links have one order.
func (s *scenario) click() {
	visit := func(times int, path string, headers map[string]string) {
		for range times {
			s.send(released.Request{Method: http.MethodGet, Path: path, Headers: headers}, http.StatusFound)
		}
	}
	desktop := map[string]string{"User-Agent": released.Browser, "Referer": "https://news.example/story", released.CountryHeader: "NO"}
	visit(3, "/"+released.BusyKey, desktop)
	visit(2, "/"+released.BusyKey, map[string]string{"User-Agent": phone, released.CountryHeader: "JP"})
	visit(1, "/"+released.BusyKey, map[string]string{"User-Agent": "curl/8.5.0"})
	visit(2, "/aB1", desktop)
	visit(1, "/sale", map[string]string{"User-Agent": phone, "Host": otherHost})
}
