package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"billet/test/testbed"
)

func TestLinksSurviveARestartAndAKill(t *testing.T) {
	w := fresh(t)
	process := w.Creators[0]
	links := w.admin().many(20)
	w.check(process.Stop())
	w.check(w.Start())
	web.CloseIdleConnections()
	links = append(links, w.admin().many(20)...)
	process.Kill()
	w.check(w.Start())
	web.CloseIdleConnections()
	w.allLead(links)
	w.distinct(append(links, w.admin().many(20)...))
}

func TestEveryRoleHasMetricsAndHealthAndStopsCleanly(t *testing.T) {
	everywhere(t, func(w world) {
		w.check(w.leads(w.admin().shorten()))
		roles := map[*testbed.Billet][]string{}
		for series, processes := range map[string][]*testbed.Billet{
			`billet_redirect_requests_total{code="302"}`:                    w.Redirectors,
			`billet_api_requests_total{code="201",operation="create-link"}`: w.Creators,
			`billet_mysql_up`: w.Tickets,
		} {
			if len(processes) > 0 {
				roles[processes[0]] = append(roles[processes[0]], series, "billet_build_info")
			}
		}
		for p, all := range roles {
			for _, series := range all {
				if w.metric(p, series) < 1 {
					w.Errorf("%s: %s is 0", p.Name, series)
				}
			}
			_, err := p.Get("/healthz")
			w.check(err)
			if _, err := p.Get("/debug/pprof/cmdline"); err == nil {
				w.Errorf("%s shows its command line", p.Name)
			}
		}
		for p := range roles {
			w.check(errors.Join(p.Stop(), p.Said("msg=stopping")))
		}
		web.CloseIdleConnections()
	})
}

// raw opens a connection, and sends text that need not be a whole request.
func (w world) raw(server, text string) net.Conn {
	w.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(server, "http://"))
	w.check(err)
	w.Cleanup(func() { _ = conn.Close() })
	w.check(conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, text)
	w.check(err)
	return conn
}

