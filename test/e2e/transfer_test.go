package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/client"
	"billet/test/testbed"
)

func (u user) importFile(file string, created, existing int64) {
	u.Helper()
	sum, err := u.Import(u.Context(), strings.NewReader(file), client.ImportOptions{}, func(e client.ImportEvent) error {
		if e.Type == "failure" {
			return fmt.Errorf("line %d: %s", e.Line, e.Detail)
		}
		return nil
	})
	u.check(err)
	if sum.Created != created || sum.Existing != existing {
		u.Fatalf("got %+v, want %d created and %d there", sum, created, existing)
	}
}

func (u user) exportFile(format string) string {
	u.Helper()
	var out strings.Builder
	u.check(u.Export(u.Context(), &out, client.ExportOptions{Format: format}))
	return out.String()
}

// expectSameLines ignores the order of lines, which differs between the stores, and what an import adds to the site's history.
func (f fixture) expectSameLines(want, got string) {
	f.Helper()
	compared := func(export string) []string {
		return slices.DeleteFunc(slices.Sorted(strings.Lines(export)), func(line string) bool {
			return strings.HasPrefix(line, `{"type":"end"`) || strings.HasPrefix(line, `{"type":"site_change"`) && !strings.Contains(want, line)
		})
	}
	if diff := cmp.Diff(compared(want), compared(got)); diff != "" {
		f.Errorf("(-want +got)\n%.3000s", diff)
	}
}

func (f fixture) runBillet(args ...string) string {
	f.Helper()
	binary, err := bed.Binary()
	f.check(err)
	out, err := bed.Output(binary, args...)
	f.check(err)
	return out
}

func TestGrowingFromSQLiteToTheClusterAndBackKeepsEverything(t *testing.T) {
	databases, data := cluster(t), t.TempDir()
	small := privateSingle(t, "--data", data, "--keys", "sequential", "--click-flush", "50ms")
	backup, err := os.ReadFile("../../internal/transfer/testdata/format-1.jsonl")
	small.check(err)
	small.admin().importFile(string(backup), 4, 0)
	small.expectSameLines(string(backup), small.admin().exportFile(""))

	const yourlsLinks = 600 // more than a page of a walk
	yourls := "keyword,url,title,timestamp,ip,clicks\n"
	for i := range int64(yourlsLinks) {
		yourls += fmt.Sprintf("%s,https://example.com/%d,,%d-03-01 09:30:00,::1,%[2]d\n", strconv.FormatInt(i+1, 36), i, 2015+i%3)
	}
	u := small.member()
	u.importFile(yourls+"lapsed,https://example.com/lapsed,,,,\n", yourlsLinks+1, 0)
	u.edit(client.Link{Key: "lapsed"}, client.Patch{ExpiresAt: new(time.Now().AddDate(-1, 0, 0))})
	reused, deleted := u.shorten(), u.shorten()
	small.check(u.Delete(t.Context(), deleted.Ref()))
	_, err = small.send("GET", reused.ShortURL, "", "User-Agent", chrome, "Referer", "https://t.co/x")
	small.check(err)
	small.eventually(time.Minute, func() error {
		if o, err := u.Overview(t.Context(), client.OverviewQuery{}); o.Clicks != 1 {
			return errors.Join(err, errors.New("the click is not stored"))
		}
		return nil
	})
	first := small.admin().exportFile("jsonl")

	const name = "grown"
	stores := []string{"--cassandra", databases.Cassandra.Hosts(), "--keyspace", name, "--mysql", databases.MySQL[0].DSN(name), "--mysql", databases.MySQL[1].DSN(name)}
	databases.runBillet(append([]string{"migrate"}, stores...)...)
	big := privateSingle(t, append(stores, "--keys", "sequential")...)
	const links = 4 + yourlsLinks + 3
	big.admin().importFile(first, links, 0)
	second := big.admin().exportFile("jsonl")
	big.expectSameLines(first, second)
	back := privateSingle(t)
	back.admin().importFile(second, links, 0)
	back.expectSameLines(first, back.admin().exportFile("jsonl"))

	// The same token gets the same answers.
	grown := big.as(u.owner, u.token, 0)
	for _, path := range []string{"/links/" + reused.Key + "/stats?to=2999-01-01&from=2998-12-31", "/links/z/stats?from=2015-01-01&to=2015-01-02"} {
		if was, is := u.call("GET", path, ""), grown.call("GET", path, ""); was.status != 200 || is.body != was.body {
			t.Errorf("%s was %s and is %s", path, was.body, is.body)
		}
	}
	stats, statsErr := big.admin().Stats(t.Context(), client.Ref{Domain: "go.example", Key: "sale"}, client.StatsQuery{})
	overview, err := grown.Overview(t.Context(), client.OverviewQuery{})
	big.check(errors.Join(statsErr, err))
	if stats.Clicks != 14 || stats.BotClicks != 3 || stats.Referrers[0].Name != "t.co" || len(overview.TopLinks) != 1 {
		t.Errorf("got %+v and %+v", stats.Referrers, overview)
	}
	if listed := grown.listKeys(client.Query{Limit: 1000}); len(listed) != yourlsLinks+2 || grown.create(client.CreateRequest{URL: reused.URL}).Key != reused.Key {
		t.Errorf("%d links are listed, or a repeat made another", len(listed))
	}
	big.check(errors.Join(big.redirects(reused), big.isGone(deleted), big.visit("", "/Z", 302, "https://example.com/34"), big.visit("", "/Ab3xYz", 410, ""),
		big.visit("go.example", "/sale", 308, "https://example.com/sale"), big.visit("old.example", "/sale2", 410, "")))

	// The counters of the new Billet start from 1, under the imported keys.
	for _, on := range []user{u, grown} {
		made := on.createMany(30)
		on.allRedirect(made)
		if collisions := on.metric(on.Creators[0], "billet_key_collisions_total"); collisions > yourlsLinks/4 {
			t.Errorf("%v collisions: the creator tried the imported keys one by one, and did not raise the counters past them", collisions)
		}
	}
	grown.importFile(yourls, 0, yourlsLinks)

	for _, system := range []struct {
		fixture
		flags []string
	}{{big, stores}, {small, []string{"--data", data}}} {
		f := system.fixture
		if out := f.runBillet(append([]string{"purge", "--expired-for", "30d"}, system.flags...)...); !strings.HasPrefix(out, "Purged 1 of ") {
			t.Error(out)
		}
		f.check(f.visit("", "/lapsed", 410, ""))
		if strings.Contains(f.admin().exportFile("jsonl"), "example.com/lapsed") {
			t.Error("the target is still there")
		}
	}
	small.check(small.Creators[0].Stop())
	if file, err := os.ReadFile(filepath.Join(data, "billet.db")); err != nil || strings.Contains(string(file), "example.com/lapsed") {
		t.Errorf("the target is still in the file, or %v", err)
	}
}

