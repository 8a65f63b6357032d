package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func TestLinksAreFoundByTagKeyHostAndTitle(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, stem := f.member(), unique()
		host := stem + ".example"
		links := map[string]client.Link{}
		for _, req := range []client.CreateRequest{
			{Key: "a", URL: "https://" + host + "/x", Title: "Spring Sale: Straße & café", Tags: []string{"Ads", "q1"}},
			{Key: "b", URL: "https://www." + host + "/", Title: "sale", Tags: []string{"ads"}},
			{Key: "c", URL: "https://deep.docs." + host + ":8443/", Title: "1 2 3 4 5 6 7 eighth ninth"},
			{Key: "d", URL: "https://not" + host + "/", Title: "About " + stem + "a"},
			{Key: "e", URL: "https://shop.co.uk/" + strings.Repeat("hay", 1000) + "needle", Title: "moves", Tags: []string{"before"}},
			{Key: "f", URL: "https://other.co.uk/", Title: "deleted sale", Tags: []string{"ads"}},
		} {
			name := req.Key
			req.Key = stem + name
			time.Sleep(time.Millisecond) // so that each has a time of its own
			links[name] = u.create(req)
		}
		f.member().create(client.CreateRequest{URL: "https://" + host + "/x", Key: stem + "z", Title: "sale", Tags: []string{"ads"}})
		u.edit(links["e"], client.Patch{Title: new("moved sale"), Tags: &[]string{"after"}})
		u.viaCreator(1).edit(links["d"], client.Patch{Disabled: new(true)})
		f.check(u.Delete(f.Context(), links["f"].Ref()))

		expect := func(who user, q client.Query, want string) {
			f.Helper()
			for _, q.Limit = range []int{1, 50} {
				if got := strings.ReplaceAll(strings.Join(who.listKeys(q), ""), stem, ""); got != want {
					f.Errorf("%+v: got %q, want %q", q, got, want)
				}
			}
		}
		for q, want := range map[client.Query]string{
			{}: "edcba", {Tag: "ADS"}: "ba", {Tag: "before"}: "", {Tag: "after"}: "e",
			{Search: "SALE"}: "eba", {Search: "café, spring"}: "a", {Search: "strasse"}: "a", {Search: "spring winter"}: "", {Search: "moves"}: "",
			{Search: "eighth"}: "c", {Search: "ninth"}: "c", {Search: "CAFE"}: "a", {Search: "#aft"}: "e", {Search: "?!"}: "",
			{Search: host}: "dcba", {Search: "host:" + host}: "cba", {Search: "WWW." + host}: "b", {Search: "docs." + host}: "c", {Search: "shop.co.uk"}: "e",
			{Search: stem + "a"}: "da", {Search: stem + "z"}: "", {Search: stem + "f"}: "",
			{Search: links["b"].ShortURL}: "b", {Search: host + "/x"}: "a",
			{Search: "sale", Tag: "q1"}: "a", {URL: host + "/x", Tag: "after"}: "",
			{Tag: "ads", Tags: &[]string{"q1"}}: "a", {State: "disabled"}: "d", {Domain: "default", Search: ":8443/"}: "c", {Search: "needle"}: "e",
			{State: "deleted"}: "f", {State: "deleted", Tag: "ads", Search: "host:other.co.uk"}: "f", {CreatedBy: links["a"].CreatedBy, Tag: "ads"}: "ba", {CreatedBy: "nobody"}: "",
			{CreatedFrom: links["b"].CreatedAt, CreatedTo: links["d"].CreatedAt}: "cb",
		} {
			expect(u, q, want)
		}
		expect(f.admin(), client.Query{Search: "host:" + host}, "zcba")
		expect(f.admin(), client.Query{URL: host + "/x"}, "za")
		expect(f.admin(), client.Query{Owner: u.owner}, "edcba")
		if tags, err := u.Tags(f.Context(), ""); !slices.Equal(tags, []client.Tag{{Name: "ads"}, {Name: "after"}, {Name: "q1"}}) {
			f.Errorf("the tags are %v, %v", tags, err)
		}
	})
}

func TestPagingNeitherRepeatsNorSkipsWhileLinksAreMadeAndEdited(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		reqs := make([]client.CreateRequest, 120)
		for i := range reqs {
			reqs[i].URL = fmt.Sprint("example.com/", i)
		}
		_, err := u.CreateBatch(f.Context(), reqs) // so that many share a millisecond
		f.check(err)
		whole, err := u.List(f.Context(), client.Query{Limit: 120})
		if err != nil || len(whole.Links) != 120 || whole.NextCursor != "" ||
			!slices.IsSortedFunc(whole.Links, func(a, b client.Link) int { return b.CreatedAt.Compare(a.CreatedAt) }) {
			f.Fatalf("got %d links, the cursor %q, %v", len(whole.Links), whole.NextCursor, err)
		}

		seen := 0
		for q := (client.Query{Limit: 7}); seen == 0 || q.Cursor != ""; {
			page, err := u.viaCreator(seen).List(f.Context(), q)
			f.check(err)
			for _, l := range page.Links {
				if seen == 120 || l.Key != whole.Links[seen].Key {
					f.Fatalf("link number %d is %s", seen, l.Key)
				}
				seen++
			}
			q.Cursor = page.NextCursor
			u.shorten()
			u.edit(whole.Links[(seen*37)%120], client.Patch{Title: new(unique())})
		}
		if seen != 120 {
			f.Errorf("paging ended after %d links", seen)
		}
	})
}
