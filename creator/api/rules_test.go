package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"billet/client"
	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/resolve"
)

func TestABadOptionIsRefusedByItsPlace(t *testing.T) {
	s := newServer(t)
	s.send("POST", "/blocks", `{"host":"bad.test"}`)
	s.send("POST", "/links", `{"url":"a.test","key":"k"}`)
	const good, ios = `{"if":{"devices":["mobile"]},"url":"a.test"}`, `"if":{"systems":["ios"]}`
	third := func(rule string) string { return `"rules":[` + good + `,` + good + `,{` + rule + `}]` }
	for option, want := range map[string]string{
		third(`"if":{"countries":["Germany"]},"url":"a.test"`):                                     `rules[2].if.countries: "Germany" is not a country's ISO code`,
		third(`"if":{"countries":["uk"]},"url":"a.test"`):                                          `rules[2].if.countries: "uk" is not a country's ISO code; write GB`,
		third(`"if":{"countries":["EU"]},"url":"a.test"`):                                          `rules[2].if.countries: "EU" is not`,
		third(`"if":{"countries":"DE"},"url":"a.test"`):                                            `rules[2].if.countries: expected array`,
		third(`"if":{"devices":["phone"]},"url":"a.test"`):                                         `rules[2].if.devices: "phone" is none of mobile, tablet, desktop`,
		third(`"if":{"languages":["german"]},"url":"a.test"`):                                      `rules[2].if.languages: "german" is not a language code`,
		third(`"if":{"country":["DE"]},"url":"a.test"`):                                            `rules[2].if.country: is not something`,
		third(`"if":{"after":"soon"},"url":"a.test"`):                                              `rules[2].if.after: expected`,
		third(`"if":{"after":"2031-01-01T00:00:00Z","before":"2030-01-01T00:00:00Z"},"url":"a.b"`): `rules[2].if.before: must be later`,
		third(`"if":{},"url":"a.test"`):                                                            `rules[2].if: must have a condition`,
		third(`"url":"a.test"`):                                                                    `rules[2].if: is required`,
		third(ios):                                                                                 `rules[2].url: must be given`,
		third(ios + `,"url":"javascript:x"`):                                                       `rules[2].url: the scheme javascript is never allowed`,
		third(ios + `,"url":"https://sho.rt/ab"`):                                                  `rules[2].url: is already a short link`,
		third(ios + `,"split":[{"url":"a.test","weight":1},{"url":"x.bad.test","weight":1}]`):      `rules[2].split[1].url: links to bad.test are blocked`,
		`"rules":[` + strings.Repeat(good+",", 50) + good + `]`:                                    `rules: there are 51; the limit is 50`,
		`"split":[{"url":"a.test","weight":1}]`:                                                    `split: must have at least 2`,
		`"split":[{"url":"a.test","weight":0},{"url":"b.test","weight":0}]`:                        `split: every weight is 0`,
		third(ios + `,"split":[{"url":"a.test","weight":0},{"url":"b.test","weight":0}]`):          `rules[2].split: every weight is 0`,
		`"split":[{"url":"a.test","weight":1},{"url":"b.test","weight":-1}]`:                       `split[1].weight: must be a whole number from 1`,
		`"split":[{"url":"a.test","weight":1},{"url":"b.test"}]`:                                   `split[1].weight: is required`,
		`"expired_url":"bad.test"`:                                                                 `expired_url: links to bad.test are blocked`,
		`"max_visits":-1`:                                                                          `max_visits: must be from 1`,
		`"password":"` + strings.Repeat("x", 201) + `"`:                                            `password: is 201 characters long`,
		`"password_hash":"x"`:                                                                      `password_hash: is not something`,
	} {
		for _, p := range []client.Problem{
			decode[client.Problem](s, s.send("POST", "/links", `{"url":"a.test",`+option+`}`), 422),
			decode[client.Problem](s, s.send("PATCH", "/links/k", `{`+option+`}`), 422),
		} {
			if !strings.HasPrefix(p.Detail, want) || !strings.HasPrefix(want, p.Field+": ") {
				t.Errorf("got %q in %q, want %q", p.Detail, p.Field, want)
			}
		}
	}
}

func TestTheMostRulesAndVariantsFit(t *testing.T) {
	s := newServer(t)
	req := client.CreateRequest{URL: "https://a.test/"}
	for i := range link.MaxRules {
		rule := client.Rule{If: client.Condition{Countries: []string{"DE", "AT"}}}
		for j := range link.MaxVariants {
			rule.Split = append(rule.Split, client.Variant{URL: fmt.Sprintf("https://host%d.example.com/page/%d", i, j), Weight: 10})
		}
		req.Rules = append(req.Rules, rule)
	}
	body, err := json.Marshal(req)
	s.Check(err)
	if diff := cmp.Diff(req.Rules, decode[client.Link](s, s.send("POST", "/links", string(body)), 201).Rules); diff != "" {
		t.Error(diff)
	}
	longer := strings.ReplaceAll(string(body), "/page/", strings.Repeat("/page", 10))
	if p := decode[client.Problem](s, s.send("POST", "/links", longer), 422); p.Field != "rules" || p.Code != "limit_exceeded" {
		t.Errorf("got %+v", p)
	}
}

