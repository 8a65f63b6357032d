package bulk_test

import (
	"slices"
	"strings"
	"testing"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
)

func replace(from, to string) links.BulkEdit {
	return links.BulkEdit{Replace: &links.Replacement{From: from, To: to}}
}

func setURL(url string) links.BulkEdit {
	return patch(links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: url}})
}

func splitOf(a, b string) []link.Variant {
	return []link.Variant{{URL: a, Weight: 1}, {URL: b, Weight: 1}}
}

func TestAReplacementChangesOnlyTheStartOfATargetAndOnlyOnce(t *testing.T) {
	h := creatortest.New(t)
	h.Site.Schemes = link.Schemes{"myapp"}
	_, _, err := h.Blocks.Add(t.Context(), creatortest.Admin(), "new.test", "/bad", "")
	h.Check(err)
	h.Create(links.Request{Key: "docs/intro", Settings: link.Settings{URL: "a.test"}})
	for _, c := range []struct{ from, to, target, want, refusal string }{
		{from: "OLD.test", to: "New.test", target: "https://old.test/A%2fb//c?x=%41&y=+#Top", want: "https://new.test/A%2fb//c?x=%41&y=+#Top"},
		{from: "bücher.test", to: "http://bøker.test", target: "https://bücher.test/1", want: "http://xn--bker-gra.test/1"},
		{from: "old.test", to: "new.test/shop", target: "https://old.test/hat", want: "https://new.test/shop/hat"},
		{from: "old.test", to: "new.test/shop/", target: "https://old.test/hat", want: "https://new.test/shop/hat"},
		{from: "old.test/shop", to: "new.test", target: "https://old.test/shop/hat", want: "https://new.test/hat"},
		{from: "old.test/shop/", to: "new.test", target: "https://old.test/shop//hat", want: "https://new.test//hat"},
		{from: "old.test/shop", to: "new.test", target: "https://old.test/shop.evil.test", want: "https://new.test/.evil.test"},
		{from: "old.test/shop", to: "new.test", target: "https://old.test/shop@evil.test", want: "https://new.test/@evil.test"},
		{from: "old.test/p?id=", to: "new.test/item/", target: "https://old.test/p?id=7", want: "https://new.test/item/7"},
		{from: "old.test/a", to: "old.test/a/b", target: "https://old.test/a/x", want: "https://old.test/a/b/x"},
		{from: "old.test", to: "old.test/en", target: "https://old.test/english", want: "https://old.test/en/english"},
		{from: "old.test/a/b", to: "old.test/a", target: "https://old.test/a/b/x", want: "https://old.test/a/x"},

		{from: "https://old.test", to: "new.test", target: "https://old.test.evil.test/"},
		{from: "https://old.test", to: "new.test", target: "https://old.test:8443/"},
		{from: "https://old.test", to: "new.test", target: "https://old.test@evil.test/"},
		{from: "old.test", to: "new.test", target: "https://a.test/?next=https://old.test/"},
		{from: "myapp://old", to: "myapp://new", target: "myapp://older/x"},

		{from: "old.test/a/b", to: "old.test/a", target: "https://old.test/a/b/b/x", refusal: "invalid"},
		{from: "myapp://old/a", to: "myapp://new", target: "myapp://old/a.evil", refusal: "invalid"},
		{from: "old.test/a", to: "new.test/b/", target: "https://old.test/a../x", refusal: "invalid"},
		{from: "old.test", to: "new.test", target: "https://old.test/bad", refusal: "target_blocked"},
		{from: "old.test", to: "sho.rt", target: "https://old.test/docs/intro", refusal: "invalid"},
		{from: "old.test", to: "new.test/longer", target: "https://old.test/" + strings.Repeat("x", link.MaxTargetBytes-20), refusal: "limit_exceeded"},
	} {
		t.Logf("%s to %s in %.60s", c.from, c.to, c.target)
		l := h.Create(links.Request{Settings: link.Settings{URL: c.target}, NoReuse: true})
		first, again := "{1 1 0} []", "{1 0 0} []"
		if c.refusal != "" {
			again = "{1 0 1} [" + l.Key + " " + c.refusal + "]"
		}
		if c.want == "" {
			first, c.want = again, l.URL
		}
		for run, want := range []string{first, first, again} {
			update := bulk.Update{Refs: []link.Ref{l.Ref}, BulkEdit: replace(c.from, c.to)}
			update.DryRun = run == 0
			expectUpdate(h, creatortest.Member(), update, want)
		}
		if got := h.Get(l.Key).URL; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAReplacementReachesEveryTargetButThoseThatTheUpdateSets(t *testing.T) {
	h := creatortest.New(t)
	ios := link.Condition{Systems: []string{"ios"}}
	h.Create(links.Request{Key: "a", Password: "secret", Settings: link.Settings{URL: "old.test/1", Tags: []string{"spring"}, Options: link.Options{
		Rules: []link.Rule{{If: ios, URL: "old.test/2"}, {If: ios, Split: splitOf("old.test/3", "other.test/4")}},
		Split: splitOf("old.test/5", "old.test/6"), ExpiredURL: "old.test/7",
	}}})
	expectTargets := func(host, expired string) {
		t.Helper()
		want := []string{host + "/1", host + "/2", host + "/3", "https://other.test/4", host + "/5", host + "/6", expired}
		if l := h.Get("a"); !slices.Equal(l.Targets(), want) || l.PasswordHash == "" {
			t.Errorf("got %+v, want %v behind the password", l.Settings, want)
		}
	}
	expectUpdate(h, creatortest.Member(), bulk.Update{Filter: spring(), BulkEdit: replace("old.test", "new.test")}, "{1 1 0} []")
	expectTargets("https://new.test", "https://new.test/7")

	update := bulk.Update{Filter: spring(), BulkEdit: replace("new.test", "newer.test")}
	update.Fields, update.Values.ExpiredURL = []string{"expired_url"}, "new.test/over"
	expectUpdate(h, creatortest.Member(), update, "{1 1 0} []")
	expectUpdate(h, creatortest.Member(), update, "{1 0 0} []")
	expectTargets("https://newer.test", "https://new.test/over")
}

func TestAnUpdateWarnsOfANewURLThatASplitOverrides(t *testing.T) {
	h := creatortest.New(t)
	h.Create(links.Request{Key: "plain", Settings: link.Settings{URL: "a.test"}})
	h.Create(links.Request{Key: "split", Settings: link.Settings{URL: "a.test", Options: link.Options{Split: splitOf("x.test", "y.test")}}})
	all := search.Filter{Owner: "shop"}
	expectUpdate(h, creatortest.Member(), bulk.Update{Filter: all, BulkEdit: setURL("b.test"), Expect: new(int64(2))}, "{2 2 0} [split warning]")
	expectUpdate(h, creatortest.Member(), bulk.Update{Filter: all, BulkEdit: replace("b.test", "c.test")}, "{2 2 0} [split warning]")
	expectUpdate(h, creatortest.Member(), bulk.Update{Filter: all, BulkEdit: replace("x.test", "z.test")}, "{2 1 0} []")
	withoutSplit := patch(links.Patch{Fields: []string{"url", "split"}, Values: link.Settings{URL: "d.test"}})
	expectUpdate(h, creatortest.Member(), bulk.Update{Filter: all, BulkEdit: withoutSplit}, "{2 2 0} []")
}
