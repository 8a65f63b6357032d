package compat_test

import (
	"strings"
	"testing"
	"time"

	"billet/internal/link"
)

func TestBitlyShortensOnceAndExpands(t *testing.T) {
	s := newServer(t)
	const request = `{"long_url":"https://example.com/autumn","domain":"bit.ly","group_guid":"Ba1bc23dE4F"}`
	// npm's client sends the token alone.
	made := s.send("POST /v4/shorten", request, "Authorization", s.token).is(201, `{"archived":false,"tags":[],"custom_bitlinks":[],"deeplinks":[]}`)
	key := strings.TrimPrefix(made.text("id"), "sho.rt/")
	s.bitly("POST /shorten", request).isText(200, made.Body.String())
	expanded := `{"created_at":"` + s.Get(key).CreatedAt.Format("2006-01-02T15:04:05") + `+0000","id":"sho.rt/` + key +
		`","link":"https://sho.rt/` + key + `","long_url":"https://example.com/autumn"}`
	for _, id := range []string{"sho.rt/" + key, "bit.ly/" + key, "https://sho.rt/" + key, key} {
		s.bitly("POST /expand", `{"bitlink_id":"`+id+`"}`).isText(200, expanded)
		s.bitly("GET /bitlinks/"+id, "").isText(200, made.Body.String())
	}
	s.bitly("GET /bitlinks/sho.rt%2F"+key, "").is(200, expanded)
	s.bitly("POST /shorten", `{"long_url":"https://example.com/autumn","force_new_link":true}`).is(201, "")
}

func TestBitlyHasItsOwnErrors(t *testing.T) {
	s := newServer(t)
	s.add("taken")
	s.withToken("wrong").bitly("GET /user", "").is(403, `{"message":"FORBIDDEN","resource":"user"}`)
	s.bitly("POST /shorten", `{"long_url":"javascript:alert(1)"}`).
		is(400, `{"message":"INVALID_ARG_LONG_URL","resource":"bitlinks","errors":[{"field":"long_url","error_code":"invalid"}]}`)
	s.bitly("POST /shorten", `{"long_url":"https://sho.rt/taken"}`).is(400, `{"message":"ALREADY_A_BITLY_LINK"}`)
	s.bitly("POST /shorten", `{"long_url"`).is(422, `{"message":"UNPROCESSABLE_ENTITY"}`)
	s.bitly("POST /bitlinks", `{"long_url":"https://example.org/","keyword":"taken"}`).is(400, `{"message":"INVALID_ARG_KEYWORD"}`)
	s.bitly("POST /bitlinks", `{"long_url":"https://example.org/","deeplinks":[{}]}`).is(400, `{"message":"INVALID_ARG_DEEPLINKS"}`)
	s.bitly("POST /expand", `{}`).is(400, `{"message":"INVALID_ARG_BITLINK_ID"}`)
	s.bitly("POST /expand", `{"bitlink_id":"bit.ly/missing"}`).is(404, `{"message":"NOT_FOUND","resource":"bitlinks"}`)
	s.bitly("GET /bitlinks/sho.rt/taken/clicks?unit=minute", "").is(400, `{"message":"INVALID_ARG_UNIT"}`)
	s.bitly("GET /groups/B1/bitlinks?campaign_guid=C1", "").is(400, `{"message":"INVALID_ARG_CAMPAIGN_GUID"}`)
	s.bitly("GET /groups/B1/bitlinks?search_after=x", "").is(400, `{"message":"INVALID_ARG_SEARCH_AFTER"}`)
	for _, path := range []string{"/organizations", "/groups/B1/preferences", "/bitlinks/sho.rt/taken/cities"} {
		s.bitly("GET "+path, "").is(404, `{"message":"NOT_FOUND"}`)
	}
}

func TestABitlinkIsUpdatedArchivedAndDeleted(t *testing.T) {
	s := newServer(t)
	s.bitly("POST /bitlinks", `{"long_url":"https://example.com/","title":"Winter","tags":["cold"],"keyword":"w","expiration_at":"2090-01-01T01:00:00+0100"}`).
		is(201, `{"id":"sho.rt/w","title":"Winter","tags":["cold"],"expiration_at":"2090-01-01T00:00:00+0000"}`)
	s.bitly("PATCH /bitlinks/sho.rt/w", `{"archived":true,"title":null,"tags":null}`).is(200, `{"archived":true,"title":"Winter","tags":["cold"]}`)
	if state := s.Site.State(s.Get("w").Link); state != link.Active {
		t.Errorf("an archived link is %s", state)
	}
	s.bitly("PATCH /bitlinks/sho.rt/w", `{"tags":["snow"],"long_url":"https://example.org/"}`).is(200, `{"archived":true,"tags":["snow"],"long_url":"https://example.org/"}`)
	for query, links := range map[string]string{"": "", "archived=on": "{}", "archived=both": "{}"} {
		s.bitly("GET /groups/B1/bitlinks?"+query, "").is(200, `{"links":[`+links+`]}`)
	}
	s.bitly("PATCH /bitlinks/sho.rt/w", `{"archived":false}`).is(200, `{"archived":false,"tags":["snow"]}`)
	s.bitly("DELETE /bitlinks/bit.ly/w", "").isText(200, `{"links_deleted":[{"id":"sho.rt/w"}]}`)
	s.bitly("GET /bitlinks/sho.rt/w", "").is(404, "")
}

