package main

import (
	"net/http"
	"time"

	"billet/client"
	"billet/test/released"
)

// This file has the scenario's histories and events, and what teams and visitors add to a site.

const keptHost = "shop.example.net"

func (s *scenario) addHistories() {
	reverted := s.create(s.shop, `{"url": "https://example.com/v1", "key": "reverted"}`)
	s.edit(s.shop, reverted, `{"url": "https://example.com/v2"}`)
	s.send(apiRequest(s.shop, http.MethodPost, linkPath(reverted, "/restore"), `{"version": 1}`), http.StatusOK)

	undeleted := s.create(s.shop, `{"url": "https://example.com/undeleted", "key": "undeleted"}`)
	s.remove(s.shop, linkPath(undeleted, ""))
	s.send(apiRequest(s.shop, http.MethodPost, linkPath(undeleted, "/restore"), `{}`), http.StatusOK)

	s.edit(s.admin, s.create(s.shop, `{"url": "https://example.com/handed-over", "key": "handed-over"}`), `{"owner": "blog"}`)
}

func (s *scenario) addTeamRecords() {
	s.expiring = decode[client.Token](s, s.add("/tokens", `{"owner": "shop", "role": "reader", "name": "dashboard", "expires_at": "2200-01-01T00:00:00Z"}`)).Token
	made := s.send(apiRequest(s.shop, http.MethodPost, "/tokens", `{"owner": "shop", "role": "member", "name": "checkout"}`), http.StatusCreated)
	s.madeByMember = decode[client.Token](s, made).Token

	s.add("/domains", `{"host": "`+keptHost+`", "owners": ["shop"], "home_url": "https://example.com/home", "not_found_url": "https://example.com/lost"}`)
	// This owner has no links, so nothing is ever posted.
	s.add("/webhooks", `{"url": "https://hooks.example.com/billet", "types": ["link.clicked"], "owner": "operations"}`)
	s.send(released.Request{
		Method: http.MethodPost, Path: "/-/report", Headers: map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
		Body: "url=https://" + released.DefaultHost + "/sale&reason=spam",
	}, http.StatusSeeOther)
}

func (s *scenario) askForHistoriesAndEvents() {
	for _, key := range []string{"reverted", "undeleted", "handed-over", "deleted", "members"} {
		// A delete can be undone for only 30 days.
		s.ask("histories", get(s.admin, "/links/"+key+"/history"), "undoable_until")
	}
	s.askOfTheStore("histories", get(s.admin, "/history"))
	s.askOfTheStore("abuse reports", get(s.admin, "/abuse-reports"))
	s.ask("domains and blocks", released.Request{Method: http.MethodHead, Path: "/absent", Headers: map[string]string{"Host": keptHost}})
	s.ask("domains and blocks", apiRequest(s.blog, http.MethodPost, "/links", `{"url": "https://example.com/mine", "domain": "`+keptHost+`"}`))

	time.Sleep(5 * time.Second) // Cassandra holds back the newest events
	for _, query := range []string{"type=link.clicked", "type=link.updated", "owner=blog"} {
		s.askOfTheStore("events", get(s.admin, "/events?"+query), "next_cursor")
	}
}
