package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"billet/client"
	"billet/internal/testbed"
)

const (
	chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	iphone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)

// browse sends a browser's request, whose headers may be added to or replaced.
func (w world) browse(method, url string, headers ...string) {
	w.Helper()
	if a, err := send(w.Context(), method, url, "", append([]string{"User-Agent", chrome}, headers...)...); err != nil || a.status >= 400 {
		w.Fatalf("%s: %+v, %v", url, a, err)
	}
}

// shows waits until a link's statistics read as want, for the 15 seconds that are promised.
func (u user) shows(l client.Link, want string, describe func(client.Stats) string) {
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
	everywhere(t, func(w world) {
		u := w.member()
		l := u.create(client.CreateRequest{URL: "example.com", Key: unique()})
		first, last := w.Redirectors[0].Public+"/", w.Redirectors[len(w.Redirectors)-1].Public+"/"
		w.browse("HEAD", first+l.Key)
		w.browse("GET", first+l.Key+"+")
		w.browse("GET", first+l.Key, "Sec-Purpose", "prefetch;prerender")
		w.browse("GET", first+l.Key, "Purpose", "prefetch")
		w.browse("GET", first+l.Key, "X-Purpose", "preview")
		w.browse("GET", first+l.Key, "User-Agent", "Slackbot-LinkExpanding 1.0")
		w.browse("GET", first+l.Key, "Referer", "https://www.news.example/story?id=1", "CF-IPCountry", "NO")
		w.browse("GET", last+strings.ToUpper(l.Key), "Referer", "https://news.example/")
		w.browse("GET", last+l.Key, "User-Agent", iphone)

		u.shows(l, "3 1 [{news.example 2} {direct 1}] [{unknown 3}] [{Desktop 2} {Mobile 1}] [{Chrome 2} {Safari 1}] [{Windows 2} {iOS 1}]", func(s client.Stats) string {
			return fmt.Sprint(s.Clicks, s.BotClicks, s.Referrers, s.Countries, s.Devices, s.Browsers, s.Systems)
		})
		page, err := u.List(w.Context(), client.Query{})
		w.check(err)
		for _, got := range []client.Link{
			page.Links[0], u.expect(200, "GET", "/links/"+l.Key, ""), u.create(client.CreateRequest{URL: l.URL, Key: l.Key}), u.edit(l, client.Patch{Title: new("x")}),
		} {
			if got.Clicks != 3 {
				w.Errorf("the link has %d clicks", got.Clicks)
			}
		}
		overview := func(who user, q client.OverviewQuery) client.Overview {
			o, err := who.Overview(w.Context(), q)
			w.check(err)
			return o
		}
		w.eventually(time.Minute, func() error {
			if o := overview(u, client.OverviewQuery{Period: "month"}); o.Clicks != 3 || o.BotClicks != 1 || len(o.Series) != 30 || !o.Approximate ||
				len(o.TopLinks) != 1 || o.TopLinks[0].ShortURL != l.ShortURL || o.TopLinks[0].Clicks != 3 {
				return fmt.Errorf("the overview is %+v", o)
			}
			return nil
		})
		site, theirs, none := overview(w.admin(), client.OverviewQuery{}), overview(w.admin(), client.OverviewQuery{Owner: u.owner}), overview(w.member(), client.OverviewQuery{})
		if site.Owner != "" || site.Clicks < 3 || theirs.Clicks != 3 || none.Clicks != 0 || len(none.TopLinks) > 0 {
			w.Errorf("the site has %d clicks, the owner %d, and another owner %d", site.Clicks, theirs.Clicks, none.Clicks)
		}

		// A key that is used again is a new link, with no past.
		w.check(u.Delete(w.Context(), l.Ref()))
		again := u.create(client.CreateRequest{URL: "example.org", Key: l.Key})
		u.shows(again, "0 <nil>", func(s client.Stats) string { return fmt.Sprint(s.Clicks, s.FirstClickedAt) })
		if o := overview(u, client.OverviewQuery{}); o.Clicks != 3 || len(o.TopLinks) > 0 {
			w.Errorf("after the delete, the overview is %+v", o)
		}
	})
}