func TestBitlysUserHasOneGroupWhoseListIsPaged(t *testing.T) {
	s := newServer(t)
	s.add("a", "red")
	s.add("b")
	s.add("c", "red")
	user := s.bitly("GET /user", "").is(200, `{"login":"shop","is_active":true,"emails":[]}`).says(`+0000"`)
	id := user.text("default_group_guid")
	s.bitly("GET /groups", "").is(200, `{"groups":[{"guid":"`+id+`","name":"shop"}]}`)
	follow := func(url string) answer { return s.bitly("GET "+strings.TrimPrefix(url, "https://api.sho.rt/v4"), "") }
	follow(s.bitly("GET /bitlinks/sho.rt/a", "").text("references", "group")).is(200, `{"guid":"`+id+`"}`)

	list := "GET /groups/" + id + "/bitlinks?"
	first := s.bitly(list+"size=1&tags=red", "").is(200, `{"links":[{"id":"sho.rt/c"}],"pagination":{"size":1,"page":1,"total":2,"prev":""}}`)
	follow(first.text("pagination", "next")).is(200, `{"links":[{"id":"sho.rt/a"}],"pagination":{"next":"","search_after":""}}`)
	second := s.bitly(list+"size=2&page=2", "").is(200, `{"links":[{"id":"sho.rt/a"}],"pagination":{"next":"","total":3}}`)
	follow(second.text("pagination", "prev")).is(200, `{"links":[{"id":"sho.rt/c"},{"id":"sho.rt/b"}]}`)
	s.bitly(list+"query=example.com/b", "").is(200, `{"links":[{"id":"sho.rt/b"}]}`)
	s.bitly(list+"created_before=1600000000", "").is(200, `{"links":[]}`)
	s.bitly(list+"created_after=1600000000", "").is(200, `{"pagination":{"total":3}}`)
}

func TestBitlysClicksComeInEachUnitNewestFirst(t *testing.T) {
	s := newServer(t)
	l := s.add("a")
	at := time.Now().UTC().Truncate(time.Hour)
	s.Click(at, l, l)
	s.Click(at.Add(-2*time.Hour), l)
	const path = "GET /bitlinks/sho.rt/a"
	format := func(t time.Time) string { return t.Format("2006-01-02T15:04:05-0700") }
	// In this zone the clicks were made at 10:00 and at noon.
	noon := at.In(time.FixedZone("", (12-at.Hour())*3600))
	until := "&unit_reference=" + format(noon)
	day := noon.Add(-12 * time.Hour)
	monday := day
	for monday.Weekday() != time.Monday {
		monday = monday.AddDate(0, 0, -1)
	}
	for query, points := range map[string]string{
		"unit=hour&units=3":  `{"date":"` + format(noon) + `","clicks":2},{"clicks":0},{"clicks":1}`,
		"units=2":            `{"date":"` + format(day) + `","clicks":3},{"date":"` + format(day.AddDate(0, 0, -1)) + `","clicks":0}`,
		"units=-1&size=50":   `{"clicks":3}`,
		"unit=week&units=2":  `{"date":"` + format(monday) + `","clicks":3},{"clicks":0}`,
		"unit=month&units=1": `{"date":"` + format(day.AddDate(0, 0, 1-day.Day())) + `","clicks":3}`,
	} {
		s.bitly(path+"/clicks?"+query+until, "").is(200, `{"unit_reference":"`+format(noon)+`","link_clicks":[`+points+`]}`)
	}
	s.bitly(path+"/clicks/summary?unit_reference=", "").is(200, `{"total_clicks":3,"unit":"day","units":-1}`)
	s.bitly(path+"/clicks/summary?unit=hour&units=2"+until, "").is(200, `{"total_clicks":2}`)
	s.bitly(path+"/clicks/summary?unit=month&units=20000", "").is(200, `{"total_clicks":3}`)
	s.bitly(path+"/clicks?unit_reference=2001-01-01T00:00:00Z", "").is(200, `{"link_clicks":[]}`)
	s.bitly(path+"/referrers", "").is(200, `{"facet":"referrers","metrics":[{"value":"l.facebook.com","clicks":2},{"clicks":1}]}`)
	s.bitly(path+"/countries", "").is(200, `{"facet":"countries","metrics":[{"clicks":3}]}`)
}

func TestBitlyListsAGroupsTags(t *testing.T) {
	s := newServer(t)
	s.bitly("GET /groups/any/tags", "").is(200, `{"tags":[]}`)
	s.add("one", "spring", "archived")
	s.add("two", "Autumn", "spring")
	s.bitly("GET /groups/any/tags", "").is(200, `{"tags":["Autumn","spring"]}`)
}
