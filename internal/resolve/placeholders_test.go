package resolve_test

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"billet/internal/link"
	"billet/internal/resolve"
)

// filling returns a link with placeholders, as a create stores it.
func filling(t *testing.T, typed string) link.Link {
	t.Helper()
	l := link.Link{Settings: link.Settings{URL: typed, Options: link.Options{Placeholders: true}}}
	var err error
	if l.Settings, err = l.MapTargets(link.Schemes{"mailto"}.Target); err == nil {
		l.Settings, err = l.Checked()
	}
	if err != nil {
		t.Fatalf("%s: %v", typed, err)
	}
	return l
}

func visiting(rest string) resolve.Visitor {
	path, query, _ := strings.Cut(rest, "?")
	return resolve.Visitor{Path: path, Query: query}
}

func TestAPlaceholderIsEncodedForItsPlace(t *testing.T) {
	const notFound = ""
	for _, c := range []struct{ target, visit, want string }{
		{"https://a.test/browse/{path}", "/ABC-123", "https://a.test/browse/ABC-123"},
		{"https://a.test/browse/{path}", "", "https://a.test/browse/"},
		{"https://a.test/{path}/edit", "/@ann/c++/a%2Fb/é;x=50%", "https://a.test/@ann/c++/a%2Fb/%C3%A9%3Bx%3D50%25/edit"},
		{"https://a.test/?q={path}&lang=en", "/a%20b/c++&lang=de", "https://a.test/?q=a%20b%2Fc%2B%2B%26lang%3Dde&lang=en"},
		{"https://a.test/{2}/pull/{1}?x={3}", "/7/billet", "https://a.test/billet/pull/7?x="},
		{"https://a.test/#/docs/{path}", "/guide/intro", "https://a.test/#/docs/guide/intro"},
		{"https://a.test/#/find?q={path}", "/a/b&c", "https://a.test/#/find?q=a%2Fb%26c"},
		{"https://a.test/u/{query.id}?from={query.größe}", "?id=a/b+c&id=2&gr%C3%B6%C3%9Fe=%26", "https://a.test/u/a%2Fb%20c?from=%26"},
		{"https://a.test/?q={query.q}", "/dropped?q={path}", "https://a.test/?q=%7Bpath%7D"},
		{"https://a.test/{1}/{query.next}", "?next=b.test", "https://a.test/b.test"},
		{"https://a.test/{name}?a={0}&b=%7B1%7D", "/x", "https://a.test/%7Bname%7D?a={0}&b=%7B1%7D"},
		{"mailto:ann@a.test?subject={path}", "/a&bcc=b", "mailto:ann@a.test?subject=a%26bcc%3Db"},

		{"https://a.test/docs/{path}", "/%252e%252e/x", notFound},
		{"https://a.test/docs/{query.p}", "?p=..", notFound},
		{"https://a.test/docs/{query.p}/x", "?p=.", notFound},
		{"https://a.test/docs/{query.a}{query.b}", "?a=.&b=.", notFound},
		{"https://a.test/docs/.{1}./x", "", notFound},
		{"https://a.test/#/docs/{query.p}", "?p=..", notFound},
		{"https://a.test/?q=" + strings.Repeat("{1}", 1000), "/" + strings.Repeat("x", 1000), notFound},
	} {
		got := decide(filling(t, c.target), visiting(c.visit))
		if got.Target != c.want || (got.Outcome == resolve.NotFound) != (c.want == notFound) {
			t.Errorf("%.60s visited with %.60s: got %s %.200s, want %s", c.target, c.visit, got.Outcome, got.Target, c.want)
		}
	}
}

func TestPlaceholdersFillEveryTargetOfALinkThatHasThem(t *testing.T) {
	l := filling(t, "https://a.test/?q={1}")
	l.ForwardPath, l.ExpiresAt, l.ExpiredURL = true, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), "https://a.test/old/{1}"
	l.Rules = []link.Rule{
		{If: link.Condition{Systems: []string{"ios"}}, URL: "https://a.test/ios/{path}"},
		{If: link.Condition{Systems: []string{"android"}}, URL: "https://a.test/appended?{query.a}"},
	}
	without := l
	without.Placeholders = false
	for _, c := range []struct {
		link    link.Link
		visitor resolve.Visitor
		want    string
	}{
		{l, resolve.Visitor{Path: "/x/y"}, "https://a.test/?q=x"},
		{l, resolve.Visitor{Path: "/x/y", System: "ios", WantsPreview: true}, "https://a.test/ios/x/y"},
		{l, resolve.Visitor{Path: "/x/y", System: "android", Query: "a=b"}, "https://a.test/appended/x/y?b"},
		{l, resolve.Visitor{Path: "/x/y", At: l.ExpiresAt}, "https://a.test/old/x"},
		{l, resolve.Visitor{Path: "/blocked", At: l.ExpiresAt}, ""},
		{without, resolve.Visitor{Path: "/x/y"}, "https://a.test/x/y?q={1}"},
	} {
		if got := decide(c.link, c.visitor, link.Block{Host: "a.test", PathPrefix: "/old/blocked"}); got.Target != c.want {
			t.Errorf("%+v got %+v, want %s", c.visitor, got, c.want)
		}
	}
}