func (w world) countryFile() string {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test-Country", IncludeReservedNetworks: true})
	w.check(err)
	for cidr, record := range map[string]mmdbtype.Map{
		"203.0.113.0/24":  {"country": mmdbtype.Map{"iso_code": mmdbtype.String("NO")}},
		"198.51.100.0/24": {"country": mmdbtype.Map{"iso_code": mmdbtype.String("BR")}},
		"127.0.0.0/8":     {"country": mmdbtype.Map{"iso_code": mmdbtype.String("AQ")}},
		"2001:db8::/32":   {"country": mmdbtype.String("Japan"), "country_code": mmdbtype.String("JP")},
	} {
		_, network, err := net.ParseCIDR(cidr)
		w.check(errors.Join(err, tree.Insert(network, record)))
	}
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	path := filepath.Join(w.TempDir(), "countries.mmdb")
	w.check(errors.Join(err, os.WriteFile(path, file.Bytes(), 0o600)))
	return path
}

func TestTheCountryIsTheVisitorsAndOnlyATrustedProxyIsBelieved(t *testing.T) {
	shared := bed.Address()
	for want, flags := range map[string][]string{
		"[{NO 2} {DE 1} {JP 1} {unknown 1}]": {"--trusted-proxy", "127.0.0.0/8", "--trusted-proxy", "10.0.0.0/8"},
		"[{unknown 2} {DE 1} {JP 1} {NO 1}]": {"--trusted-proxy", "127.0.0.1", "--redirect-listen", shared, "--api-listen", shared},
		"[{AQ 5}]":                           {"--trusted-proxy", "10.0.0.0/8"},
	} {
		data := t.TempDir()
		w := fresh(t, append(flags, "--geoip", world{T: t}.countryFile(), "--country-header", "CF-IPCountry", "--click-flush", "100ms", "--data", data)...)
		l := w.admin().shorten()
		w.browse("GET", l.ShortURL, "X-Forwarded-For", "198.51.100.7, 203.0.113.77", "Referer", "http://203.0.113.77/")
		w.browse("GET", l.ShortURL, "X-Forwarded-For", "203.0.113.77, 10.1.2.3", "CF-IPCountry", "XX")
		w.browse("GET", l.ShortURL, "X-Forwarded-For", "203.0.113.77", "CF-IPCountry", "de")
		w.browse("GET", l.ShortURL, "X-Forwarded-For", "2001:db8::1")
		w.browse("GET", l.ShortURL, "X-Forwarded-For", "192.0.2.1")
		w.admin().shows(l, want, func(s client.Stats) string { return fmt.Sprint(s.Countries) })

		w.check(w.Creators[0].Stop())
		stored, err := os.ReadFile(filepath.Join(data, "billet.db"))
		if err != nil || !bytes.Contains(stored, []byte(l.URL)) || bytes.Contains(stored, []byte("203.0.113")) || strings.Contains(w.Creators[0].Output(), "203.0.113") {
			t.Errorf("an address was kept, or the store cannot be read: %v", err)
		}
	}
}

func TestARedirectorThatCountsNoClicksWritesNothing(t *testing.T) {
	w := cluster(t)
	u := w.member()
	l, r := u.shorten(), w.role("redirector", "--cassandra", w.Cassandra.Hosts(), "--no-clicks", "--click-flush", "10ms")
	w.check(r.Start())
	for range 50 {
		w.browse("GET", r.Public+"/"+l.Key)
	}
	if page, err := r.Get("/metrics"); !strings.Contains(page, `seconds_count{kind="read"}`) || strings.Contains(page, `seconds_count{kind="write"}`) {
		t.Errorf("it has written, or not read: %v", err)
	}
	w.check(r.Stop())
	u.shows(l, "0", func(s client.Stats) string { return fmt.Sprint(s.Clicks) })
}

// crowd is a thousand links, and the clicks that they have really had.
type crowd struct {
	user
	links []client.Link
	truth []int64
}

