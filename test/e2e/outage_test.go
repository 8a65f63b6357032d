package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"billet/test/testbed"
)

// TestThroughEverWorseFaults goes from a healthy cluster to none, and back. A
// node takes half a minute to start, so these steps share one descent, which is
// parallel in order to come after every other test of the cluster.
func TestThroughEverWorseFaults(t *testing.T) {
	t.Parallel()
	w := cluster(t)
	c, cold := w.crowd(), w.cold()
	for _, step := range []struct {
		name string
		run  func(c *crowd, cold world)
	}{
		{"200,000 clicks add up exactly", manyClicks},
		{"a clean restart loses no click", cleanRestart},
		{"flushes that time out and are repeated count once", flushTimeouts},
		{"creates and uncached redirects go on with a node frozen", frozenNode},
		{"creates and uncached redirects go on with a node killed", killedNode},
		{"without Cassandra cached links redirect, nothing is 404, and clicks wait", outage},
		{"a hundred rivals all get an answer on the default Paxos", func(c *crowd, _ world) { races(c.world) }},
		{"kill -9 loses only the clicks after the last flush", killedRedirector},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			c.T, cold.T = t, t
			step.run(c, cold)
		})
		if !passed {
			return
		}
	}
}

func manyClicks(c *crowd, _ world) {
	c.clicks(100_000, c.pair...)
	c.settle(c.pair...)
}

func cleanRestart(c *crowd, _ world) {
	c.clicks(2000, c.pair...)
	c.check(errors.Join(c.pair[0].Stop(), c.pair[0].Start()))
	c.clicks(2000, c.pair...)
	c.settle(c.pair...)
}

// whileWritesFail sends clicks before and after some of a redirector's writes have failed.
func (c *crowd) whileWritesFail() {
	const series = `billet_cassandra_query_errors_total{kind="write"}`
	before := c.metric(c.pair[0], series)
	c.clicks(2000, c.pair...)
	c.eventually(time.Minute, func() error {
		if c.metric(c.pair[0], series) < before+3 {
			return errors.New("too few writes have failed yet")
		}
		return nil
	})
	c.clicks(2000, c.pair...)
}

func (w world) eachNode(act func(*testbed.Process)) {
	for _, node := range w.Cassandra.Nodes {
		act(node)
	}
}

// The writes that timed out are still in the nodes' sockets, and are applied at the thaw.
func flushTimeouts(c *crowd, _ world) {
	c.eachNode((*testbed.Process).Freeze)
	defer c.eachNode((*testbed.Process).Thaw)
	c.whileWritesFail()
	c.eachNode((*testbed.Process).Thaw)
	c.settle(c.pair...)
}

func frozenNode(c *crowd, cold world) {
	node := c.Cassandra.Nodes[0]
	node.Freeze()
	defer node.Thaw()
	cold.allLead(c.links[:300])
	c.member().many(100)
}

func killedNode(c *crowd, cold world) {
	// The node that was frozen must be back before another goes.
	c.eventually(time.Minute, func() error {
		for _, other := range c.Cassandra.Nodes[1:] {
			if log := other.Output(); strings.LastIndex(log, "is now DOWN") > strings.LastIndex(log, "is now UP") {
				return fmt.Errorf("%s still takes it for dead", other.Name)
			}
		}
		return nil
	})
	u := c.member()
	// It is killed in good health, with requests in flight.
	killed := time.AfterFunc(500*time.Millisecond, func() { c.Cassandra.Nodes[1].Signal(syscall.SIGKILL) })
	defer killed.Stop()
	made := u.many(200)
	c.Cassandra.Nodes[1].Kill()
	cold.allLead(c.links[300:600])
	c.cold().allLead(append(made, u.many(100)...))
}

func outage(c *crowd, _ world) {
	w, admin := c.world, c.admin()
	warm, cold, colder := admin.shorten(), admin.shorten(), admin.shorten()
	w.check(w.leads(warm))

	// With two replicas left, both took those links. A node replays its commit log
	// only up to a mark that it makes every 100 ms, so one killed at once would
	// forget them, and make a quorum with the one that never had them.
	time.Sleep(time.Second)
	w.Cassandra.Nodes[0].Kill()
	w.check(errors.Join(w.visit("", "/"+unique(), 503, ""), w.leads(cold)))
	w.Cassandra.Nodes[2].Freeze()
	w.check(w.leads(warm))
	w.Cassandra.Nodes[2].Kill()
	w.check(errors.Join(w.leads(warm), w.visit("", "/"+colder.Key, 503, ""), w.visit("", "/-/healthz", 200, "")))
	w.refusal(admin.call("POST", "/links", `{"url":"example.com/away"}`), 503, "unavailable", "did not answer")
	_, err := w.Redirectors[0].Get("/readyz")
	w.check(err)
	c.whileWritesFail()

	// A role that starts now waits, says so, and carries on when Cassandra is back.
	late := w.role("redirector", "--cassandra", w.Cassandra.Hosts())
	w.check(late.Launch())
	w.check(late.Await(time.Minute, func() error { return late.Said("waiting for Cassandra") }))
	if _, err := late.Get("/readyz"); err == nil {
		w.Error("a redirector is ready without its store")
	}
	w.check(errors.Join(w.Cassandra.UseDefaultPaxos(), w.Start(), late.Start()))
	w.eventually(time.Minute, func() error { return w.visit("", "/"+unique(), 404, "") })
	w.check(errors.Join(w.through(late).leads(colder), w.Cassandra.Nodes[0].Said("paxos_variant=v1")))

	c.settle(c.pair...)
	for _, r := range c.pair {
		if lost := w.metric(r, "billet_clicks_lost_total"); lost > 0 {
			w.Errorf("%s lost %v clicks", r.Name, lost)
		}
	}
}

func killedRedirector(c *crowd, _ world) {
	flushed := slices.Clone(c.truth)
	c.clicks(5000, c.pair[0])
	c.pair[0].Kill()
	c.check(errors.Join(c.pair[0].Start(), c.stored(flushed)))
}
