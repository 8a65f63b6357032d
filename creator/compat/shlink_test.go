package compat_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/site"
	"billet/internal/account"
	"billet/internal/link"
)

func shlinkError(kind string) string { return `{"type":"https://shlink.io/api/error/` + kind + `"}` }

func invalidInShlink(field string) string {
	return `{"type":"https://shlink.io/api/error/invalid-data","status":400,"invalidElements":["` + field + `"]}`
}

// listsInShlink checks the keys of a list, which are given with spaces between.
func (s server) listsInShlink(query, keys string) answer {
	s.Helper()
	var items []string
	for key := range strings.FieldsSeq(keys) {
		items = append(items, `{"shortCode":"`+key+`"}`)
	}
	return s.shlink("GET /short-urls?"+query, "").is(200, `{"shortUrls":{"data":[`+strings.Join(items, ",")+`]}}`)
}

func TestShlinksHealthNeedsNoKeyAndItsOtherCallsDo(t *testing.T) {
	s := newServer(t)
	for _, path := range []string{"/rest/health", "/rest/v3/health"} {
		s.send("GET "+path, "").is(200, `{"status":"pass","version":"5.0.0"}`)
	}
	s.send("GET /rest/v1/short-urls", "").is(401, shlinkError("missing-authentication")).hasHeader("Content-Type", "application/problem+json")
	s.send("GET /rest/v1/short-urls?apiKey="+s.token, "").is(401, `{"expectedHeaders":["X-Api-Key"]}`)
	s.withToken("wrong").shlink("GET /short-urls", "").is(401, shlinkError("invalid-api-key"))
	s.shlink("GET /mercure-info", "").is(501, shlinkError("mercure-not-configured"))
	s.shlink("GET /nothing", "").is(404, shlinkError("not-found"))
	s.send("GET /rest/v4/short-urls", "").is(404, shlinkError("not-found"))
	s.shlink("PUT /short-urls/abc", "").is(405, shlinkError("method-not-allowed"))
}

func TestAShortURLInShlinkFromItsMakingToItsEnd(t *testing.T) {
	s := newServer(t)
	const request = `{"longUrl":"https://example.com/?a=1&b=2","customSlug":"spring sale","title":"Spring","validUntil":"2090-01-01T01:00:00+01:00","maxVisits":"5"}`
	made := s.shlink("POST /short-urls", request)
	whole := `{"shortCode":"spring-sale","shortUrl":"https://sho.rt/spring-sale","longUrl":"https://example.com/?a=1&b=2",` +
		`"dateCreated":"` + s.Get("spring-sale").CreatedAt.Format("2006-01-02T15:04:05") + `+00:00","tags":[],` +
		`"meta":{"validSince":null,"validUntil":"2090-01-01T00:00:00+00:00","maxVisits":5},"domain":null,"title":"Spring",` +
		`"crawlable":false,"forwardQuery":true,"visitsSummary":{"total":0,"nonBots":0,"bots":0},"hasRedirectRules":false}`
	made.isText(200, whole)
	s.shlink("GET /short-urls/spring-sale", "").isText(200, whole)
	s.send("GET /rest/v2/short-urls/spring-sale", "", "X-Api-Key", s.token).is(200, `{"visitsCount":0}`)
	s.shlink("POST /short-urls", request).is(400, shlinkError("non-unique-slug")).is(400, `{"customSlug":"spring-sale"}`)

	s.shlink("PATCH /short-urls/spring-sale", `{"title":null,"maxVisits":null,"forwardQuery":false,"tags":["a"]}`).
		is(200, `{"title":null,"forwardQuery":false,"tags":["a"],"meta":{"validUntil":"2090-01-01T00:00:00+00:00","maxVisits":null}}`)
	s.shlink("PATCH /short-urls/spring-sale", `{"longUrl":"https://example.org/"}`).is(200, `{"longUrl":"https://example.org/","forwardQuery":false,"tags":["a"]}`)
	s.shlink("DELETE /short-urls/spring-sale", "").isText(204, "")
	s.shlink("GET /short-urls/spring-sale", "").is(404, shlinkError("short-url-not-found")).is(404, `{"shortCode":"spring-sale"}`)
}

