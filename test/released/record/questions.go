package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"billet/client"
	"billet/test/released"
)

// fillAndAsk runs the scenario, and saves the answers and the exports in a
// folder. The store flags tell billet purge where the data is.
func (r recorder) fillAndAsk(d *released.Deployment, folder string, storeFlags ...string) error {
	s := &scenario{ctx: r.ctx, deployment: d, admin: d.AdminToken}
	s.addTokens()
	s.addLinks()
	s.addDomainsAndBlocks()
	s.addLinksThatDecide()
	s.addHistories()
	s.addTeamRecords()
	s.importLinks()
	s.click()
	s.visitLinksThatDecide()
	if s.err != nil {
		return s.err
	}
	// This is long enough to spare every expired link but the one named purged.
	since2010 := fmt.Sprintf("%dy", time.Now().Year()-2010)
	if _, err := r.bed.Output(r.binary, append([]string{"purge", "--expired-for", since2010}, storeFlags...)...); err != nil {
		return err
	}
	// A restart stores the clicks, and leaves no answer to come from memory.
	if err := errors.Join(d.Redirector.Stop(), d.Redirector.Start()); err != nil {
		return err
	}

	s.askAboutLinks()
	s.askForLists()
	s.askForStatistics()
	s.askAboutTheSite()
	s.askAboutLinksThatDecide()
	s.askForHistoriesAndEvents()
	s.repeatRequests()
	if s.err != nil {
		return s.err
	}
	if err := saveAnswers(folder, released.Answers{RecordedAt: time.Now().UTC(), AdminToken: d.AdminToken, Exchanges: s.exchanges}); err != nil {
		return err
	}
	for _, format := range []string{"jsonl", "csv"} {
		export := s.send(apiRequest(s.admin, http.MethodGet, "/export?format="+format, ""), http.StatusOK)
		if err := errors.Join(s.err, save(export.Body, folder, released.ExportFile(format))); err != nil {
			return err
		}
	}
	return nil
}

// saveAnswers writes JSON with one exchange on each line, so that grep finds a whole one.
func saveAnswers(folder string, answers released.Answers) error {
	text, err := json.Marshal(answers)
	if err != nil {
		return err
	}
	text = bytes.ReplaceAll(text, []byte(`{"topic":`), []byte("\n"+`{"topic":`))
	return save(append(text, '\n'), folder, released.AnswersFile)
}

// ask records a request's answer, whatever it is, without the omitted fields.
func (s *scenario) ask(topic string, request released.Request, omitted ...string) released.Response {
	if s.err != nil {
		return released.Response{}
	}
	response, err := s.deployment.Send(s.ctx, request)
	s.err = err
	exchange := released.Exchange{Topic: topic, Request: request, Status: response.Status, Location: response.Header.Get("Location")}
	if strings.Contains(response.Header.Get("Content-Type"), "json") {
		exchange.JSON = decode[map[string]any](s, response)
	}
	if response.Status >= http.StatusBadRequest {
		// A program goes by a refusal's code, and its wording may improve.
		omitted = []string{"title", "detail"}
	}
	omit(exchange.JSON, omitted)
	s.exchanges = append(s.exchanges, exchange)
	return response
}

// omit removes fields from decoded JSON, at any depth.
func omit(value any, fields []string) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(name string, _ any) bool { return slices.Contains(fields, name) })
		omit(slices.Collect(maps.Values(value)), fields)
	case []any:
		for _, item := range value {
			omit(item, fields)
		}
	}
}

// askOfTheStore is ask, for an answer that an imported export could not give.
func (s *scenario) askOfTheStore(topic string, request released.Request, omitted ...string) {
	s.ask(topic, request, omitted...)
	if s.err == nil {
		s.exchanges[len(s.exchanges)-1].NotExported = true
	}
}

func get(token, path string) released.Request { return apiRequest(token, http.MethodGet, path, "") }

func (s *scenario) askAboutLinks() {
	// A HEAD is not counted as a click.
	visit := func(host, path string) {
		s.ask("redirects", released.Request{Method: http.MethodHead, Path: path, Headers: map[string]string{"Host": host}})
	}
	for _, ref := range s.links {
		s.ask("links", get(s.admin, linkPath(ref, "")))
		host := ref.Domain
		if host == "" {
			host = released.DefaultHost
		}
		visit(host, "/"+url.PathEscape(ref.Key)+"?from=visitor")
	}
	for _, otherCase := range []string{"/SALE", "/AB1", "/mixedcase"} {
		visit(released.DefaultHost, otherCase)
	}
}