func (w world) statusFrom(conn net.Conn) int {
	w.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	w.check(err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func (w world) postHead(length int) string {
	return fmt.Sprintf("POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n", w.Token, length)
}

func TestAStopFailsHealthChecksFirstAndFinishesTheRequestsUnderWay(t *testing.T) {
	t.Parallel()
	w := fresh(t, "--drain", "3s", "--log-format", "json")
	process, l := w.Creators[0], w.admin().shorten()
	const body = `{"url":"example.com/last"}`
	underWay := w.raw(process.API, w.postHead(len(body))+"\r\n")

	process.Signal(syscall.SIGTERM)
	w.eventually(time.Minute, func() error { return w.visit("", "/-/healthz", 503, "") })
	if _, err := process.Get("/readyz"); err == nil {
		t.Error("it is ready while it stops")
	}
	w.check(w.leads(l))
	w.eventually(time.Minute, func() error {
		if _, err := send(w.Context(), "GET", process.API, ""); err == nil {
			return errors.New("the API still listens")
		}
		return nil
	})
	_, err := io.WriteString(underWay, body)
	if status := w.statusFrom(underWay); err != nil || status != 201 {
		t.Errorf("the request under way got %d, %v", status, err)
	}
	w.check(process.Wait(time.Minute))
	for line := range strings.Lines(process.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
}

func TestSlowAndOversizedRequestsTieUpNeitherListener(t *testing.T) {
	t.Parallel()
	w := fresh(t, "--write-workers", "1", "--write-queue", "0")
	public, api := w.Redirectors[0].Public, w.Creators[0].API
	silent, halfHead, halfBody := w.raw(public, ""), w.raw(public, "GET /a HTTP/1.1\r\nHost:"), w.raw(public, "GET /a HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n")
	var slow []net.Conn
	for range 30 {
		slow = append(slow, w.raw(public, "GET /a HTTP/1.1\r\nHost:"), w.raw(api, "GET /api/v1/links HTTP/1.1\r\nHost:"),
			w.raw(api, w.postHead(1000)+"\r\n{"), w.raw(public, "GET /a HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n"))
	}
	// These use up the budget for bodies, and then stall.
	for range 67 {
		conn := w.raw(api, w.postHead(1<<20)+"\r\n")
		_, _ = conn.Write(make([]byte, 1<<20-1)) // the last may be refused
	}
	w.check(w.leads(w.admin().shorten()))

	huge := "X: " + strings.Repeat("a", 40<<10) + "\r\n\r\n"
	for _, c := range []struct {
		server, request string
		want            int
	}{
		{public, "GET /a HTTP/1.1\r\nHost: x\r\n" + huge[:17<<10], 431},
		{api, "GET /api/v1/links HTTP/1.1\r\nHost: x\r\n" + huge, 431},
		{public, "GET /a HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000000\r\n\r\n", 400},
		{api, w.postHead(1_000_000_000) + "\r\n", 413},
		{api, "POST /api/v1/links HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n", 401},
	} {
		if got := w.statusFrom(w.raw(c.server, c.request)); got != c.want {
			t.Errorf("%.60q: got %d, want %d", c.request, got, c.want)
		}
	}
	if head, body := w.statusFrom(halfHead), w.statusFrom(halfBody); head != 408 || body != 408 {
		t.Errorf("half a head got %d and half a body %d, want 408", head, body)
	}
	if said, err := io.ReadAll(silent); runtime.GOOS == "linux" && (len(said) > 0 || err != nil) {
		t.Errorf("a connection that was never used got %q, %v", said, err)
	}
	for i, conn := range slow {
		if _, err := io.Copy(io.Discard, conn); err != nil && !errors.Is(err, syscall.ECONNRESET) {
			t.Fatalf("slow connection %d was never closed: %v", i, err)
		}
	}
}

func TestAFullQueueAnswers503WhileCassandraHangs(t *testing.T) {
	w := cluster(t)
	small := w.role("creator", "--cassandra", w.Cassandra.Hosts(), "--keys", "hash", "--base-url", "https://sho.rt", "--admin-token", w.Token,
		"--write-workers", "2", "--write-queue", "3")
	w.check(small.Start())
	w.eachNode((*testbed.Process).Freeze)
	defer w.eachNode((*testbed.Process).Thaw)
	answers := make(chan answer)
	for range 50 {
		go func() {
			a, _ := send(w.Context(), "POST", small.API+"/api/v1/links", `{"url":"`+unique()+`.example"}`, "Authorization", "Bearer "+w.Token)
			answers <- a
		}()
	}
	// These can only be answers that did not wait for the store.
	for range 45 {
		a := <-answers
		if w.refusal(a, 503, "overloaded", "too many writes"); a.header.Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
	}
	w.eachNode((*testbed.Process).Thaw)
	for range 5 {
		if a := <-answers; a.status != 201 {
			t.Errorf("a write that was queued got %+v", a)
		}
	}
}

func TestARoleThatCannotStartSaysWhyInOneSentence(t *testing.T) {
	w := cluster(t)
	store, odd, even := []string{"--cassandra", w.Cassandra.Hosts()}, w.MySQL[0].DSN(testbed.Database), w.MySQL[1].DSN(testbed.Database)
	for says, args := range map[string][]string{
		`Cassandra has no datacenter "east", only dc1`: slices.Concat([]string{"redirector", "--datacenter", "east"}, store),
		`no keyspace "other", so run billet migrate`:   slices.Concat([]string{"redirector", "--keyspace", "other"}, store),
		`refused the password of user "billet"`:        {"ticket", "--mysql", strings.Replace(odd, ":billet@", ":hunter2@", 1)},
		`counts even tickets`:                          {"ticket", "--mysql", even, "--mysql", odd},
		`refused the --ticket-secret`:                  slices.Concat([]string{"creator", "--base-url", "https://sho.rt", "--ticket", w.Tickets[0].Ticket, "--ticket-secret", "hunter2"}, store),
	} {
		p := w.role(args[0], args[1:]...)
		w.check(p.Launch())
		err := p.Wait(time.Minute)
		lines := strings.Split(strings.TrimSpace(p.Output()), "\n")
		if last := lines[len(lines)-1]; err == nil || !strings.HasPrefix(last, "billet: ") || !strings.Contains(last, says) || strings.Contains(p.Output(), "hunter2") {
			t.Errorf("%s ended with %v, and said:\n%s", args[0], err, p.Output())
		}
	}
}

func TestATicketServiceWaitsForMySQLAndSaysSo(t *testing.T) {
	w := cluster(t)
	w.MySQL[0].Kill()
	p := w.role("ticket", "--mysql", w.MySQL[0].DSN(testbed.Database))
	w.check(p.Launch())
	w.check(p.Await(time.Minute, func() error { return p.Said("waiting for MySQL") }))
	w.check(w.Start())
	w.check(p.Start())
}