func TestShlinkNamesTheFieldAtFault(t *testing.T) {
	s := newServer(t)
	s.shlink("POST /short-urls", `{}`).is(400, invalidInShlink("longUrl"))
	s.shlink("POST /short-urls", `{"longUrl":`).is(400, `{"invalidElements":[]}`).says("not JSON")
	s.shlink("POST /short-urls", `[]`).is(400, shlinkError("invalid-data")).says("must be a JSON object")
	for field, values := range map[string][]string{
		"longUrl": {`"javascript:alert(1)"`, `7`}, "customSlug": {`"a?b"`}, "validSince": {`"soon"`}, "validUntil": {`"2001-01-01"`, `"0001-01-01"`},
		"maxVisits": {`-1`, `1.5`, `true`}, "tags": {`"a"`, `["a\nb"]`}, "domain": {`"unknown.example"`}, "shortCodeLength": {`3`, `99`},
		"pathPrefix": {`"x"`}, "deviceLongUrls": {`{"ios":"https://example.com/"}`},
	} {
		for _, value := range values {
			s.shlink("POST /short-urls", `{"longUrl":"https://example.com/","`+field+`":`+value+`}`).is(400, invalidInShlink(field))
		}
	}
	for _, param := range []string{"page=0", "itemsPerPage=x", "orderBy=colour-ASC", "startDate=x", "tagsMode=some", "apiKeyName=a", "searchTerm=%ff"} {
		field, _, _ := strings.Cut(param, "=")
		s.shlink("GET /short-urls?"+param, "").is(400, invalidInShlink(field))
	}
	s.listsInShlink("", "")
}

func TestShlinkMakesANewLinkUnlessAskedToFindOne(t *testing.T) {
	s := newServer(t)
	create := func(more string) string {
		return s.shlink("POST /short-urls", `{"longUrl":"https://example.com/twice"`+more+`}`).is(200, "").text("shortCode")
	}
	first, second := create(""), create("")
	limited, expiring, long := create(`,"maxVisits":1`), create(`,"validUntil":"2090-01-01"`), create(`,"shortCodeLength":12,"maxVisits":2`)
	if found := create(`,"findIfExists":true`); first == second || found != second || len(long) != 12 {
		t.Errorf("made %s, %s, %s, %s and %s, and found %s", first, second, limited, expiring, long, found)
	}
	if found := create(`,"findIfExists":true,"maxVisits":1`); found != limited {
		t.Errorf("found %s, want %s", found, limited)
	}
	if tagged := create(`,"findIfExists":true,"tags":["a"]`); tagged == second {
		t.Error("found a link that lacks the tag")
	}
}

func TestShlinksOneStepShortenHasItsKeyInTheQuery(t *testing.T) {
	s := newServer(t)
	const call = "GET /rest/v1/short-urls/shorten?longUrl=https://example.com/a;b"
	s.send(call+"&apiKey="+s.token, "").is(200, `{"longUrl":"https://example.com/a;b","forwardQuery":true}`)
	shortURL := s.send(call+"&format=txt&apiKey="+s.token, "").hasHeader("Content-Type", "text/plain; charset=utf-8").Body.String()
	s.shlink("GET /short-urls/"+strings.TrimPrefix(shortURL, "https://sho.rt/"), "").is(200, `{"shortUrl":"`+shortURL+`"}`)
	s.send(call, "").is(401, `{"param":"apiKey"}`)
	s.send(call, "", "Accept", "text/plain").isText(401, "a token is required, in the parameter apiKey")
}

