package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func keysOf(found []link.Counted) (keys []string) {
	for _, l := range found {
		keys = append(keys, l.Key)
	}
	return keys
}

func expectKeys(h creatortest.Harness, f search.Filter, want string) {
	h.Helper()
	if got := strings.Join(keysOf(h.List(f)), " "); got != want {
		h.Errorf("%+v: got %q, want %q", f, got, want)
	}
}

func TestSearchFindsWhatPeopleType(t *testing.T) {
	h := creatortest.New(t)
	const long = "How we moved our whole build system over to Bazel in a weekend"
	typed := map[string][]string{}
	for _, c := range []struct {
		key     string
		link    link.Settings
		foundBy []string
	}{
		{"k1", link.Settings{Title: long}, []string{"Bazel", long, `"weekend", bazel?`, "moved,whole"}},
		{"k2", link.Settings{Title: "Quarterly newsletter"}, []string{"newsl", "LETTER quart"}},
		{"k3", link.Settings{Title: "Café menu, Zürich"}, []string{"zurich", "ZÜRICH", "cafe\u0301", "ｚｕｒｉｃｈ"}},
		{"k4", link.Settings{Title: "東京オフィスの移転について"}, []string{"東京", "京", "ｵﾌｨｽ", "東京\u3000移転"}},
		{"k5", link.Settings{Title: "Łódź, Tromsø, İzmir, Straße and ΟΔΟΣ"}, []string{"lodz", "tromso", "izmir", "strasse", "οδος"}},
		{"k6", link.Settings{Title: "What’s up in C++, issue #42"}, []string{"what's", "c++", "#42"}},
		{"k7", link.Settings{Tags: []string{"Finance", "über uns"}}, []string{"finance", "#finance", "TAG:fin", "tag:uber uns", "tag: finance"}},
		{"PlanQ3", link.Settings{}, []string{"planq3", "/PlanQ3", "q3", "sho.rt/PlanQ3", "https://sho.rt/PlanQ3+"}},
		{"k8", link.Settings{URL: "https://www.github.com/acme/widgets?utm_source=x"}, []string{
			"github", "github.com/acme/widgets", "https://github.com", "http://github.com/acme/widgets/", "utm_source=x", "host:GitHub.com",
		}},
		{"k9", link.Settings{URL: "https://bücher.example/größe/a b"}, []string{"bucher", "bücher.example/größe", "xn--bcher", "gr%C3%B6", "bücher.example/größe/a b"}},
	} {
		if c.link.URL == "" {
			c.link.URL = "a.test"
		}
		h.Create(links.Request{Key: c.key, Settings: c.link})
		typed[c.key] = c.foundBy
	}
	for key, texts := range typed {
		for _, text := range texts {
			expectKeys(h, search.Filter{Search: text}, key)
		}
	}
	for _, text := range []string{"bazel zurich", "#bazel", "tag:github", "?!", ";", "\x00\xff", "%q", "_x", "host:hub.com", "オビ", "sho.rt/Plan"} {
		expectKeys(h, search.Filter{Search: text}, "")
	}
}

func TestAShortURLFindsTheLinkThatAVisitorReachesThere(t *testing.T) {
	h := creatortest.New(t)
	for _, key := range []string{"Spring-Sale", "Spring-Sale-2", "Docs", "docs/faq", "lower"} {
		h.Create(links.Request{Key: key, Settings: link.Settings{URL: "a.test", Options: link.Options{ForwardPath: key == "Docs"}}})
	}
	for key, imported := range map[string]bool{"aB1": true, "Ab1": true, "gEn3r8": false} {
		l := storetest.NewLink()
		l.Ref, l.Custom, l.Imported = link.Ref{Key: key}, false, imported
		_, err := storetest.Put(t.Context(), h.DB, l)
		h.Check(err)
	}
	for path, want := range map[string]string{
		"spring-sale": "Spring-Sale", "SPRING-SALE+": "Spring-Sale", "spring-sale?a=1#top": "Spring-Sale", "Lower": "lower",
		"docs/setup": "Docs", "DOCS/FAQ": "docs/faq", "lower/page": "", "aB1": "aB1", "ab1": "", "gEn3r8": "gEn3r8", "gen3r8": "",
	} {
		expectKeys(h, search.Filter{Search: "https://sho.rt/" + path}, want)
	}
	expectKeys(h, search.Filter{Search: "sho.rt/spring-sale"}, "Spring-Sale")
	expectKeys(h, search.Filter{Search: "https://sho.rt/spring-sale", Owner: "another"}, "")
	if got := keysOf(h.List(search.Filter{Search: "/spring-sale"})); !slices.Contains(got, "Spring-Sale") {
		t.Errorf("got %q", got)
	}
}

