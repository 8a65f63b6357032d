package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
	"billet/test/testbed"
)

var (
	bed *testbed.Bed

	startSingle  = sync.OnceValues(func() (*testbed.System, error) { return bed.Single() })
	startCluster = sync.OnceValues(func() (*testbed.System, error) { return bed.Cluster(testbed.ClusterOptions{Nodes: 3}) })

	// web follows no redirect, and so never leaves the servers under test.
	web = &http.Client{
		Timeout:       time.Minute,
		Transport:     &http.Transport{MaxIdleConnsPerHost: 128, IdleConnTimeout: 3 * time.Second, ExpectContinueTimeout: 10 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
)

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

// world is a running system, which tests share. Each keeps to names of its own.
type world struct {
	*testing.T
	*testbed.System
}

func enter(t *testing.T, start func() (*testbed.System, error)) world {
	t.Helper()
	s, err := start()
	if err == nil {
		err = s.Start() // whatever an earlier test killed
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			showComplaints(t, s)
		}
	})
	return world{t, s}
}

// showComplaints prints the last warnings and errors of each process.
func showComplaints(t *testing.T, s *testbed.System) {
	for _, p := range slices.Compact(slices.Concat(s.Tickets, s.Creators, s.Redirectors)) {
		lines := slices.DeleteFunc(strings.Split(p.Output(), "\n"), func(line string) bool { return strings.Contains(line, "level=INFO") })
		t.Logf("%s:\n%s", p.Name, strings.Join(lines[max(0, len(lines)-12):], "\n"))
	}
}

func single(t *testing.T) world { return enter(t, startSingle) }

func cluster(t *testing.T) world {
	testbed.NeedServers(t)
	return enter(t, startCluster)
}

// fresh is a single process of the test's own.
func fresh(t *testing.T, args ...string) world {
	w := enter(t, func() (*testbed.System, error) { return bed.Single(args...) })
	t.Cleanup(w.Creators[0].Kill)
	return w
}

func everywhere(t *testing.T, scenario func(world)) {
	t.Run("single", func(t *testing.T) { scenario(single(t)) })
	t.Run("cluster", func(t *testing.T) { scenario(cluster(t)) })
}

// configured runs a scenario on processes of its own that have more flags: one
// on SQLite, and one on the cluster's databases.
func configured(t *testing.T, flags []string, scenario func(world)) {
	t.Run("single", func(t *testing.T) { scenario(fresh(t, flags...)) })
	t.Run("cluster", func(t *testing.T) {
		w := cluster(t)
		scenario(fresh(t, append([]string{
			"--cassandra", w.Cassandra.Hosts(), "--mysql", w.MySQL[0].DSN(testbed.Database), "--mysql", w.MySQL[1].DSN(testbed.Database),
		}, flags...)...))
	})
}

// role prepares one more process, for as long as the test lasts.
func (w world) role(name string, args ...string) *testbed.Billet {
	w.Helper()
	p, err := bed.Billet(name, args...)
	w.check(err)
	w.Cleanup(p.Kill)
	return p
}

func (w world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) eventually(limit time.Duration, check func() error) {
	w.Helper()
	w.check(testbed.Eventually(w.Context(), limit, check))
}

// unique is a lower-case word that no other test uses.
func unique() string { return "u" + strings.ToLower(rand.Text()[:12]) }

// user is a token's holder. It never retries, so that a test sees every failure.
type user struct {
	world
	*client.Client
	owner, token, api string
}

func (w world) as(owner, token string, creator int) user {
	w.Helper()
	api := w.Creators[creator%len(w.Creators)].API
	c, err := client.New(api, token, client.WithRetryFor(0), client.WithHTTPClient(web))
	w.check(err)
	return user{w, c, owner, token, api}
}

func (w world) admin() user { return w.as("admin", w.Token, 0) }

func (w world) newUser(owner, role string) user {
	w.Helper()
	token, err := w.admin().CreateToken(w.Context(), client.TokenRequest{Owner: owner, Role: role})
	w.check(err)
	return w.as(owner, token.Token, 0)
}

// member is a new owner with no links.
func (w world) member() user { return w.newUser(unique(), "member") }

// via is the same user, calling another creator.
func (u user) via(creator int) user { return u.as(u.owner, u.token, creator) }

func (u user) create(req client.CreateRequest) client.Link {
	u.Helper()
	l, err := u.Create(u.Context(), req)
	u.check(err)
	return l
}