// clicks sends n through each redirector, over 16 connections each. The
// requests are pipelined, which keeps the client from being the slow part.
func (c *crowd) clicks(n int, redirectors ...*testbed.Billet) {
	c.Helper()
	const connections = 16
	requests := make([]bytes.Buffer, connections*len(redirectors))
	for i := range n * len(redirectors) {
		// Every link gets some, and a few get most.
		pick := i / 2 % len(c.links)
		if i%2 == 1 {
			pick = i % 7
		}
		c.truth[pick]++
		fmt.Fprintf(&requests[i/3%len(requests)], "GET /%s HTTP/1.1\r\nHost: x\r\nUser-Agent: %s\r\n\r\n", c.links[pick].Key, chrome)
	}
	c.inParallel(len(requests), len(requests), func(i int) error {
		conn, err := net.Dial("tcp", strings.TrimPrefix(redirectors[i%len(redirectors)].Public, "http://"))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		left := bytes.Count(requests[i].Bytes(), []byte("GET /"))
		go func() { _, _ = io.Copy(conn, &requests[i]) }() // a failure shows as missing answers
		for answers := bufio.NewScanner(conn); left > 0 && answers.Scan(); {
			if line := answers.Text(); line == "HTTP/1.1 302 Found" {
				left--
			} else if strings.HasPrefix(line, "HTTP/") {
				return errors.New(line)
			}
		}
		if left > 0 {
			return fmt.Errorf("%d requests got no answer", left)
		}
		return nil
	})
}

// stored checks that each link's clicks lie between those of least and the truth.
func (c *crowd) stored(least []int64) error {
	page, err := c.List(c.Context(), client.Query{Limit: len(c.links)})
	if err != nil {
		return err
	}
	got := map[string]int64{}
	for _, l := range page.Links {
		got[l.Key] = l.Clicks
	}
	for i, l := range c.links {
		if got[l.Key] > c.truth[i] {
			c.Fatalf("link %d has %d clicks stored, but only had %d", i, got[l.Key], c.truth[i])
		}
		if got[l.Key] < least[i] {
			return fmt.Errorf("link %d has %d clicks stored, want at least %d", i, got[l.Key], least[i])
		}
	}
	return nil
}

// settle waits until the redirectors have stored everything, and checks every link.
func (c *crowd) settle(redirectors ...*testbed.Billet) {
	c.Helper()
	c.eventually(2*time.Minute, func() error {
		for _, r := range redirectors {
			if waiting := c.metric(r, "billet_clicks_waiting"); waiting > 0 {
				return fmt.Errorf("%v clicks wait in %s", waiting, r.Name)
			}
		}
		return c.stored(c.truth)
	})
}

func TestClicksAddUpExactlyThroughRestartsAndOutages(t *testing.T) {
	w := cluster(t)
	c := &crowd{user: w.member(), truth: make([]int64, 1000)}
	c.links = c.many(1000)
	var pair []*testbed.Billet
	for range 2 {
		pair = append(pair, w.role("redirector", "--cassandra", w.Cassandra.Hosts(), "--click-flush", "1s"))
		w.check(pair[len(pair)-1].Start())
		w.through(pair[len(pair)-1]).allLead(c.links) // as bots, which are not clicks
	}
	failedAttempts := func(more float64) func() error {
		const series = `billet_cassandra_query_errors_total{kind="write"}`
		before := w.metric(pair[0], series)
		return func() error {
			if w.metric(pair[0], series) < before+more {
				return errors.New("no write has failed yet")
			}
			return nil
		}
	}

	c.clicks(100_000, pair...)
	c.settle(pair...)

	t.Log("a clean restart")
	c.clicks(5000, pair...)
	w.check(errors.Join(pair[0].Stop(), pair[0].Start()))
	c.clicks(5000, pair...)
	c.settle(pair...)

	t.Log("flushes that time out, are repeated, and then all arrive")
	timedOut := failedAttempts(20)
	w.eachNode((*testbed.Process).Freeze)
	defer w.eachNode((*testbed.Process).Thaw)
	c.clicks(5000, pair...)
	w.eventually(time.Minute, timedOut)
	c.clicks(5000, pair...)
	w.eachNode((*testbed.Process).Thaw)
	c.settle(pair...)

	t.Log("an outage")
	w.withoutCassandra(func() {
		failed := failedAttempts(1)
		c.clicks(5000, pair...)
		w.eventually(time.Minute, failed)
		c.clicks(5000, pair...)
	})
	c.settle(pair...)
	for _, r := range pair {
		if lost := w.metric(r, "billet_clicks_lost_total"); lost > 0 {
			t.Errorf("%s lost %v clicks", r.Name, lost)
		}
	}

	t.Log("kill -9 loses only what came after the last flush")
	c.clicks(5000, pair[0])
	c.settle(pair[0])
	flushed := append([]int64{}, c.truth...)
	c.clicks(5000, pair[0])
	pair[0].Kill()
	w.check(pair[0].Start())
	w.check(c.stored(flushed))
}
