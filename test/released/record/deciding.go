package main

import (
	"net/http"

	"billet/test/released"
)

// This file has the scenario's links with options.

const (
	password        = "open sesame"
	passwordRequest = `{"url": "https://example.com/members", "key": "members", "password": "` + password + `"}`
	limitedRequest  = `{"url": "https://example.com/limited", "key": "limited", "max_visits": 1000}`
	orderRequest    = `{"url": "https://example.com/order", "key": "order", "external_id": "order-7", "metadata": {"channel": "sms"}, "click_events": true}`
)

func (s *scenario) addLinksThatDecide() {
	for _, request := range []string{
		passwordRequest, limitedRequest, orderRequest,
		`{"url": "https://example.com/twice", "key": "used-up", "max_visits": 2, "expired_url": "https://example.com/over"}`,
		`{"url": "https://example.com/app", "key": "app", "rules": [{"if": {"systems": ["ios"]}, "url": "https://apps.example/ios"}]}`,
		`{"url": "https://docs.example.org/", "key": "docs/v2", "forward_path": true}`,
		`{"url": "https://example.com/poster", "key": "MixedCase"}`,
	} {
		s.create(s.shop, request)
	}
	// A split sends each visitor to a side of their own, so this one is disabled, and answers all alike.
	split := s.create(s.shop, `{"url": "https://example.com/a", "key": "split", "split": [{"url": "https://example.com/a", "weight": 3}, {"url": "https://example.com/b", "weight": 1}]}`)
	s.edit(s.shop, split, `{"disabled": true}`)

	// A link with a password or a limit has its true state among its options.
	s.edit(s.shop, s.create(s.shop, `{"url": "https://example.com/paused-members", "key": "paused-members", "password": "`+password+`"}`), `{"disabled": true}`)
	s.remove(s.shop, linkPath(s.create(s.shop, `{"url": "https://example.com/deleted-limited", "key": "deleted-limited", "max_visits": 5}`), ""))
}

func (s *scenario) visitLinksThatDecide() {
	for _, key := range []string{"limited", "used-up", "used-up", "order", "app"} {
		s.send(released.Request{Method: http.MethodGet, Path: "/" + key, Headers: map[string]string{"User-Agent": phone}}, http.StatusFound)
	}
}

func (s *scenario) askAboutLinksThatDecide() {
	const topic = "links that decide"
	s.ask(topic, released.Request{Method: http.MethodHead, Path: "/app", Headers: map[string]string{"User-Agent": phone}})
	s.ask(topic, released.Request{Method: http.MethodHead, Path: "/docs/v2/install"})
	for _, query := range []string{"external_id=order-7", "url=https://apps.example/ios", "q=members", "state=disabled", "state=expired"} {
		s.ask(topic, get(s.shop, "/links?"+query))
	}
	s.ask(topic, get(s.shop, "/links/app/stats"), "to", "series")
	// The first finds its link only if the password still has the same hash.
	for _, request := range []string{passwordRequest, limitedRequest, orderRequest, `{"url": "https://example.com/another", "external_id": "order-7"}`} {
		s.ask(topic, apiRequest(s.shop, http.MethodPost, "/links", request))
	}
}
