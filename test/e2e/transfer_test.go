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

func (u user) imports(file string, created, existing int64) {
	u.Helper()
	sum, err := u.Import(u.Context(), strings.NewReader(file), client.ImportOptions{}, func(e client.ImportEvent) error {
		if e.Type == "failure" {
			return fmt.Errorf("line %d: %s", e.Line, e.Detail)
		}
		return nil
	})
	if u.check(err); sum.Created != created || sum.Existing != existing {
		u.Fatalf("got %+v, want %d created and %d there", sum, created, existing)
	}
}

func (u user) exports(format string) string {
	u.Helper()
	var out strings.Builder
	u.check(u.Export(u.Context(), &out, client.ExportOptions{Format: format}))
	return out.String()
}

// sameLines allows for each store's own order.
func (w world) sameLines(want, got string) {
	w.Helper()
	if diff := cmp.Diff(slices.Sorted(strings.Lines(want)), slices.Sorted(strings.Lines(got))); diff != "" {
		w.Errorf("(-want +got)\n%.3000s", diff)
	}
}

func (w world) run(args ...string) string {
	w.Helper()
	binary, err := bed.Binary()
	w.check(err)
	out, err := bed.Output(binary, args...)
	w.check(err)
	return out
}

func TestGrowingFromSQLiteToTheClusterAndBackKeepsEverything(t *testing.T) {
	databases, data := cluster(t), t.TempDir()
	small := fresh(t, "--data", data, "--keys", "sequential", "--click-flush", "50ms")
	backup, err := os.ReadFile("../../internal/transfer/testdata/format-1.jsonl")
	small.check(err)
	small.admin().imports(string(backup), 4, 0)
	small.sameLines(string(backup), small.admin().exports(""))

	const yourlsLinks = 600 // more than a page of a walk
	yourls := "keyword,url,title,timestamp,ip,clicks\n"
	for i := range int64(yourlsLinks) {
		yourls += fmt.Sprintf("%s,https://example.com/%d,,%d-03-01 09:30:00,::1,%[2]d\n", strconv.FormatInt(i+1, 36), i, 2015+i%3)
	}
	u := small.member()
	u.imports(yourls+"lapsed,https://example.com/lapsed,,,,\n", yourlsLinks+1, 0)
	u.edit(client.Link{Key: "lapsed"}, client.Patch{ExpiresAt: new(time.Now().AddDate(-1, 0, 0))})
	reused, deleted := u.shorten(), u.shorten()
	small.check(u.Delete(t.Context(), deleted.Ref()))
	_, err = send(t.Context(), "GET", reused.ShortURL, "", "User-Agent", chrome, "Referer", "https://t.co/x")
	small.check(err)
	small.eventually(time.Minute, func() error {
		if o, err := u.Overview(t.Context(), client.OverviewQuery{}); o.Clicks != 1 {
			return errors.Join(err, errors.New("the click is not stored"))
		}
		return nil
	})
	first := small.admin().exports("jsonl")

	const name = "grown"
	stores := []string{"--cassandra", databases.Cassandra.Hosts(), "--keyspace", name, "--mysql", databases.MySQL[0].DSN(name), "--mysql", databases.MySQL[1].DSN(name)}
	databases.run(append([]string{"migrate"}, stores...)...)
	big := fresh(t, append(stores, "--keys", "sequential")...)
	const links = 4 + yourlsLinks + 3
	big.admin().imports(first, links, 0)
	second := big.admin().exports("jsonl")
	big.sameLines(first, second)
	back := fresh(t)
	back.admin().imports(second, links, 0)
	if third := back.admin().exports("jsonl"); third != first {
		t.Errorf("(-first +third)\n%.3000s", cmp.Diff(first, third))
	}

	// The same token gets the same answers.
	grown := big.as(u.owner, u.token, 0)
	for _, path := range []string{"/links/" + reused.Key + "/stats?to=2999-01-01&from=2998-12-31", "/links/z/stats?from=2015-01-01&to=2015-01-02"} {
		if was, is := u.call("GET", path, ""), grown.call("GET", path, ""); was.status != 200 || is.body != was.body {
			t.Errorf("%s was %s and is %s", path, was.body, is.body)
		}
	}
	stats, statsErr := big.admin().Stats(t.Context(), client.Ref{Domain: "go.example", Key: "sale"}, client.StatsQuery{})
	overview, err := grown.Overview(t.Context(), client.OverviewQuery{})
	if big.check(errors.Join(statsErr, err)); stats.Clicks != 14 || stats.BotClicks != 3 || stats.Referrers[0].Name != "t.co" || len(overview.TopLinks) != 1 {
		t.Errorf("got %+v and %+v", stats.Referrers, overview)
	}
	if listed := grown.keys(client.Query{Limit: 1000}); len(listed) != yourlsLinks+2 || grown.create(client.CreateRequest{URL: reused.URL}).Key != reused.Key {
		t.Errorf("%d links are listed, or a repeat made another", len(listed))
	}
	big.check(errors.Join(big.leads(reused), big.gone(deleted), big.visit("", "/Z", 302, "https://example.com/34"), big.visit("", "/Ab3xYz", 410, ""),
		big.visit("go.example", "/sale", 308, "https://example.com/sale"), big.visit("old.example", "/sale2", 410, "")))

	// The counters of the new Billet start from 1, under the imported keys.
	for _, on := range []user{u, grown} {
		made := on.many(30)
		on.allLead(made)
		if collisions := on.metric(on.Creators[0], "billet_key_collisions_total"); collisions > yourlsLinks/4 {
			t.Errorf("%v collisions: the imported keys were walked, not passed", collisions)
		}
	}
	grown.imports(yourls, 0, yourlsLinks)

	for flags, w := range map[*[]string]world{&stores: big, {"--data", data}: small} {
		if out := w.run(append([]string{"purge", "--expired-for", "30d"}, *flags...)...); !strings.HasPrefix(out, "Purged 1 of ") {
			t.Error(out)
		}
		if w.check(w.visit("", "/lapsed", 410, "")); strings.Contains(w.admin().exports("jsonl"), "example.com/lapsed") {
			t.Error("the target is still there")
		}
	}
	small.check(small.Creators[0].Stop())
	if file, err := os.ReadFile(filepath.Join(data, "billet.db")); err != nil || strings.Contains(string(file), "example.com/lapsed") {
		t.Errorf("the target is still in the file, or %v", err)
	}
}