// shorten makes a link to a target of its own.
func (u user) shorten() client.Link {
	u.Helper()
	return u.create(client.CreateRequest{URL: "https://example.com/" + unique()})
}

func (u user) edit(l client.Link, p client.Patch) client.Link {
	u.Helper()
	l, err := u.Edit(u.Context(), l.Ref(), p)
	u.check(err)
	return l
}

func (u user) keys(q client.Query) (keys []string) {
	u.Helper()
	for l, err := range u.Links(u.Context(), q) {
		u.check(err)
		keys = append(keys, l.Key)
	}
	return keys
}

// answer is a whole HTTP response.
type answer struct {
	status int
	header http.Header
	body   string
}

// send takes headers as name, value, name, value.
func send(ctx context.Context, method, url, body string, headers ...string) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	// The transport alone, because the client would choke on a Location that url.Parse refuses.
	resp, err := web.Transport.RoundTrip(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(text)}, err
}

// call uses the API as curl would.
func (u user) call(method, path, body string, headers ...string) answer {
	u.Helper()
	if u.token != "" {
		headers = append(headers, "Authorization", "Bearer "+u.token)
	}
	a, err := send(u.Context(), method, u.api+"/api/v1"+path, body, headers...)
	u.check(err)
	return a
}

// expect calls the API, and returns the link in an answer of the given status.
func (u user) expect(status int, method, path, body string, headers ...string) (l client.Link) {
	u.Helper()
	a := u.call(method, path, body, headers...)
	if a.status != status {
		u.Fatalf("%s %s %.200s: got %d %.300s, want %d", method, path, body, a.status, a.body, status)
	}
	if a.body != "" {
		u.check(json.Unmarshal([]byte(a.body), &l))
	}
	return l
}

// refusal checks that an answer is a problem with a status and code, whose detail says something.
func (w world) refusal(a answer, status int, code, says string) {
	w.Helper()
	var p client.Problem
	if json.Unmarshal([]byte(a.body), &p) != nil || a.status != status || p.Status != status || p.Code != code ||
		!strings.Contains(p.Detail, says) || a.header.Get("Content-Type") != "application/problem+json" {
		w.Errorf("got %d %s %.300s, want %d %s saying %q", a.status, a.header.Get("Content-Type"), a.body, status, code, says)
	}
}

func statusOf(err error) int {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return p.Status
	}
	return 0
}

// visit checks what every redirector answers for a path on a host.
func (w world) visit(host, path string, status int, location string) error {
	for _, r := range w.Redirectors {
		a, err := send(w.Context(), http.MethodGet, r.Public+path, "", "Host", host)
		if err != nil {
			return err
		}
		if a.status != status || a.header.Get("Location") != location {
			return fmt.Errorf("%s%s on %s: got %d %q, want %d %q", host, path, r.Name, a.status, a.header.Get("Location"), status, location)
		}
	}
	return nil
}

func (w world) leads(l client.Link) error {
	return w.visit(l.Domain, "/"+url.PathEscape(l.Key), l.RedirectStatus, l.URL)
}

func (w world) gone(l client.Link) error {
	return w.visit(l.Domain, "/"+url.PathEscape(l.Key), http.StatusGone, "")
}

// promised checks Billet's promise about a change that was just acknowledged: a
// visit that starts 2 seconds later sees it. A slow machine cannot fail this.
func (w world) promised(check func() error) {
	w.Helper()
	w.check(within(2*time.Second, check))
}

func within(limit time.Duration, check func() error) error {
	for deadline := time.Now().Add(limit); ; time.Sleep(25 * time.Millisecond) {
		last := time.Now().After(deadline)
		if err := check(); err == nil || last {
			return err
		}
	}
}

// inParallel runs n jobs, width at a time.
func (w world) inParallel(n, width int, job func(i int) error) {
	w.Helper()
	var group errgroup.Group
	group.SetLimit(width)
	for i := range n {
		group.Go(func() error { return job(i) })
	}
	w.check(group.Wait())
}

func (w world) metric(p *testbed.Billet, series string) float64 {
	w.Helper()
	value, err := p.Metric(series)
	w.check(err)
	return value
}

// through is the same world, visited through one redirector.
func (w world) through(r *testbed.Billet) world {
	s := *w.System
	s.Redirectors = []*testbed.Billet{r}
	return world{w.T, &s}
}
