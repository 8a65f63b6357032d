package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed/geoip"
)

const (
	chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	iphone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)

// browse sends a browser's request, whose headers may be added to or replaced.
func (f fixture) browse(method, url string, headers ...string) {
	f.Helper()
	if a, err := f.send(method, url, "", append([]string{"User-Agent", chrome}, headers...)...); err != nil || a.status >= 400 {
		f.Fatalf("%s: %+v, %v", url, a, err)
	}
}

// awaitStats waits until a link's statistics read as want, for the 15 seconds that are promised.
func (u user) awaitStats(l client.Link, want string, describe func(client.Stats) string) {
	u.Helper()
	u.check(within(15*time.Second, func() error {
		s, err := u.Stats(u.Context(), l.Ref(), client.StatsQuery{})
		if got := describe(s); err == nil && got != want {
			return fmt.Errorf("got %s\nwant %s", got, want)
		}
		return err
	}))
}

func TestAClickShowsWithinFifteenSecondsAndWhatIsNoClickNever(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		l := u.create(client.CreateRequest{URL: "example.com", Key: unique()})
		first, last := f.Redirectors[0].Public+"/", f.Redirectors[len(f.Redirectors)-1].Public+"/"
		f.browse("HEAD", first+l.Key)
		f.browse("GET", first+l.Key+"+")
		f.browse("GET", first+l.Key, "Sec-Purpose", "prefetch;prerender")
		f.browse("GET", first+l.Key, "Purpose", "prefetch")
		f.browse("GET", first+l.Key, "X-Purpose", "preview")
		f.browse("GET", first+l.Key, "User-Agent", "Slackbot-LinkExpanding 1.0")
		f.browse("GET", first+l.Key, "Referer", "https://www.news.example/story?id=1", "CF-IPCountry", "NO")
		f.browse("GET", last+strings.ToUpper(l.Key), "Referer", "https://news.example/")
		f.browse("GET", last+l.Key, "User-Agent", iphone)

		u.awaitStats(l, "3 1 [{news.example 2} {direct 1}] [{unknown 3}] [{Desktop 2} {Mobile 1}] [{Chrome 2} {Safari 1}] [{Windows 2} {iOS 1}]", func(s client.Stats) string {
			return fmt.Sprint(s.Clicks, s.BotClicks, s.Referrers, s.Countries, s.Devices, s.Browsers, s.Systems)
		})
		page, err := u.List(f.Context(), client.Query{})
		f.check(err)
		for _, got := range []client.Link{
			page.Links[0], u.expect(200, "GET", "/links/"+l.Key, ""), u.create(client.CreateRequest{URL: l.URL, Key: l.Key}), u.edit(l, client.Patch{Title: new("x")}),
		} {
			if got.Clicks != 3 {
				f.Errorf("the link has %d clicks", got.Clicks)
			}
		}
		overview := func(who user, q client.OverviewQuery) client.Overview {
			o, err := who.Overview(f.Context(), q)
			f.check(err)
			return o
		}
		f.eventually(time.Minute, func() error {
			if o := overview(u, client.OverviewQuery{Period: "month"}); o.Clicks != 3 || o.BotClicks != 1 || len(o.Series) != 30 || !o.Approximate ||
				len(o.TopLinks) != 1 || o.TopLinks[0].ShortURL != l.ShortURL || o.TopLinks[0].Clicks != 3 {
				return fmt.Errorf("the overview is %+v", o)
			}
			return nil
		})
		site, theirs, none := overview(f.admin(), client.OverviewQuery{}), overview(f.admin(), client.OverviewQuery{Owner: u.owner}), overview(f.member(), client.OverviewQuery{})
		if site.Owner != "" || site.Clicks < 3 || theirs.Clicks != 3 || none.Clicks != 0 || len(none.TopLinks) > 0 {
			f.Errorf("the site has %d clicks, the owner %d, and another owner %d", site.Clicks, theirs.Clicks, none.Clicks)
		}

		// A key that is used again is a new link, with no past.
		f.check(u.Delete(f.Context(), l.Ref()))
		again := u.create(client.CreateRequest{URL: "example.org", Key: l.Key})
		u.awaitStats(again, "0 <nil>", func(s client.Stats) string { return fmt.Sprint(s.Clicks, s.FirstClickedAt) })
		if o := overview(u, client.OverviewQuery{}); o.Clicks != 3 || len(o.TopLinks) > 0 {
			f.Errorf("after the delete, the overview is %+v", o)
		}
	})
}

func TestTheCountryIsTheVisitorsAndOnlyATrustedProxyIsBelieved(t *testing.T) {
	t.Parallel()
	shared := bed.Address()
	for want, flags := range map[string][]string{
		"[{NO 2} {DE 1} {JP 1} {unknown 1}]": {"--trusted-proxy", "127.0.0.0/8", "--trusted-proxy", "10.0.0.0/8"},
		"[{unknown 2} {DE 1} {JP 1} {NO 1}]": {"--trusted-proxy", "127.0.0.1", "--redirect-listen", shared, "--api-listen", shared},
		"[{AQ 5}]":                           {"--trusted-proxy", "10.0.0.0/8"},
	} {
		data := t.TempDir()
		f := privateSingle(t, append(flags, "--geoip", geoip.File(t), "--country-header", "CF-IPCountry", "--click-flush", "100ms", "--data", data)...)
		l := f.admin().shorten()
		f.browse("GET", l.ShortURL, "X-Forwarded-For", "198.51.100.7, 203.0.113.77", "Referer", "http://203.0.113.77/")
		f.browse("GET", l.ShortURL, "X-Forwarded-For", "203.0.113.77, 10.1.2.3", "CF-IPCountry", "XX")
		f.browse("GET", l.ShortURL, "X-Forwarded-For", "203.0.113.77", "CF-IPCountry", "de")
		f.browse("GET", l.ShortURL, "X-Forwarded-For", "2001:db8::1")
		f.browse("GET", l.ShortURL, "X-Forwarded-For", "192.0.2.1")
		f.admin().awaitStats(l, want, func(s client.Stats) string { return fmt.Sprint(s.Countries) })

		f.check(f.Creators[0].Stop())
		stored, err := os.ReadFile(filepath.Join(data, "billet.db"))
		if err != nil || !bytes.Contains(stored, []byte(l.URL)) || bytes.Contains(stored, []byte("203.0.113")) || strings.Contains(f.Creators[0].Output(), "203.0.113") {
			t.Errorf("an address was kept, or the store cannot be read: %v", err)
		}
	}
}

func TestARedirectorThatCountsNoClicksWritesNothing(t *testing.T) {
	t.Parallel()
	f := cluster(t)
	u := f.member()
	l, r := u.shorten(), f.startRedirector("--no-clicks", "--click-flush", "10ms")
	for range 50 {
		f.browse("GET", r.Public+"/"+l.Key)
	}
	for kind, wanted := range map[string]bool{"read": true, "write": false, "transaction": false} {
		if n, err := r.Metric(`billet_cassandra_query_duration_seconds_count{kind="` + kind + `"}`); err != nil || (n > 0) != wanted {
			t.Errorf("it made %v queries of the kind %s: %v", n, kind, err)
		}
	}
	f.check(r.Stop())
	u.awaitStats(l, "0", func(s client.Stats) string { return fmt.Sprint(s.Clicks) })
}
