package e2e

import (
	"log/slog"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

// openStore connects the test's own process to the cluster's keyspace.
func (f fixture) openStore() store.Store {
	f.Helper()
	s, err := cassandra.Open(f.Context(), f.Cassandra.Config(testbed.Database), slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	f.check(err)
	f.Cleanup(func() { f.check(s.Close()) })
	return s
}

func TestChaosCreatesAndUncachedRedirectsGoOnWithANodeFrozen(t *testing.T) {
	testbed.NeedChaos(t)
	f := cluster(t)
	links, uncached := f.sharedLinks(300), f.viaNewRedirector()
	node := f.Cassandra.Nodes[0]
	node.Freeze()
	defer node.Thaw()
	uncached.allRedirect(links)
	f.member().createMany(100)
}

func TestChaosCreatesAndUncachedRedirectsGoOnWithANodeKilled(t *testing.T) {
	testbed.NeedChaos(t)
	f := cluster(t)
	links, uncached, u := f.sharedLinks(300), f.viaNewRedirector(), f.member()
	node := f.Cassandra.Nodes[1]
	// The node dies in good health, with requests in flight.
	kill := time.AfterFunc(500*time.Millisecond, func() { node.Signal(syscall.SIGKILL) })
	defer kill.Stop()
	made := u.createMany(200)
	node.Kill()
	uncached.allRedirect(links)
	made = append(made, u.createMany(100)...)
	f.viaNewRedirector().allRedirect(made)
}

func TestWhileCassandraHangsACachedLinkRedirectsAndAnUncachedOneGets503(t *testing.T) {
	f := cluster(t)
	cached, uncached := f.newCachedLink(), f.admin().shorten()
	f.Cassandra.Freeze()
	defer f.Cassandra.Thaw()
	f.check(f.viaRedirector(f.Redirectors[0]).visit("", "/"+uncached.Key, 503, ""))
	f.check(f.redirects(cached))
	f.Cassandra.Thaw()
	f.eventually(time.Minute, func() error { return f.redirects(uncached) })
}

func TestChaosWithoutCassandraCachedLinksRedirectNothingIs404AndClicksWait(t *testing.T) {
	testbed.NeedChaos(t)
	f := cluster(t)
	clicks, db, admin, nodes := f.newClickLoad(1000), f.openStore(), f.admin(), f.Cassandra.Nodes

	// Two nodes are left, so both store these links.
	nodes[1].Kill()
	cached, onOneReplica, unreachable := admin.shorten(), admin.shorten(), admin.shorten()
	f.check(f.redirects(cached))
	// A node replays its commit log only up to a mark that it makes every 100 ms. One
	// killed at once would forget the links, and later form a quorum with the node that never had them.
	time.Sleep(time.Second)

	// One node is left. A link that it has is served, but its "not found" proves nothing.
	// Until that node has noticed the others' deaths, it may pass even a read of one replica on to them.
	nodes[0].Kill()
	f.eventually(30*time.Second, func() error { return f.redirects(onOneReplica) })
	f.check(f.visit("", "/"+unique(), 503, ""))

	// The last node hangs, and then dies.
	nodes[2].Freeze()
	f.check(f.redirects(cached))
	nodes[2].Kill()
	f.check(f.redirects(cached))
	f.check(f.visit("", "/"+unreachable.Key, 503, ""))
	f.check(f.visit("", "/-/healthz", 200, ""))
	f.expectProblem(admin.call("POST", "/links", `{"url":"example.com/away"}`), 503, "unavailable", "did not answer")
	_, err := f.Redirectors[0].Get("/readyz")
	f.check(err)
	if _, err := db.Link(t.Context(), link.Ref{Key: cached.Key}); err == nil || strings.Contains(err.Error(), "not found") {
		t.Errorf("with every node down, the store gave %v", err)
	}
	clicks.clickWhileWritesFail()

	// A role that starts now waits, says so, and carries on when Cassandra is back.
	late := f.newProcess("redirector", f.CassandraFlags("redirector")...)
	f.check(late.Launch())
	f.check(late.Await(time.Minute, func() error { return late.Said("waiting for Cassandra") }))
	if _, err := late.Get("/readyz"); err == nil {
		t.Error("a redirector is ready without its store")
	}

	f.check(f.Start())
	f.check(late.Start())
	f.eventually(30*time.Second, func() error {
		_, err := db.Link(t.Context(), link.Ref{Key: cached.Key})
		return err
	})
	f.eventually(time.Minute, func() error { return f.visit("", "/"+unique(), 404, "") })
	f.check(f.viaRedirector(late).redirects(unreachable))
	clicks.expectExactCounts()
	for _, r := range clicks.redirectors {
		if lost := f.metric(r, "billet_clicks_lost_total"); lost > 0 {
			t.Errorf("%s lost %v clicks", r.Name, lost)
		}
	}
}