func TestShlinksListIsFilteredSortedAndPaged(t *testing.T) {
	s := newServer(t)
	s.addClicked("b", 2, "red")
	s.addClicked("c", 1, "green", "Red")
	s.add("a", "blue")
	s.listsInShlink("itemsPerPage=2&page=2", "b").
		is(200, `{"shortUrls":{"pagination":{"currentPage":2,"pagesCount":2,"itemsPerPage":2,"itemsInCurrentPage":1,"totalItems":3}}}`).
		hasHeader("Billet-Partial-Total", "")
	s.shlink("PATCH /short-urls/a", `{"validUntil":"2020-01-01T00:00:00Z"}`).is(200, "")
	for query, keys := range map[string]string{
		"": "a c b", "itemsPerPage=-1": "a c b", "page=2": "", "domain=DEFAULT": "a c b", "searchTerm=gree": "c",
		"orderBy=dateCreated-ASC": "b c a", "orderBy=shortCode-DESC": "c b a", "orderBy=visits-DESC&itemsPerPage=2": "b c",
		"tags[]=red": "c b", "tags[]=blue&tags[]=green": "a c", "tags[0]=red&tags[1]=green&tagsMode=all": "c", "excludeTags[]=green": "a b",
		"excludePastValidUntil=true": "c b", "startDate=2090-01-01T00:00:00+01:00": "", "endDate=2020-01-01": "",
		"endDate=" + s.Get("a").CreatedAt.Format(time.RFC3339): "a c b",
	} {
		s.listsInShlink(query, keys)
	}
}

func TestALongListIsPagedToItsEnd(t *testing.T) {
	s := newServer(t)
	const length = 1010
	var file strings.Builder
	for i := range length {
		fmt.Fprintf(&file, "https://example.com/%d\n", i)
	}
	_, err := s.Importer.Import(s.Context(), creatortest.Member(), strings.NewReader(file.String()), bulk.ImportOptions{}, creatortest.Unwatched{})
	s.Check(err)
	s.shlink("GET /short-urls?page=100", "").is(200, `{"shortUrls":{"pagination":{"pagesCount":101,"totalItems":1010}}}`).hasHeader("Billet-Partial-Total", "")
	s.shlink("GET /short-urls?page=101", "").is(200, `{"shortUrls":{"pagination":{"pagesCount":101,"itemsInCurrentPage":10,"totalItems":1010}}}`)
	s.shlink("GET /short-urls?itemsPerPage=20", "").is(200, `{"shortUrls":{"pagination":{"totalItems":1010}}}`).hasHeader("Billet-Partial-Total", "")
	s.shlink("GET /short-urls?itemsPerPage=-1", "").is(400, invalidInShlink("itemsPerPage"))
}

func TestWhatIsTooLongToCountIsMarkedOrRefused(t *testing.T) {
	s := newServer(t)
	s.DB.TooManyToCount = true
	for i := range 5 {
		s.add(fmt.Sprint("k", i), "many")
	}
	s.listsInShlink("itemsPerPage=3", "k4 k3 k2").is(200, `{"shortUrls":{"pagination":{"pagesCount":2,"totalItems":4}}}`).hasHeader("Billet-Partial-Total", "true")
	s.listsInShlink("itemsPerPage=3&page=2", "k1 k0").is(200, `{"shortUrls":{"pagination":{"pagesCount":2,"totalItems":5}}}`)

	s.yourls("action=db-stats").is(400, `{"errorCode":400}`).says("too many links")
	newest := s.yourls("action=stats&filter=last&limit=1").is(200, `{"links":{"link_1":{"shorturl":"https://sho.rt/k4"}}}`)
	first := s.bitly("GET /groups/B1/bitlinks?size=3", "").is(200, "")
	if strings.Contains(newest.Body.String()+first.Body.String(), "total") {
		t.Errorf("there is a total in %s or %s", newest.Body, first.Body)
	}
	s.bitly("GET /groups/B1/bitlinks?size=3&search_after="+first.text("pagination", "search_after"), "").
		is(200, `{"links":[{"id":"sho.rt/k1"},{"id":"sho.rt/k0"}],"pagination":{"next":""}}`)
}