func TestAnImportAnswersWhileItsFileIsArrivingAndSurvivesBeingCutOff(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, prefix := f.member(), unique()
		file := fmt.Sprintf("key,url,clicks\n%[1]s1,example.com/1,5\n%[1]s2,nowhere,5\n%[1]s3,example.com/3,5\n", prefix)
		received, sending := io.Pipe()
		go func() { _, _ = io.WriteString(sending, file[:len(file)-4]) }() // a failure shows as missing events
		var events []string
		_, err := u.Import(f.Context(), received, client.ImportOptions{}, func(e client.ImportEvent) error {
			if e.Type == "failure" {
				events = append(events, fmt.Sprint(e.Line, e.Detail))
				sending.CloseWithError(errors.New("the disk failed"))
			}
			return nil
		})
		if err == nil || len(events) != 1 || !strings.HasPrefix(events[0], "3url: is not a URL") {
			f.Fatalf("got %q, %v", events, err)
		}
		u.importFile(strings.Replace(file, "nowhere", "example.com/2", 1), 2, 1)
		if out := u.exportFile("csv"); strings.Count(out, ","+u.owner+",5,") != 3 || !strings.Contains(out, "example.com/3") {
			f.Error(out)
		}
		f.expectProblem(u.call("POST", "/import", "Adresse;Kurz\nhttps://a.test/x;abc\n"), 422, "invalid", "--column 'Adresse=url'")
	})
}

func TestAnExportThatIsCutShortFailsAndSaysSoInItsFile(t *testing.T) {
	t.Parallel()
	f := privateSingle(t)
	// These 5 MB are more than the sockets hold, so the export is under way when its creator dies.
	var file strings.Builder
	const links = 1600
	for i := range links {
		fmt.Fprintf(&file, `{"type":"link","key":"k%d","url":"","deleted":true,"title":%q}`+"\n", i, strings.Repeat("\u2028", 500))
	}
	f.admin().importFile(file.String(), links, 0)
	narrow, err := client.New(f.Creators[0].API, f.Token, client.WithHTTPClient(&http.Client{Transport: &http.Transport{
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			conn, err := net.Dial(network, address)
			if err != nil {
				return nil, err
			}
			return conn, conn.(*net.TCPConn).SetReadBuffer(64 << 10)
		},
	}}))
	f.check(err)
	read, written := io.Pipe()
	failed := make(chan error, 1)
	go func() {
		failed <- narrow.Export(t.Context(), written, client.ExportOptions{})
		_ = written.Close()
	}()
	out := bufio.NewReader(read)
	_, err = out.Peek(1)
	f.check(err)
	f.Creators[0].Kill()
	text, _ := io.ReadAll(out) // the pipe is closed without an error
	if err := <-failed; err == nil || !strings.HasSuffix(string(text), client.CutShort+"\n") {
		t.Fatalf("got %v, and a file that ends in %q", err, text[max(0, len(text)-80):])
	}
	f.check(f.Start())
	f.transport.CloseIdleConnections()
	if _, err := f.admin().Import(t.Context(), strings.NewReader(string(text)), client.ImportOptions{DryRun: true}, nil); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("importing it: %v", err)
	}
}

func TestTheWebUIUploadsAFileAndDownloadsAnExport(t *testing.T) {
	t.Parallel()
	testbed.NeedServers(t)
	f := single(t)
	b, u, key := f.browser(), f.member(), unique()
	b.signIn(u)
	b.click(`nav a[href$="transfer"]`)
	b.upload("Adresse;Kurz\n" + strings.Repeat("https://a.test/x;abc\n", 200_000))
	b.expectText("#import .notice", `"Adresse" holds URLs`)
	b.expectText("#first-rows", "https://a.test/x")
	b.click("#another")

	file := "key;url;title;created\n" + key + ";example.com/up;=1+1;03/04/2024\n<b>;example.com;;\n"
	b.fill("dry_run", "true")
	b.upload(file)
	b.expectText("#result", "is ambiguous")
	b.fill("dry_run", "")
	b.fill("date_order", "dmy")
	b.click("#import button") // the page has kept the file
	b.expectText("#created, #failed", "1|1")
	b.expectText(".remarks", "Line 3key: may hold letters")
	f.check(f.visit("", "/"+key, http.StatusFound, "https://example.com/up"))
	if text := b.download(`a[href*="format=csv"]`, "billet-*.csv"); !strings.Contains(text, ","+key+",https://example.com/up,'=1+1,") || !strings.Contains(text, ",2024-04-03T00:00:00Z,,,v") {
		t.Errorf("the download is %q", text)
	}
}