func TestFiltersCombine(t *testing.T) {
	h := creatortest.New(t)
	_, _, err := h.Domains.Add(t.Context(), creatortest.Admin(), "go.test", site.PagesPatch{})
	h.Check(err)
	create := func(key, domain string, s link.Settings) links.Result {
		time.Sleep(time.Millisecond) // so that each has a time of its own
		s.URL = key + ".test"
		return h.Create(links.Request{Key: key, Domain: domain, Settings: s})
	}
	edit := func(l links.Result, p links.Patch) {
		_, err := h.Editor.Edit(t.Context(), creatortest.Admin(), l.Ref, p, links.Precondition{})
		h.Check(err)
	}
	create("active", "", link.Settings{Tags: []string{"a", "B"}})
	second := create("scheduled", "go.test", link.Settings{Tags: []string{"a"}, StartsAt: time.Now().Add(time.Hour)})
	edit(create("expired", "", link.Settings{Tags: []string{"b"}}), links.Patch{Fields: []string{"expires_at"}, Values: link.Settings{ExpiresAt: time.Unix(1, 0)}})
	fourth := create("disabled", "go.test", link.Settings{Tags: []string{"b", "a"}})
	edit(fourth, links.Patch{Disabled: new(true)})
	create("blocked", "", link.Settings{})
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), create("deleted", "", link.Settings{Tags: []string{"a", "b"}}).Ref, links.Precondition{}))
	_, _, err = h.Blocks.Add(t.Context(), creatortest.Admin(), "blocked.test", "", "")
	h.Check(err)

	for _, state := range search.States() {
		expectKeys(h, search.Filter{State: state}, string(state))
	}
	expectKeys(h, search.Filter{Tags: []string{"A", "b"}}, "disabled active")
	expectKeys(h, search.Filter{State: link.Deleted, Tags: []string{"a"}, Search: "elet", URL: "deleted.test", CreatedBy: "m"}, "deleted")
	expectKeys(h, search.Filter{CreatedBy: "a"}, "")
	expectKeys(h, search.Filter{Domain: "GO.test"}, "disabled scheduled")
	expectKeys(h, search.Filter{Domain: "default", Tags: []string{"b"}}, "expired active")
	expectKeys(h, search.Filter{Domain: "sho.rt", Search: "ed", State: link.Blocked}, "blocked")
	expectKeys(h, search.Filter{CreatedFrom: second.CreatedAt, CreatedTo: fourth.CreatedAt}, "expired scheduled")
	expectKeys(h, search.Filter{CreatedFrom: second.CreatedAt.Add(1), CreatedTo: fourth.CreatedAt.Add(1)}, "disabled expired")
}

func TestTagsAreThoseInUseByTheCaller(t *testing.T) {
	h := creatortest.New(t)
	create := func(tags ...string) link.Ref {
		return h.Create(links.Request{NoReuse: true, Settings: link.Settings{URL: "a.test", Tags: tags}}).Ref
	}
	create("oldest", "ads")
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), create("deleted"), links.Precondition{}))
	_, editErr := h.Editor.Edit(t.Context(), creatortest.Member(), create("removed"), links.Patch{Fields: []string{"tags"}}, links.Precondition{})
	h.Check(editErr)
	create("Zoo", "ADS")
	_, err := h.Maker.Create(t.Context(), creatortest.Admin(), links.Request{Settings: link.Settings{URL: "a.test", Tags: []string{"foreign"}}}, "")
	h.Check(err)

	page, err := h.Index.Tags(t.Context(), creatortest.Member(), "", "", true)
	if got := fmt.Sprint(page.Tags); got != "[{ADS {2 {0 0}}} {oldest {1 {0 0}}} {Zoo {1 {0 0}}}]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAListByClicksPagesWithCursorsOfItsOwn(t *testing.T) {
	h := creatortest.New(t)
	for key, clicks := range map[string]int{"a": 1, "b": 3, "c": 0, "d": 2} {
		h.Click(time.Now(), slices.Repeat([]link.Link{h.Create(links.Request{Key: key, Settings: link.Settings{URL: "a.test"}}).Link}, clicks)...)
	}
	all, err := h.Index.Select(t.Context(), creatortest.Member(), search.Filter{})
	h.Check(err)
	first, err := all.Page(t.Context(), "clicks", "", 2)
	h.Check(err)
	second, err := all.Page(t.Context(), "clicks", first.Next, 2)
	if got := keysOf(append(first.Links, second.Links...)); fmt.Sprint(got) != "[b d a c]" || second.Next != "" || err != nil {
		t.Errorf("got %v and the cursor %q, %v", got, second.Next, err)
	}
	_, err = all.Page(t.Context(), "created", first.Next, 2)
	h.Refused(link.Invalid, err)
	expectKeys(h, search.Filter{Clicked: new(false)}, "c")
}

func TestACursorComesBackWhole(t *testing.T) {
	at := store.Position{At: link.FromMillis(1 << 40), ID: link.NewID()}
	for _, want := range []store.Cursor{{}, {Position: at}, {Position: at, Count: link.Count{Clicks: 256}}, {Position: store.Position{At: at.At}, Guessed: at}} {
		if got, err := search.ParseCursor(search.FormatCursor(want, store.ByTime), store.ByTime); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}