func TestEveryTargetIsFoundAndBlocked(t *testing.T) {
	s := newServer(t)
	s.send("POST", "/links", `{"url":"a.test","key":"k"}`)
	decode[client.Link](s, s.send("PATCH", "/links/k", `{"rules":[{"if":{"systems":["IOS"]},"url":"rule.test/zebra"}],"expired_url":"over.test"}`), 200)
	for _, f := range []search.Filter{{Search: "zebr"}, {Search: "host:over.test"}, {URL: "rule.test/zebra"}} {
		if page, err := s.Index.List(t.Context(), creatortest.Admin(), f, "", 0); err != nil || len(page.Links) != 1 {
			t.Errorf("%+v found %d links, %v", f, len(page.Links), err)
		}
	}
	s.send("POST", "/blocks", `{"host":"rule.test"}`)
	if l := decode[client.Link](s, s.send("PATCH", "/links/k", `{"title":"still editable"}`), 200); l.State != "blocked" {
		t.Errorf("it is %s", l.State)
	}
}

func TestAPasswordCountsForReuseAndIsNeverShown(t *testing.T) {
	s := newServer(t)
	create := func(password string, status int) client.Link {
		w := s.send("POST", "/links", `{"url":"a.test","password":"`+password+`"}`)
		if body := w.Body.String(); strings.Contains(body, "argon") || strings.Contains(body, "sesame") {
			t.Errorf("the answer is %s", body)
		}
		return decode[client.Link](s, w, status)
	}
	first, _, plain := create("sesame", 201), create("sesame2", 201), create("", 201)
	if again := create("sesame", 200); again.Key != first.Key || !first.HasPassword || plain.HasPassword {
		t.Errorf("got %+v, %+v and %+v", first, again, plain)
	}
	if decode[client.Link](s, s.send("PATCH", "/links/"+first.Key, `{"password":null}`), 200).HasPassword {
		t.Error("null did not remove the password")
	}
	create("sesame", 201) // the first link is open now, and so is no answer

	rows := strings.Repeat(`{"url":"a.test","password":"x"},`, 101)
	if p := decode[client.Problem](s, s.send("POST", "/links:batch", `{"links":[`+rows+`{}]}`), 422); !strings.Contains(p.Detail, "100 links with a password") {
		t.Errorf("got %+v", p)
	}
}

func TestThePublicCannotSetAPassword(t *testing.T) {
	s := newServer(t, func(c *creator.Config) { c.Public = true })
	decode[client.Problem](s, s.send("POST", "/links", `{"url":"a.test","password":"x"}`, "Authorization", ""), 403)
}

func TestTryingALinkNamesTheRuleAndSpendsNothing(t *testing.T) {
	s := newServer(t)
	decode[client.Link](s, s.send("POST", "/links", `{"url":"a.test","key":"c/spring","max_visits":2,"forward_path":true,
		"expires_at":"2090-01-01T00:00:00Z","expired_url":"over.test","rules":[
		{"if":{"systems":["ios"]},"url":"ios.test"}, {"if":{"countries":["de"],"languages":["de"],"query":{"a":"1"}},"url":"de.test"}]}`), 201)
	for query, want := range map[string]string{
		"":       `{"status":302,"url":"https://a.test/","rule":null,"reason":"no rule matches"}`,
		"path=x": `{"status":302,"url":"https://a.test/x","rule":null,"reason":"no rule matches"}`,
		"user_agent=" + url.QueryEscape(resolve.SampleAgentNamed("iphone")): `{"status":302,"url":"https://ios.test/","rule":0,"reason":"rule 1 matches"}`,
		"user_agent=curl&country=de&language=de-AT&query=a%3D1":             `{"status":200,"url":"https://de.test/","rule":1,"reason":"rule 2 matches"}`,
		"at=2091-01-01T00:00:00Z":                                           `{"status":302,"url":"https://over.test/","rule":null,"reason":"the link has expired"}`,
	} {
		if got := strings.TrimSpace(s.send("GET", "/links/c%2Fspring/destination?"+query, "").Body.String()); got != want {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
	if l := decode[client.Link](s, s.send("GET", "/links/c%2Fspring", ""), http.StatusOK); *l.VisitsLeft != 2 || l.Clicks != 0 {
		t.Errorf("got %+v", l)
	}
}

func TestWhatTheRedirectorCannotDoIsAWarningAndShowsInATrial(t *testing.T) {
	s := newServer(t, func(c *creator.Config) {
		c.RedirectorLimits = site.RedirectorLimits{NoCountries: true, NoCounting: true}
	})
	for key, c := range map[string]struct {
		option, flag, url string
		status            int
	}{
		"country": {`"rules":[{"if":{"countries":["de"]},"url":"de.test"}]`, "--geoip", "https://a.test/", 302},
		"limit":   {`"max_visits":2`, "--no-clicks", "", 503},
	} {
		made := decode[client.Link](s, s.send("POST", "/links", `{"url":"a.test","key":"`+key+`",`+c.option+`}`), 201)
		if len(made.Warnings) != 1 || !strings.Contains(made.Warnings[0], c.flag) {
			t.Errorf("the warnings are %q", made.Warnings)
		}
		d := decode[client.Destination](s, s.send("GET", "/links/"+key+"/destination?country=DE", ""), 200)
		if d.Status != c.status || d.URL != c.url || !strings.Contains(d.Reason, c.flag) {
			t.Errorf("%s: got %+v", key, d)
		}
	}
}
