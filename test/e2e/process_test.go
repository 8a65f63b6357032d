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
	t.Parallel()
	f := privateSingle(t)
	process := f.Creators[0]
	links := f.admin().createMany(20)
	f.check(process.Stop())
	f.check(f.Start())
	f.transport.CloseIdleConnections()
	links = append(links, f.admin().createMany(20)...)
	process.Kill()
	f.check(f.Start())
	f.transport.CloseIdleConnections()
	f.allRedirect(links)
	f.expectDistinctKeys(append(links, f.admin().createMany(20)...))
}

func TestEveryRoleHasMetricsAndHealthAndStopsCleanly(t *testing.T) {
	onEachSystem(t, func(f fixture) {
		f.check(f.redirects(f.admin().shorten()))
		roles := map[*testbed.Billet][]string{}
		for series, processes := range map[string][]*testbed.Billet{
			`billet_redirect_requests_total{code="302"}`:                    f.Redirectors,
			`billet_api_requests_total{code="201",operation="create-link"}`: f.Creators,
			`billet_mysql_up`: f.Tickets,
		} {
			if len(processes) > 0 {
				roles[processes[0]] = append(roles[processes[0]], series, "billet_build_info")
			}
		}
		for p, all := range roles {
			for _, series := range all {
				if f.metric(p, series) < 1 {
					f.Errorf("%s: %s is 0", p.Name, series)
				}
			}
			_, err := p.Get("/healthz")
			f.check(err)
			if _, err := p.Get("/debug/pprof/cmdline"); err == nil {
				f.Errorf("%s shows its command line", p.Name)
			}
		}
		for p := range roles {
			f.check(errors.Join(p.Stop(), p.Said("msg=stopping")))
		}
	})
}

// dialAndWrite opens a connection, and sends text that need not be a whole request.
func (f fixture) dialAndWrite(server, text string) net.Conn {
	f.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(server, "http://"))
	f.check(err)
	f.Cleanup(func() { _ = conn.Close() })
	f.check(conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, text)
	f.check(err)
	return conn
}

