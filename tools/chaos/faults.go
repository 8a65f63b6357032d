package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
	"billet/test/testbed/receiver"
)

// fault is one way to break the cluster.
type fault struct {
	name string
	must requirement
	// do breaks something, and returns when it is time to start whatever is down.
	do func() error
	// proof, unless nil, describes afterwards the effect that the fault is meant to have, and fails if it had none.
	proof func() (string, error)
}

// requirement is what must hold under a fault, besides that nothing is lost.
type requirement struct {
	redirects float64 // the share that succeed
	writes    bool    // whether all succeed
}

var (
	unnoticed   = requirement{redirects: 1, writes: true}
	singleFault = requirement{redirects: 0.999, writes: true}
)

// victim is a cluster under traffic, whose methods return the faults to try on it.
type victim struct {
	*testbed.System
	bed          *testbed.Bed
	traffic      *traffic
	receiver     *receiver.Receiver
	hold         time.Duration
	restoreMySQL func() error
}

// wait lets a fault last for so many times the usual length.
func (v *victim) wait(times time.Duration) error { return backoff.Sleep(v.traffic.ctx, times*v.hold) }

func (v *victim) noFault() fault {
	return fault{name: "none", must: unnoticed, do: func() error { return v.wait(1) }, proof: v.uncachedShare}
}

func (v *victim) kill(name string, p *testbed.Process) fault {
	return fault{name: "kill -9 " + name, must: singleFault, do: func() error {
		p.Kill()
		return v.wait(1)
	}}
}

func (v *victim) processFaults() []fault {
	return slices.Concat([]fault{v.noFault()}, v.cassandraFaults(), v.mysqlFaults(), []fault{
		v.kill("a ticket service", v.Tickets[0].Process),
		v.kill("a creator", v.Creators[0].Process),
		v.kill("a redirector", v.Redirectors[0].Process),
		{name: "restart every Billet in turn", must: unnoticed, do: func() error {
			for _, p := range slices.Concat(v.Tickets, v.Creators, v.Redirectors) {
				if err := errors.Join(p.Stop(), v.Start()); err != nil {
					return fmt.Errorf("%s: %w", p.Name, err)
				}
			}
			return nil
		}},
		v.scanWithSlowNode(),
	})
}

func (v *victim) cassandraFaults() (faults []fault) {
	nodes := v.Cassandra.Nodes
	for _, node := range nodes {
		faults = append(faults, v.kill("a Cassandra node", node))
	}
	// Each in turn, since the others may not be reading from the one that is frozen.
	for _, node := range nodes {
		faults = append(faults, v.freeze(node))
	}
	return append(faults,
		fault{name: "stop all of Cassandra", do: func() error {
			v.Cassandra.Stop()
			return v.wait(1)
		}},
		fault{name: "kill -9 every Cassandra node at once", do: func() error {
			// The links at risk are those of the last moment, so there must be many.
			endBurst := v.traffic.burst()
			err := backoff.Sleep(v.traffic.ctx, 3*time.Second)
			v.Cassandra.Kill()
			endBurst()
			return err
		}},
	)
}

// freeze also requires that the feed of events goes on.
func (v *victim) freeze(node *testbed.Process) fault {
	var feed *feedReader
	return fault{
		name: "freeze a Cassandra node", must: singleFault,
		do: func() error {
			api, err := client.New(v.Balancer.API, v.Token, client.WithRetryFor(0))
			if err != nil {
				return err
			}
			if feed, err = newFeedReader(v.traffic.ctx, api); err != nil {
				return err
			}
			return feed.during(v.traffic.ctx, func() error {
				node.Freeze()
				defer node.Thaw()
				return v.wait(1)
			})
		},
		proof: func() (string, error) { return feed.verdict() },
	}
}

func (v *victim) mysqlFaults() []fault {
	return []fault{
		v.kill("a MySQL server", v.MySQL[0].Process),
		{name: "kill -9 both MySQL servers", must: requirement{redirects: singleFault.redirects}, do: func() error {
			if err := v.dropTickets(); err != nil {
				return err
			}
			v.MySQL[0].Kill()
			v.MySQL[1].Kill()
			return v.wait(6) // to outlast the tickets that the creators hold
		}},
		{name: "restore MySQL from an old copy", must: singleFault, proof: v.collisions, do: func() error {
			if err := v.restoreMySQL(); err != nil {
				return err
			}
			return testbed.Eventually(v.traffic.ctx, 5*time.Minute, func() error {
				_, err := v.collisions()
				return errors.Join(err, v.wait(1))
			})
		}},
	}
}

// dropTickets restarts the creators. A burst of creates leaves them with enough tickets to outlast any fault of MySQL.
func (v *victim) dropTickets() error {
	for _, creator := range v.Creators {
		if err := errors.Join(creator.Stop(), v.Start()); err != nil {
			return err
		}
	}
	return nil
}

func (v *victim) uncachedShare() (string, error) {
	misses, missErr := total(v.Redirectors, `billet_cache_lookups_total{result="miss"}`)
	all, err := total(v.Redirectors, "billet_cache_lookups_total")
	if misses < all/5 {
		err = errors.New("under a fifth of the redirects reach Cassandra")
	}
	return fmt.Sprintf("With no fault, %.0f%% of redirects were of uncached keys.", 100*misses/all), errors.Join(missErr, err)
}

func (v *victim) collisions() (string, error) {
	n, err := total(v.Creators, "billet_key_collisions_total")
	if err == nil && n == 0 {
		err = errors.New("the restored server gave no ticket twice")
	}
	return fmt.Sprintf("The restored MySQL server's tickets hit %.0f keys that were taken.", n), err
}

func total(processes []*testbed.Billet, metric string) (float64, error) {
	sum := 0.0
	for _, p := range processes {
		value, err := p.Metric(metric)
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, nil
}