func TestShlinksTagsAndVisitsAddUp(t *testing.T) {
	s := newServer(t)
	s.addClicked("a", 2, "red", "RED")
	s.addClicked("b", 1, "red", "blue")
	s.shlink("GET /tags", "").is(200, `{"tags":{"data":["blue","red"],"pagination":{"pagesCount":1,"totalItems":2}}}`)
	s.shlink("GET /tags?orderBy=tag-DESC&itemsPerPage=1", "").is(200, `{"tags":{"data":["red"],"pagination":{"pagesCount":2}}}`)
	s.shlink("GET /tags?searchTerm=LU", "").is(200, `{"tags":{"data":["blue"]}}`)
	s.shlink("GET /tags/stats?orderBy=visits-DESC", "").is(200, `{"tags":{"data":[
		{"tag":"red","shortUrlsCount":2,"visitsSummary":{"total":3,"nonBots":3,"bots":0}},
		{"tag":"blue","shortUrlsCount":1,"visitsSummary":{"total":1}}]}}`)
	s.shlink("GET /short-urls/a", "").is(200, `{"visitsSummary":{"total":2,"nonBots":2,"bots":0}}`)
	s.shlink("GET /visits", "").is(200, `{"visits":{"nonOrphanVisits":{"total":3,"nonBots":3,"bots":0},"orphanVisits":{"total":0}}}`)
	for _, path := range []string{"/short-urls/a/visits", "/tags/red/visits", "/domains/DEFAULT/visits", "/visits/orphan", "/visits/non-orphan"} {
		s.shlink("GET "+path, "").is(501, `{"status":501}`).says("no single visits")
	}
}

func TestShlinkRenamesAndDeletesOnlyTheCallersTags(t *testing.T) {
	s := newServer(t)
	s.add("a", "red", "green")
	s.add("b", "RED", "blue")
	other := s.as("other", account.Member)
	other.shlink("POST /short-urls", `{"longUrl":"https://example.com/","tags":["red","green","pink"]}`).is(200, "")
	rename := func(from, to string) answer {
		return s.shlink("PUT /tags", `{"oldName":"`+from+`","newName":"`+to+`"}`)
	}

	rename("red", "pink").isText(204, "")
	rename("pink", "Pink").isText(204, "")
	rename("red", "rose").is(404, shlinkError("tag-not-found")).is(404, `{"tag":"red"}`)
	rename("pink", "blue").is(409, shlinkError("tag-conflict"))
	rename("pink", "").is(400, invalidInShlink("newName"))
	s.as("shop", account.Reader).shlink("DELETE /tags?tags[]=pink", "").is(403, shlinkError("forbidden-tag-operation"))
	s.shlink("DELETE /tags?tags[]=green&tags[]=blue&tags[]=unused", "").isText(204, "")
	s.shlink("GET /tags/stats", "").is(200, `{"tags":{"data":[{"tag":"Pink","shortUrlsCount":2}]}}`)
	other.shlink("GET /tags", "").is(200, `{"tags":{"data":["green","pink","red"]}}`)

	_, err := s.Editor.Edit(s.Context(), creatortest.Admin(), link.Ref{Key: "a"}, links.Patch{Disabled: new(true)}, links.Precondition{})
	s.Check(err)
	s.shlink("DELETE /tags?tags[]=pink", "").is(403, "").says("still on 1 of its 2 links; a: an admin disabled")
	s.listsInShlink("tags[]=pink", "a")
}

