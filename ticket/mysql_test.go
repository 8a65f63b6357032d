package ticket

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/checkup"
	"billet/internal/link"
	"billet/test/testbed"
)

var (
	bed   *testbed.Bed
	quiet = slog.New(slog.DiscardHandler)

	prepareServers = sync.OnceValues(func() ([]*testbed.MySQL, error) {
		odd, oddErr := bed.MySQL()
		even, evenErr := bed.MySQL()
		return []*testbed.MySQL{odd, even}, errors.Join(oddErr, evenErr)
	})
)

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// migrated gives a test a database of its own on both servers.
func migrated(t *testing.T) ([]*testbed.MySQL, MySQLConfig) {
	t.Helper()
	testbed.NeedServers(t)
	servers, err := prepareServers()
	check(t, err)
	t.Log("MySQL", servers[0].Version)
	var cfg MySQLConfig
	for _, server := range servers {
		check(t, server.Start())
		cfg.DSNs = append(cfg.DSNs, server.DSN(fmt.Sprintf("t%x", link.DigestOf(t.Name()))))
	}
	for range 2 {
		_, err = Migrate(t.Context(), cfg, quiet)
		check(t, err)
	}
	return servers, cfg
}

func open(t *testing.T, cfg MySQLConfig) *MySQL {
	t.Helper()
	m, err := OpenMySQL(t.Context(), cfg, quiet, prometheus.NewRegistry())
	check(t, err)
	t.Cleanup(func() { check(t, m.Close()) })
	return m
}

// ledger fails a test that sees a ticket twice.
type ledger struct {
	mu     sync.Mutex
	issued map[uint64]bool
}

