package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/store"
	"billet/test/testbed/seeded"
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
	for _, text := range []string{"bazel zurich", "#bazel", "tag:github", "?!", "%q", "_x", "host:hub.com", "オビ", "sho.rt/Plan"} {
		expectKeys(h, search.Filter{Search: text}, "")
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
	_, _, err = h.Blocks.Add(t.Context(), creatortest.Admin(), "blocked.test", "", "")
	h.Check(err)

	for _, state := range search.States() {
		expectKeys(h, search.Filter{State: state}, string(state))
	}
	expectKeys(h, search.Filter{Tags: []string{"A", "b"}}, "disabled active")
	expectKeys(h, search.Filter{Domain: "GO.test"}, "disabled scheduled")
	expectKeys(h, search.Filter{Domain: "default", Tags: []string{"b"}}, "expired active")
	expectKeys(h, search.Filter{Domain: "sho.rt", Search: "ed", State: link.Blocked}, "blocked")
	expectKeys(h, search.Filter{CreatedFrom: second.CreatedAt, CreatedTo: fourth.CreatedAt}, "expired scheduled")
	expectKeys(h, search.Filter{CreatedFrom: second.CreatedAt.Add(1), CreatedTo: fourth.CreatedAt.Add(1)}, "disabled expired")
}

// fill makes n links that no search below is looking for.
func fill(h creatortest.Harness, n int, tags ...string) {
	rows := make([]links.Row, n)
	for i := range rows {
		rows[i].Request = links.Request{NoReuse: true, Settings: link.Settings{URL: "filler.test", Title: "common", Tags: tags}}
	}
	h.Check(h.Maker.CreateBatch(h.Context(), creatortest.Member(), rows, ""))
}

func TestPastItsBoundASearchFindsWholeTermsAtOnceAndSaysHowFarItLooked(t *testing.T) {
	h := creatortest.New(t)
	h.Index.ScanAtMost(20)
	h.Create(links.Request{Key: "oldest", Settings: link.Settings{URL: "docs.example.com/guide", Title: "common handbook", Tags: []string{"finance"}}})
	fill(h, 200, "busy")
	firstPage := func(f search.Filter) search.Page {
		page, err := h.Index.List(t.Context(), creatortest.Member(), f, "", 5)
		h.Check(err)
		return page
	}
	for _, text := range []string{"finance", "#Finance", "example.com", "https://docs.example.com", "docs.example.com/guide", "/oldest", "handbook"} {
		if page := firstPage(search.Filter{Search: text}); len(page.Links) != 1 || page.SearchedBackTo.IsZero() {
			t.Errorf("%s: the first page is %+v", text, page)
		}
		expectKeys(h, search.Filter{Search: text}, "oldest")
	}
	for _, f := range []search.Filter{{Tags: []string{"finance"}, Search: "common"}, {Tags: []string{"busy", "finance"}}, {URL: "docs.example.com/guide", Search: "omm"}} {
		if page := firstPage(f); page.Next != "" {
			t.Errorf("%+v needs a second page", f)
		}
	}

	page := firstPage(search.Filter{Search: "handb"})
	if newest := h.List(search.Filter{}); len(page.Links) != 0 || !page.SearchedBackTo.Equal(newest[19].CreatedAt) {
		t.Errorf("a part of a word gave %+v", page)
	}
	expectKeys(h, search.Filter{Search: "handb"}, "oldest")
}

func TestASearchReadsOnlyTheLinksThatMatch(t *testing.T) {
	h := creatortest.New(t)
	h.Create(links.Request{Key: "k", Settings: link.Settings{URL: "a.test", Title: "Handbook"}})
	fill(h, 100)
	h.DB.Calls = nil
	expectKeys(h, search.Filter{Search: "handb"}, "k")
	if len(h.DB.Calls) != 1 {
		t.Errorf("it made the calls %v", h.DB.Calls)
	}
}

func TestARequestIsBoundedAmongEntriesWhoseCreatesNeverFinished(t *testing.T) {
	h := creatortest.New(t)
	h.Index.ScanAtMost(100)
	oldest := h.Create(creatortest.To("example.com"))
	for range 120 {
		l := link.Link{Ref: oldest.Ref, ID: link.NewID(), Owner: creatortest.Member().Owner, CreatedAt: link.Now()}
		h.DB.AddHint(l, store.TermsOf(l)...)
	}
	h.DB.Calls = nil
	page, err := h.Index.List(t.Context(), creatortest.Member(), search.Filter{}, "", 10)
	if len(page.Links) != 0 || page.Next == "" || len(h.DB.Calls) != 100 {
		t.Fatalf("got %+v, %v after %d reads", page, err, len(h.DB.Calls))
	}
	expectKeys(h, search.Filter{}, oldest.Key)
}

func TestPagingASearchGivesEachMatchOnceWhateverTheBounds(t *testing.T) {
	h := creatortest.New(t)
	titles := []string{"other", "news", "other", "newsletter", "other", "other", "renews"}
	for i := range 70 {
		h.Create(links.Request{Key: fmt.Sprint("k", i), Settings: link.Settings{URL: "a.test", Title: titles[i%7], Tags: []string{fmt.Sprint("t", i%2)}}})
	}
	all := h.List(search.Filter{})
	seeded.Check(t, 60, func(t *rapid.T) {
		h.Index.ScanAtMost(rapid.IntRange(1, 80).Draw(t, "bound"))
		f := search.Filter{Search: "news", Tags: rapid.SampledFrom([][]string{nil, {"t0"}}).Draw(t, "tags")}
		var got []string
		for cursor, more := "", true; more; more = cursor != "" {
			limit := rapid.IntRange(1, 12).Draw(t, "limit")
			page, err := h.Index.List(t.Context(), creatortest.Member(), f, cursor, limit)
			if err != nil || len(page.Links) > limit {
				t.Fatalf("got %d links, %v", len(page.Links), err)
			}
			got, cursor = append(got, keysOf(page.Links)...), page.Next
		}
		want := keysOf(slices.DeleteFunc(slices.Clone(all), func(l link.Counted) bool { return l.Title == "other" || f.Tags != nil && l.Tags[0] != "t0" }))
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTagsAreThoseInUseByTheCaller(t *testing.T) {
	h := creatortest.New(t)
	create := func(tags ...string) link.Ref {
		return h.Create(links.Request{NoReuse: true, Settings: link.Settings{URL: "a.test", Tags: tags}}).Ref
	}
	create("oldest", "ads")
	fill(h, 10)
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), create("deleted"), links.Precondition{}))
	_, editErr := h.Editor.Edit(t.Context(), creatortest.Member(), create("removed"), links.Patch{Fields: []string{"tags"}}, links.Precondition{})
	h.Check(editErr)
	create("Zoo", "ADS")
	_, err := h.Maker.Create(t.Context(), creatortest.Admin(), links.Request{Settings: link.Settings{URL: "a.test", Tags: []string{"foreign"}}}, "")
	h.Check(err)

	expect := func(cursor, want string) search.TagPage {
		t.Helper()
		page, err := h.Index.Tags(t.Context(), creatortest.Member(), "", cursor)
		if got := strings.Join(page.Names, " "); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		return page
	}
	expect("", "ADS oldest Zoo")
	h.Index.ScanAtMost(2)
	expect(expect("", "ADS Zoo").Next, "ads oldest")
}