func TestShlinksRedirectRulesAreBilletsRules(t *testing.T) {
	s := newServer(t)
	s.add("get/app")
	const path = "/short-urls/get/app/redirect-rules"
	const rules = `{"defaultLongUrl":"https://example.com/get/app","redirectRules":[
		{"longUrl":"https://example.com/de","priority":1,"conditions":[
			{"type":"device","matchKey":null,"matchValue":"ios"},{"type":"language","matchKey":null,"matchValue":"de"},
			{"type":"query-param","matchKey":"from","matchValue":"mail"}]},
		{"longUrl":"https://example.com/no","priority":2,"conditions":[
			{"type":"device","matchValue":"mobile"},{"type":"geolocation-country-code","matchValue":"NO"},
			{"type":"before-date","matchValue":"2090-01-01T00:00:00+00:00"}]}]}`
	s.shlink("POST "+path, rules).is(200, rules)
	s.shlink("GET "+path, "").is(200, rules)
	s.listsInShlink("", "get/app").says(`"hasRedirectRules":true`)
	const stored = `{"rules":[{"if":{"systems":["ios"],"languages":["de"],"query":{"from":"mail"}},"url":"https://example.com/de"},` +
		`{"if":{"devices":["mobile","tablet"],"countries":["NO"],"before":"2090-01-01T00:00:00Z"},"url":"https://example.com/no"}]}`
	if got := link.EncodeOptions(s.Get("/get/app").Options); got != stored {
		t.Errorf("stored %s", got)
	}
	for conditions, cause := range map[string]string{
		`{"type":"ip-address","matchValue":"192.0.2.1"}`:                              "has no condition",
		`{"type":"language","matchValue":"de"},{"type":"language","matchValue":"fr"}`: "second condition",
		`{"type":"device","matchValue":"fridge"}`:                                     "fridge",
		`{"type":"query-param","matchValue":"a"}`:                                     "matchKey",
		``: "must have a condition",
	} {
		s.shlink("POST "+path, `{"redirectRules":[{"longUrl":"https://example.com/x","conditions":[`+conditions+`]}]}`).is(400, invalidInShlink("redirectRules")).says(cause)
	}
	s.shlink("POST "+path, `{"redirectRules":[]}`).is(200, `{"redirectRules":[]}`)
}

func TestARuleThatShlinkLacksIsShownAsSeveralOrNotAtAll(t *testing.T) {
	s := newServer(t)
	show := func(key string, rule link.Rule) answer {
		s.Create(links.Request{Key: key, Settings: link.Settings{URL: "https://example.com/", Options: link.Options{Rules: []link.Rule{rule}}}})
		return s.shlink("GET /short-urls/"+key+"/redirect-rules", "")
	}
	either := link.Condition{Languages: []string{"de", "fr"}, Countries: []string{"CH"}}
	show("either", link.Rule{If: either, URL: "https://example.com/ch"}).is(200, `{"redirectRules":[
		{"priority":1,"conditions":[{"matchValue":"de"},{"matchValue":"CH"}]},{"priority":2,"conditions":[{"matchValue":"fr"},{"matchValue":"CH"}]}]}`)
	show("split", link.Rule{If: either, Split: []link.Variant{{URL: "example.com/a", Weight: 1}, {URL: "example.com/b", Weight: 1}}}).is(501, "")
	show("tablet", link.Rule{If: link.Condition{Devices: []string{"tablet"}}, URL: "https://example.com/t"}).is(501, "")
}