func (l *ledger) lease(t *testing.T, source Source, count int) Lease {
	t.Helper()
	lease, err := source.Lease(context.Background(), count)
	if err != nil || lease.Count != count {
		t.Errorf("got %+v, %v; want %d tickets", lease, err, count)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.issued == nil {
		l.issued = map[uint64]bool{}
	}
	for i := range uint64(lease.Count) {
		ticket := lease.First + i*Step
		if l.issued[ticket] {
			t.Errorf("ticket %d was issued twice", ticket)
		}
		l.issued[ticket] = true
	}
	return lease
}

func TestConcurrentLeasesFromTwoServicesNeverOverlap(t *testing.T) {
	_, cfg := migrated(t)
	services := []*MySQL{open(t, cfg), open(t, cfg)}
	var l ledger
	var callers sync.WaitGroup
	for caller := range 32 {
		callers.Go(func() {
			for i := range 15 {
				l.lease(t, services[caller%2], 1+(caller*7+i*13)%100)
			}
		})
	}
	callers.Wait()
	l.lease(t, services[0], MaxLease)
	if !l.issued[1] || !l.issued[2] {
		t.Error("the servers did not start at 1 and 2")
	}
}

func TestPruningKeepsTheTopRowAndACrashReissuesNothing(t *testing.T) {
	servers, cfg := migrated(t)
	cfg.DSNs = cfg.DSNs[:1]
	m := open(t, cfg)
	var l ledger
	for range 3 {
		l.lease(t, m, MaxLease)
	}
	check(t, testbed.Eventually(t.Context(), 20*time.Second, func() error {
		var rows, top int
		err := m.counters[0].db.QueryRow("SELECT COUNT(*), MAX(id) FROM tickets").Scan(&rows, &top)
		if err == nil && (rows != 1 || top != 3*MaxLease*Step-1) {
			return fmt.Errorf("%d rows are left, up to %d", rows, top)
		}
		return err
	}))
	servers[0].Kill()
	check(t, servers[0].Start())
	l.lease(t, m, 10)
}

func TestLeasesGoOnWhileEitherServerDoes(t *testing.T) {
	servers, cfg := migrated(t)
	m := open(t, cfg)
	var l ledger
	expect := func(remainder uint64) {
		t.Helper()
		for range 4 {
			if lease := l.lease(t, m, 5); lease.First%Step != remainder {
				t.Errorf("ticket %d came from a server that is away", lease.First)
			}
		}
	}
	servers[1].Freeze()
	expect(1)
	if states := examineCounters(t.Context(), m.counters); states[1].Finding.Verdict != checkup.Wrong {
		t.Errorf("with the second server frozen, the doctor found %v", states)
	}
	servers[1].Thaw()
	servers[0].Kill()
	expect(0)
	check(t, m.Ready())
	l.lease(t, open(t, cfg), 5) // a service can also start with one server

	servers[1].Kill()
	if _, err := m.Lease(t.Context(), 1); err == nil || m.Ready() == nil {
		t.Errorf("with both servers down: %v, and ready: %v", err, m.Ready())
	}
	check(t, servers[0].Start())
	expect(1)
}

func TestRaisingMovesBothCountersUpAndNeverDown(t *testing.T) {
	_, cfg := migrated(t)
	m := open(t, cfg)
	var l ledger
	for _, floor := range []uint64{1000, 1000, 5001, 10} {
		check(t, m.Raise(t.Context(), floor))
		a, b := l.lease(t, m, 3), l.lease(t, m, 3)
		if min(a.First, b.First) <= floor || a.First%Step == b.First%Step {
			t.Errorf("after raising to %d, the leases start at %d and %d", floor, a.First, b.First)
		}
	}
}

func TestTheDoctorSeesEachCounterThroughAServiceAndTakesNoTicket(t *testing.T) {
	_, cfg := migrated(t)
	m, secret := open(t, cfg), SecretConfig{Secrets: []string{"right"}}
	service := httptest.NewServer(WithCounters(Handler(m, secret), m, secret))
	defer service.Close()
	counters := func(secret string) ([]CounterState, error) {
		client, err := NewClient(ClientConfig{URLs: []string{service.URL}, SecretConfig: SecretConfig{Secrets: []string{secret}}}, quiet)
		check(t, err)
		return client.Counters(t.Context(), 0)
	}
	if _, err := counters("wrong"); err == nil || !strings.Contains(err.Error(), "refused the --ticket-secret") {
		t.Errorf("with a wrong secret: %v", err)
	}
	for range 2 {
		states, err := counters("right")
		check(t, err)
		for i, c := range m.counters {
			if lease, err := c.lease(t.Context(), 5); lease.First != states[i].Next {
				t.Errorf("the doctor found %v, and the next lease is %v, %v", states[i], lease, err)
			}
		}
	}
	setReadOnly := func(value string) {
		_, err := m.counters[0].db.Exec("SET GLOBAL read_only = " + value)
		check(t, err)
	}
	setReadOnly("ON")
	defer setReadOnly("OFF")
	if states, err := counters("right"); !strings.Contains(fmt.Sprint(states), "is read-only") {
		t.Errorf("got %v, %v", states, err)
	}
}

func TestAWrongSettingGetsOnePlainSentence(t *testing.T) {
	servers, cfg := migrated(t)
	odd, even, at := cfg.DSNs[0], cfg.DSNs[1], "MySQL at "+servers[0].Address
	for want, dsns := range map[string][]string{
		"MySQL at " + servers[1].Address + " counts even tickets, but its place among the --mysql flags is that of odd ones": {even, odd},
		at + " counts odd tickets, but its place among the --mysql flags is that of even ones":                               {odd, odd},
		at + ` refused the password of user "billet"`:                                                                        {strings.Replace(odd, ":billet@", ":hunter2@", 1)},
		at + " is at schema version 0 and this billet needs 1, so run billet migrate":                                        {servers[0].DSN("absent")},
		"--mysql number 2 must look like user:password@tcp(host:3306)/database":                                              {odd, "root:hunter2@db"},
	} {
		_, err := OpenMySQL(t.Context(), MySQLConfig{DSNs: dsns}, quiet, prometheus.NewRegistry())
		if got, _ := errors.AsType[link.SetupError](err); string(got) != want {
			t.Errorf("got %v, want %s", err, want)
		}
		if states, err := ExamineMySQL(t.Context(), MySQLConfig{DSNs: dsns}); !strings.Contains(fmt.Sprint(states, err), want) {
			t.Errorf("the doctor found %v, %v, want %s", states, err, want)
		}
	}
	if _, err := Migrate(t.Context(), MySQLConfig{DSNs: []string{even, odd}}, quiet); err == nil {
		t.Error("migrate took the servers in the wrong order")
	}
}

func TestMigrateGivesUpOnAServerThatAcceptsAndStaysSilent(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	_, err = Migrate(t.Context(), MySQLConfig{DSNs: []string{fmt.Sprintf("billet@tcp(%s)/billet", silent.Addr())}}, quiet)
	if err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("got %v", err)
	}
}
