package compat_test

import (
	"encoding/xml"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
	"time"
)

const formType = "application/x-www-form-urlencoded"

func TestYOURLSShortensOnceAndExpands(t *testing.T) {
	s := newServer(t)
	made := s.yourls("action=shorturl&url=https://example.com/summer&keyword=summer")
	date := s.Get("summer").CreatedAt.Format(time.DateTime)
	made.is(200, `{"status":"success","statusCode":200,"title":"","shorturl":"https://sho.rt/summer",
		"url":{"keyword":"summer","url":"https://example.com/summer","title":"","date":"`+date+`","ip":""}}`)
	s.yourls("action=shorturl&url=https://example.com/summer&title=Other").
		is(200, `{"status":"fail","code":"error:url","shorturl":"https://sho.rt/summer","url":{"keyword":"summer","clicks":"0"}}`)
	s.yourls("action=shorturl&url=https://example.com/summer&format=simple").isText(200, "https://sho.rt/summer")

	for _, short := range []string{"summer", "https://sho.rt/summer", "http://SHO.RT/summer"} {
		s.yourls("action=expand&shorturl="+short).
			is(200, `{"keyword":"summer","shorturl":"https://sho.rt/summer","longurl":"https://example.com/summer","message":"success","statusCode":200}`)
	}
	s.yourls("action=expand&shorturl=summer&format=simple").isText(200, "https://example.com/summer")
	s.yourls("action=version").isText(200, `{"version":"1.8.2"}`)
}

func TestYOURLSHasItsOwnErrors(t *testing.T) {
	s := newServer(t)
	s.add("taken")
	s.add("over")
	s.shlink("PATCH /short-urls/over", `{"validUntil":"2020-01-01"}`).is(200, "")
	for _, keyword := range []string{"taken", "over"} {
		s.yourls("action=shorturl&url=https://example.org/&keyword="+keyword).is(200, `{"status":"fail","code":"error:keyword"}`)
	}
	s.yourls("action=shorturl&url=https://example.org/&keyword=taken&format=simple").isText(400, `keyword: "taken" is taken`)
	s.yourls("action=shorturl&url=https://example.org/&keyword=a%3Fb").is(400, `{"status":"fail","code":"error:keyword"}`)
	s.yourls("action=shorturl&url=").is(400, `{"status":"fail","code":"error:nourl","errorCode":400}`)
	s.yourls("action=shorturl&url=https://sho.rt/taken").is(400, `{"code":"error:noloop"}`)
	s.yourls("action=expand&shorturl=missing").is(404, `{"keyword":"missing","message":"Error: short URL not found","errorCode":404}`)
	s.yourls("action=expand&shorturl=https://other.example/taken").is(404, "")
	s.yourls("action=url-stats&shorturl=missing").is(404, `{"message":"Error: short URL not found","statusCode":404}`)
	s.yourls("action=delete").is(400, `{"errorCode":400}`).says("Unknown or missing")
	s.yourls("action=stats&limit=many").is(400, "").says("limit: must be a whole number")
	s.send("HEAD /yourls-api.php?action=shorturl&url=https://example.org/&signature="+s.token, "").is(405, "")

	s.withToken("wrong").yourls("action=nothing").is(403, `{"errorCode":403}`).says("token is wrong")
	s.send("GET /yourls-api.php?action=version", "").is(403, "").says("<errorCode>403</errorCode>")
	s.yourls("action=version&timestamp=1700000000").is(403, "").says("time-limited signature")
}

func TestYOURLSTakesBothKindsOfFormAndATokenAsThePassword(t *testing.T) {
	s := newServer(t)
	form := url.Values{"action": {"shorturl"}, "url": {"https://example.com/"}, "keyword": {"posted"}, "username": {"me"}, "password": {s.token}}
	s.send("POST /yourls-api.php?format=simple&keyword=replaced", form.Encode(), "Content-Type", formType).isText(200, "https://sho.rt/posted")

	var body strings.Builder
	parts := multipart.NewWriter(&body)
	for name, value := range map[string]string{"action": "expand", "shorturl": "posted", "format": "simple", "signature": s.token} {
		s.Check(parts.WriteField(name, value))
	}
	s.Check(parts.Close())
	s.send("POST /yourls-api.php", body.String(), "Content-Type", parts.FormDataContentType()).isText(200, "https://example.com/")
	s.send("POST /yourls-api.php?format=json", "title="+strings.Repeat("a", 1<<17), "Content-Type", formType).is(413, `{"errorCode":413}`)
}

func TestYOURLSRanksAndTotalsLinks(t *testing.T) {
	s := newServer(t)
	s.yourls("action=db-stats").is(200, `{"db-stats":{"total_links":"0","total_clicks":"0"}}`)
	s.addClicked("most", 2)
	s.add("none")
	s.addClicked("newest", 1)
	s.yourls("action=url-stats&shorturl=most").is(200, `{"statusCode":200,"message":"success","link":{"shorturl":"https://sho.rt/most",
		"url":"https://example.com/most","title":"","timestamp":"`+s.Get("most").CreatedAt.Format(time.DateTime)+`","ip":"","clicks":"2"}}`)
	s.yourls("action=db-stats").is(200, `{"db-stats":{"total_links":"3","total_clicks":"3"},"statusCode":200}`)
	for query, key := range map[string]string{"filter=top": "most", "": "most", "filter=bottom": "none", "filter=last": "newest", "filter=top&start=1": "newest"} {
		s.yourls("action=stats&limit=1&"+query).is(200, `{"links":{"link_1":{"shorturl":"https://sho.rt/`+key+`"}},"stats":{"total_links":"3","total_clicks":"3"}}`)
	}
	s.yourls("action=stats&filter=rand&limit=9").says("link_3").says("/most").says("/none").says("/newest")
}

func TestInYOURLSUsersTextStaysText(t *testing.T) {
	s := newServer(t)
	const title = `</title><script>alert("&")</script>]]>`
	s.yourls("action=shorturl&url=https://example.com/&keyword=a&title="+url.QueryEscape(title)).is(200, "")
	answer := s.send("GET /yourls-api.php?action=stats&limit=1&signature="+s.token, "").hasHeader("Content-Type", "application/xml; charset=utf-8")
	var stats struct {
		XMLName xml.Name `xml:"result"`
		Title   string   `xml:"links>link_1>title"`
		Links   int      `xml:"stats>total_links"`
	}
	if s.Check(xml.Unmarshal(answer.Body.Bytes(), &stats)); stats.Title != title || stats.Links != 1 {
		t.Errorf("read %+v from %s", stats, answer.Body)
	}

	s.yourls("action=version&format=jsonp&callback=app.on_$1").isText(200, `app.on_$1({"version":"1.8.2","callback":"app.on_$1"})`).
		hasHeader("X-Content-Type-Options", "nosniff")
	for _, callback := range []string{"", "alert(1)//", "a\n", "<script>", "1a", strings.Repeat("a", 200)} {
		s.yourls("action=shorturl&url=https://example.org/&format=jsonp&callback="+url.QueryEscape(callback)).
			is(400, `{"errorCode":400}`).hasHeader("Content-Type", "application/json")
	}
	s.listsInShlink("", "a")
}