// The answers are judged as a browser reads them, by the URL standard's parser.
func TestNoVisitChangesTheHostClimbsAPathAddsAParameterOrPassesABlock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, pieces ...string) (text string) {
		for range random.IntN(most + 1) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	holes := func(own ...string) string {
		return some(3, append(own, "{path}", "{1}", "{2}", "{query.a}", "{query.b}")...)
	}
	typed := func() string {
		return some(4, "bad", "bad", "b%61d", "x", "/", "/", ".", "..", "%2e", "%2E%2e", "%252e", "2e", "e", `\`, "%5C", "%2f", "%", "&", "%26", "=",
			";", "#", "%23", "%3F", "@", ":", "//b.test", "+", " ", "%0d%0a", "%00", "é", "\xff", "{1}")
	}
	block := link.Block{Host: "a.test", PathPrefix: "/in/bad"}
	outcomes := map[resolve.Outcome]int{}
	for range 300 {
		folder := []string{"/", "/in/"}[random.IntN(2)]
		target := "https://a.test" + folder + "{query.a}" + holes("/x", ".", "%2", "%") + "?one=" + holes("x") + "&two=2#" + holes("/", "?q=")
		l := filling(t, target)
		for range 30 {
			v := resolve.Visitor{Path: "/" + typed(), Query: "a=" + typed() + "&b=" + typed()}
			answer := decide(l, v, block)
			if outcomes[answer.Outcome]++; answer.Outcome != resolve.Redirect {
				continue
			}
			read, err := whatwg.Parse(answer.Target)
			if err != nil {
				t.Fatalf("%s for %+v gave %s: %v", target, v, answer.Target, err)
			}
			query, _ := url.ParseQuery(read.Query())
			_, fragment, _ := strings.Cut(answer.Target, "#")
			path := link.CanonicalPath(read.Pathname())
			for promise, isKept := range map[string]bool{
				"is read as it is written": read.Href(false) == answer.Target,
				"keeps its site":           strings.HasPrefix(answer.Target, "https://a.test"+folder) && !strings.HasPrefix(read.Pathname(), "//"),
				"stays in its folder":      !strings.Contains(path+"/", "/../"),
				"has its own parameters":   strings.Count(read.Query(), "&") == 1 && len(query["one"]) == 1 && query.Get("two") == "2" && !strings.ContainsAny(fragment, "&#"),
				"is not blocked":           !strings.HasPrefix(path, block.PathPrefix),
			} {
				if !isKept {
					t.Fatalf("%s for %+v gave %s, of which it is not true that it %s", target, v, answer.Target, promise)
				}
			}
		}
	}
	if outcomes[resolve.Redirect] < 3000 || outcomes[resolve.NotFound] < 100 || outcomes[resolve.Gone] < 100 {
		t.Errorf("too few visits had one of the outcomes: %v", outcomes)
	}
}

func TestANotFoundURLGetsThePathAndTheQuery(t *testing.T) {
	site := link.NewSite(nil, []link.Block{{Host: "old.test", PathPrefix: "/bad"}})
	for _, c := range []struct{ url, path, query, want string }{
		{"https://old.test/{path}?{query}", "a/b%20c", "x=1&y=%2F#z", "https://old.test/a/b%20c?x=1&y=%2F%23z"},
		{"https://old.test/{path}?{query}", "a", "", "https://old.test/a"},
		{"https://old.test/?{query}&k={path}", "a/b", "", "https://old.test/?&k=a%2Fb"},
		{"https://old.test/?was={query}", "a", "x=1&y=2", "https://old.test/?was=x%3D1%26y%3D2"},
		{"https://old.test/{path}", "//b.test", "", "https://old.test/b.test"},
		{"https://old.test/s/{path}", "%2e%2e/admin", "", ""},
		{"https://old.test/{path}", "bad", "", ""},
		{"https://old.test/404", "..", "x", "https://old.test/404"},
		{"", "a", "", ""},
	} {
		stored, err := link.CheckNotFoundURL("not_found_url", c.url)
		if got := resolve.NotFoundTarget(stored, site, c.path, c.query); got != c.want || stored != c.url || err != nil {
			t.Errorf("%+v: stored as %s, and gave %q, %v", c, stored, got, err)
		}
	}
}