func TestALinkOnAnAddedDomainIsFoundInEachAPI(t *testing.T) {
	s := newServer(t)
	_, _, err := s.Domains.Add(s.Context(), creatortest.Admin(), "go.example.com", site.PagesPatch{Owners: &[]string{"shop"}})
	s.Check(err)
	other := s.as("other", account.Member)
	other.shlink("GET /domains", "").is(200, `{"domains":{"data":[{"domain":"sho.rt"}]}}`)
	other.bitly("POST /shorten", `{"long_url":"https://example.com/","domain":"go.example.com"}`).is(403, `{"message":"FORBIDDEN"}`)
	s.shlink("POST /short-urls", `{"longUrl":"https://example.com/","customSlug":"a","domain":"go.example.com"}`).
		is(200, `{"domain":"go.example.com","shortUrl":"https://go.example.com/a"}`)
	s.shlink("GET /short-urls/a", "").is(404, "")
	s.shlink("GET /short-urls/a?domain=go.example.com", "").is(200, `{"shortCode":"a"}`)
	s.listsInShlink("domain=DEFAULT", "")
	s.yourls("action=expand&shorturl=https://go.example.com/a").is(200, `{"longurl":"https://example.com/"}`)
	s.bitly("GET /bitlinks/go.example.com/a", "").is(200, `{"id":"go.example.com/a"}`)
	s.bitly("GET /groups", "").is(200, `{"groups":[{"bsds":["sho.rt","go.example.com"]}]}`)

	const change = `{"domain":"go.example.com","baseUrlRedirect":"https://example.com/home","invalidShortUrlRedirect":"https://example.com/404"}`
	const redirects = `{"baseUrlRedirect":"https://example.com/home","regular404Redirect":"https://example.com/404","invalidShortUrlRedirect":"https://example.com/404"}`
	admin := s.withToken(creatortest.AdminToken)
	s.shlink("PATCH /domains/redirects", change).is(403, shlinkError("forbidden"))
	admin.shlink("PATCH /domains/redirects", change).is(200, redirects)
	admin.shlink("PATCH /domains/redirects", `{"domain":"other.example"}`).is(404, shlinkError("domain-not-found"))
	s.shlink("GET /domains", "").is(200, `{"domains":{"data":[
		{"domain":"sho.rt","isDefault":true,"redirects":{"baseUrlRedirect":null}},
		{"domain":"go.example.com","isDefault":false,"redirects":`+redirects+`}]}}`)
}

func TestShlinksLinksMergeQueriesAndTakeBlankTagsAndLongTitles(t *testing.T) {
	s := newServer(t)
	s.shlink("POST /short-urls", `{"longUrl":"https://example.com/p?lang=en","customSlug":"p","tags":["","a"],"title":"`+strings.Repeat("é", 600)+`"}`).
		is(200, `{"tags":["a"],"title":"`+strings.Repeat("é", link.MaxTitleLength)+`"}`)
	s.shlink("POST /short-urls/p/redirect-rules", `{"redirectRules":[{"longUrl":"https://example.com/r","conditions":[
		{"type":"valueless-query-param","matchKey":"beta","matchValue":null},{"type":"any-value-query-param","matchKey":"ref"}]}]}`).
		is(200, `{"redirectRules":[{"conditions":[
		{"type":"valueless-query-param","matchKey":"beta","matchValue":null},{"type":"any-value-query-param","matchKey":"ref","matchValue":null}]}]}`)
	for query, want := range map[string]string{"lang=de": "p?lang=de", "ref=x&beta": "r?ref=x&beta", "ref=x&beta=1": "p?lang=en&ref=x&beta=1"} {
		d, err := s.Editor.Try(t.Context(), creatortest.Admin(), link.Ref{Key: "p"}, links.Trial{Query: query})
		if d.Target != "https://example.com/"+want || err != nil {
			t.Errorf("%s led to %s, %v", query, d.Target, err)
		}
	}
}

func TestShlinksLimitCountsTheVisitsBeforeIt(t *testing.T) {
	s := newServer(t)
	s.addClicked("k", 3)
	for _, step := range []struct{ limit, left int64 }{{2, 0}, {5, 2}} {
		s.shlink("PATCH /short-urls/k", fmt.Sprintf(`{"maxVisits":%d}`, step.limit)).is(200, `{}`)
		if left := s.Get("k").VisitsLeft(); left != step.left {
			t.Errorf("a limit of %d leaves %d visits", step.limit, left)
		}
	}
}