func TestAnImportAnswersWhileItsFileIsArrivingAndSurvivesBeingCutOff(t *testing.T) {
	everywhere(t, func(w world) {
		u, prefix := w.member(), unique()
		file := fmt.Sprintf("key,url,clicks\n%[1]s1,example.com/1,5\n%[1]s2,nowhere,5\n%[1]s3,example.com/3,5\n", prefix)
		received, sending := io.Pipe()
		go func() { _, _ = io.WriteString(sending, file[:len(file)-4]) }() // a failure shows as missing events
		var events []string
		_, err := u.Import(w.Context(), received, client.ImportOptions{}, func(e client.ImportEvent) error {
			if e.Type == "failure" {
				events = append(events, fmt.Sprint(e.Line, e.Detail))
				sending.CloseWithError(errors.New("the disk failed"))
			}
			return nil
		})
		if err == nil || len(events) != 1 || !strings.HasPrefix(events[0], "3url: is not a URL") {
			w.Fatalf("got %q, %v", events, err)
		}
		u.imports(strings.Replace(file, "nowhere", "example.com/2", 1), 2, 1)
		if out := u.exports("csv"); strings.Count(out, ","+u.owner+",5,") != 3 || !strings.Contains(out, "example.com/3") {
			w.Error(out)
		}
		w.refusal(u.call("POST", "/import", "Adresse;Kurz\nhttps://a.test/x;abc\n"), 422, "invalid", "none is named url")
	})
}

func TestAnExportThatIsCutShortFailsAndSaysSoInItsFile(t *testing.T) {
	w := fresh(t)
	// These 5 MB are more than the sockets hold, so the export is under way when its creator dies.
	var file strings.Builder
	const links = 1600
	for i := range links {
		fmt.Fprintf(&file, `{"type":"link","key":"k%d","url":"","deleted":true,"title":%q}`+"\n", i, strings.Repeat("\u2028", 500))
	}
	w.admin().imports(file.String(), links, 0)
	narrow, err := client.New(w.Creators[0].API, w.Token, client.WithHTTPClient(&http.Client{Transport: &http.Transport{
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			conn, err := net.Dial(network, address)
			if err != nil {
				return nil, err
			}
			return conn, conn.(*net.TCPConn).SetReadBuffer(64 << 10)
		},
	}}))
	w.check(err)
	read, written := io.Pipe()
	failed := make(chan error, 1)
	go func() {
		failed <- narrow.Export(t.Context(), written, client.ExportOptions{})
		_ = written.Close()
	}()
	out := bufio.NewReader(read)
	_, err = out.Peek(1)
	w.check(err)
	w.Creators[0].Kill()
	text, _ := io.ReadAll(out) // the pipe is closed without an error
	if err := <-failed; err == nil || !strings.HasSuffix(string(text), client.CutShort+"\n") {
		t.Fatalf("got %v, and a file that ends in %q", err, text[max(0, len(text)-80):])
	}
	w.check(w.Start())
	web.CloseIdleConnections()
	if _, err := w.admin().Import(t.Context(), strings.NewReader(string(text)), client.ImportOptions{DryRun: true}, nil); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("importing it: %v", err)
	}
}

func TestTheWebUIUploadsAFileAndDownloadsAnExport(t *testing.T) {
	testbed.NeedServers(t)
	w := single(t)
	b, u, key := w.browser(), w.member(), unique()
	b.signIn(u)
	b.click(`nav a[href="/-/transfer"]`)
	b.upload("Adresse;Kurz\n" + strings.Repeat("https://a.test/x;abc\n", 200_000))
	b.sees("#file-note", "none is named url")

	file := "key;url;title;created\n" + key + ";example.com/up;=1+1;03/04/2024\n<b>;example.com;;\n"
	b.fill("dry_run", "true")
	b.upload(file)
	b.sees("#result", "is ambiguous")
	b.fill("dry_run", "")
	b.fill("date_order", "dmy")
	b.upload(file)
	b.sees("#created, #failed", "1|1")
	b.sees(".remarks", "Line 3key: may hold letters")
	w.check(w.visit("", "/"+key, http.StatusFound, "https://example.com/up"))
	if text := b.download(`a[href$="format=csv"]`, "billet-*.csv"); !strings.Contains(text, ","+key+",https://example.com/up,'=1+1,") || !strings.HasSuffix(text, ",2024-04-03T00:00:00Z\n") {
		t.Errorf("the download is %q", text)
	}
}