func (f fixture) statusFrom(conn net.Conn) int {
	f.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	f.check(err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func (f fixture) createRequestHead(length int) string {
	return fmt.Sprintf("POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n", f.Token, length)
}

func TestAStopFailsHealthChecksFirstAndFinishesTheRequestsUnderWay(t *testing.T) {
	t.Parallel()
	f := privateSingle(t, "--drain", "3s", "--log-format", "json")
	process, l := f.Creators[0], f.admin().shorten()
	const body = `{"url":"example.com/last"}`
	underWay := f.dialAndWrite(process.API, f.createRequestHead(len(body))+"\r\n")

	process.Signal(syscall.SIGTERM)
	f.eventually(time.Minute, func() error { return f.visit("", "/-/healthz", 503, "") })
	if _, err := process.Get("/readyz"); err == nil {
		t.Error("it is ready while it stops")
	}
	f.check(f.redirects(l))
	f.eventually(time.Minute, func() error {
		if _, err := f.send("GET", process.API, ""); err == nil {
			return errors.New("the API still listens")
		}
		return nil
	})
	_, err := io.WriteString(underWay, body)
	if status := f.statusFrom(underWay); err != nil || status != 201 {
		t.Errorf("the request under way got %d, %v", status, err)
	}
	f.check(process.Wait(time.Minute))
	for line := range strings.Lines(process.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
}

func TestSlowAndOversizedRequestsTieUpNeitherListener(t *testing.T) {
	t.Parallel()
	f := privateSingle(t, "--write-workers", "1", "--write-queue", "0")
	public, api := f.Redirectors[0].Public, f.Creators[0].API
	silent, halfHead, halfBody := f.dialAndWrite(public, ""), f.dialAndWrite(public, "GET /a HTTP/1.1\r\nHost:"), f.dialAndWrite(public, "GET /a HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n")
	var slow []net.Conn
	for range 30 {
		slow = append(slow, f.dialAndWrite(public, "GET /a HTTP/1.1\r\nHost:"), f.dialAndWrite(api, "GET /api/v1/links HTTP/1.1\r\nHost:"),
			f.dialAndWrite(api, f.createRequestHead(1000)+"\r\n{"), f.dialAndWrite(public, "GET /a HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n"))
	}
	// These use up the budget for bodies, and then stall.
	for range 67 {
		conn := f.dialAndWrite(api, f.createRequestHead(1<<20)+"\r\n")
		_, _ = conn.Write(make([]byte, 1<<20-1)) // the last may be refused
	}
	f.check(f.redirects(f.admin().shorten()))

	huge := "X: " + strings.Repeat("a", 40<<10) + "\r\n\r\n"
	for _, c := range []struct {
		server, request string
		want            int
	}{
		{public, "GET /a HTTP/1.1\r\nHost: x\r\n" + huge[:17<<10], 431},
		{public, "GET /" + strings.Repeat("a", 17<<10) + " HTTP/1.1\r\nHost: x\r\n\r\n", 414},
		{api, "GET /api/v1/links HTTP/1.1\r\nHost: x\r\n" + huge, 431},
		{public, "GET /a HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000000\r\n\r\n", 400},
		{api, f.createRequestHead(1_000_000_000) + "\r\n", 413},
		{api, "POST /api/v1/links HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n", 401},
	} {
		if got := f.statusFrom(f.dialAndWrite(c.server, c.request)); got != c.want {
			t.Errorf("%.60q: got %d, want %d", c.request, got, c.want)
		}
	}
	if head, body := f.statusFrom(halfHead), f.statusFrom(halfBody); head != 408 || body != 408 {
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
	f := cluster(t)
	small := f.newProcess("creator", "--cassandra", f.Cassandra.Hosts(), "--keys", "hash", "--base-url", "https://sho.rt", "--admin-token", f.Token,
		"--write-workers", "2", "--write-queue", "3")
	f.check(small.Start())
	f.Cassandra.Freeze()
	defer f.Cassandra.Thaw()
	responses := make(chan response)
	for range 50 {
		go func() {
			a, _ := f.send("POST", small.API+"/api/v1/links", `{"url":"`+unique()+`.example"}`, "Authorization", "Bearer "+f.Token)
			responses <- a
		}()
	}
	// Cassandra is frozen, so these responses cannot have waited for it.
	for range 45 {
		a := <-responses
		f.expectProblem(a, 503, "overloaded", "too many writes")
		if a.header.Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
	}
	f.Cassandra.Thaw()
	for range 5 {
		if a := <-responses; a.status != 201 {
			t.Errorf("a write that was queued got %+v", a)
		}
	}
}

func TestARoleThatCannotStartSaysWhyInOneSentence(t *testing.T) {
	t.Parallel()
	f := cluster(t)
	store, odd, even := []string{"--cassandra", f.Cassandra.Hosts()}, f.MySQL[0].DSN(testbed.Database), f.MySQL[1].DSN(testbed.Database)
	for says, args := range map[string][]string{
		`Cassandra has no datacenter "east", only dc1`: slices.Concat([]string{"redirector", "--datacenter", "east"}, store),
		`no keyspace "other", so run billet migrate`:   slices.Concat([]string{"redirector", "--keyspace", "other"}, store),
		`refused the password of user "billet"`:        {"ticket", "--mysql", strings.Replace(odd, ":billet@", ":hunter2@", 1)},
		`counts even tickets`:                          {"ticket", "--mysql", even, "--mysql", odd},
		`refused the --ticket-secret`:                  slices.Concat([]string{"creator", "--base-url", "https://sho.rt", "--admin-token", f.Token, "--ticket", f.Tickets[0].Ticket, "--ticket-secret", "hunter2"}, store),
	} {
		p := f.newProcess(args[0], args[1:]...)
		f.check(p.Launch())
		err := p.Wait(time.Minute)
		lines := strings.Split(strings.TrimSpace(p.Output()), "\n")
		if last := lines[len(lines)-1]; err == nil || !strings.HasPrefix(last, "billet: ") || !strings.Contains(last, says) || strings.Contains(p.Output(), "hunter2") {
			t.Errorf("%s ended with %v, and said:\n%s", args[0], err, p.Output())
		}
	}
}

func TestATicketServiceWaitsForMySQLAndSaysSo(t *testing.T) {
	f := cluster(t)
	f.MySQL[0].Kill()
	p := f.newProcess("ticket", "--mysql", f.MySQL[0].DSN(testbed.Database))
	f.check(p.Launch())
	f.check(p.Await(time.Minute, func() error { return p.Said("waiting for MySQL") }))
	f.check(f.Start())
	f.check(p.Start())
}