func (s *scenario) askForLists() {
	s.ask("lists", get(s.admin, "/links"))
	s.ask("lists", get(s.admin, "/links?owner=blog"))
	s.ask("lists", get(s.shop, "/links"))
	for _, query := range []string{
		"tag=ads", "tag=%C3%9CBER+UNS", "tag=final", "tag=draft", "q=sale", "q=spring+sale", "q=%C3%BCberraschung", "q=campaign",
		"q=example.net", "q=docs.example.org", "q=after.example", "q=before.example", "q=https://sho.rt/help", "url=https://example.com/plain",
	} {
		s.ask("search", get(s.shop, "/links?"+query))
	}
	s.ask("search", get(s.admin, "/links?q=phish.example"))
	s.ask("search", get(s.admin, "/links?url=https://example.com/plain"))

	// A cursor's form may change, but one from the release must still lead to the next page.
	firstPage := decode[client.Page](s, s.ask("lists", get(s.shop, "/links?limit=2"), "next_cursor"))
	s.askOfTheStore("lists", get(s.shop, "/links?limit=2&cursor="+url.QueryEscape(firstPage.NextCursor)), "next_cursor")
}

func (s *scenario) askForStatistics() {
	today := time.Now().UTC().Format(time.DateOnly)
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	for _, query := range []string{
		"from=2025-11-29&to=2025-12-02",
		"from=2025-11-30&to=2025-11-30&by=hour",
		"from=2025-11-30&to=2025-12-01&tz=%2B05:00",
		"from=" + yesterday + "&to=" + today + "&by=hour",
	} {
		s.ask("statistics", get(s.shop, "/links/"+released.BusyKey+"/stats?"+query))
	}
	// A link's whole life, and the last month, end on the day of asking.
	for _, ref := range []client.Ref{{Key: released.BusyKey}, {Key: "aB1"}, {Key: "sale", Domain: otherHost}} {
		s.ask("statistics", get(s.shop, linkPath(ref, "/stats")), "to", "series")
	}
	for _, query := range []string{"", "&tag=ads", "&owner=shop", "&domain=" + otherHost} {
		s.ask("statistics", get(s.admin, "/reports/clicks?from=2025-11-01&to="+today+query), "series", "links")
	}
}

func (s *scenario) askAboutTheSite() {
	s.ask("tokens", get(s.admin, "/tokens"), "last_used_at")
	for _, token := range []string{s.shop, s.reader, s.blog, s.revoked, s.expiring, s.madeByMember} {
		s.ask("tokens", get(token, "/links/sale"))
	}
	s.ask("tokens", get(s.shop, "/tokens"))
	s.ask("tokens", apiRequest(s.reader, http.MethodPost, "/links", plainRequest))

	s.ask("domains and blocks", get(s.admin, "/domains"))
	s.ask("domains and blocks", get(s.admin, "/blocks"))
	s.ask("domains and blocks", apiRequest(s.shop, http.MethodPost, "/links", `{"url": "https://pages.example/~someone/page"}`))
}

// repeatRequests sends writes that the stored data turns into no change.
func (s *scenario) repeatRequests() {
	for _, request := range []string{plainRequest, customRequest, randomRequest, settingsRequest, domainRequest, bannedRequest} {
		s.ask("reuse", apiRequest(s.shop, http.MethodPost, "/links", request))
	}
	s.ask("reuse", apiRequest(s.blog, http.MethodPost, "/links", plainRequest))

	s.askOfTheStore("idempotency keys", s.createOnce(onceRequest))
	s.askOfTheStore("idempotency keys", s.createOnce(plainRequest))

	for _, key := range []string{"sale", "deleted", "expired", "purged"} {
		s.ask("keys stay with their owners", apiRequest(s.blog, http.MethodPost, "/links", `{"url": "https://example.com/mine", "key": "`+key+`"}`))
	}
	s.ask("keys stay with their owners", apiRequest(s.shop, http.MethodPatch, "/links/locked", `{"disabled": false}`))
}
