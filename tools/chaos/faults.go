package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"billet/internal/backoff"
	"billet/test/testbed"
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

func faults(ctx context.Context, s *testbed.System, hold time.Duration, restoreMySQL func() error) []fault {
	wait := func() error { return backoff.Sleep(ctx, hold) }
	kill := func(name string, p *testbed.Process) fault {
		return fault{name: "kill -9 " + name, must: singleFault, do: func() error {
			p.Kill()
			return wait()
		}}
	}
	nodes := s.Cassandra.Nodes

	all := []fault{{name: "none", must: unnoticed, do: wait, proof: func() (string, error) { return uncachedShare(s) }}}
	for i, node := range nodes {
		all = append(all, kill(fmt.Sprint("Cassandra node ", i+1), node))
	}
	return append(all,
		fault{name: "freeze a Cassandra node", must: singleFault, do: func() error {
			nodes[1].Freeze()
			defer nodes[1].Thaw()
			return wait()
		}},
		fault{name: "stop all of Cassandra", do: func() error {
			s.Cassandra.Stop()
			return wait()
		}},
		kill("a MySQL server", s.MySQL[0].Process),
		fault{name: "kill -9 both MySQL servers", must: requirement{redirects: singleFault.redirects}, do: func() error {
			s.MySQL[0].Kill()
			s.MySQL[1].Kill()
			return backoff.Sleep(ctx, 6*hold) // to outlast the tickets that the creators hold
		}},
		fault{name: "restore MySQL from an old copy", must: singleFault, proof: func() (string, error) { return collisions(s) }, do: func() error {
			if err := restoreMySQL(); err != nil {
				return err
			}
			return testbed.Eventually(ctx, 5*time.Minute, func() error {
				_, err := collisions(s)
				return errors.Join(err, wait())
			})
		}},
		kill("a ticket service", s.Tickets[0].Process),
		kill("a creator", s.Creators[0].Process),
		kill("a redirector", s.Redirectors[0].Process),
		fault{name: "restart every Billet in turn", must: unnoticed, do: func() error {
			for _, p := range slices.Concat(s.Tickets, s.Creators, s.Redirectors) {
				if err := errors.Join(p.Stop(), s.Start()); err != nil {
					return fmt.Errorf("%s: %w", p.Name, err)
				}
			}
			return nil
		}},
	)
}

func uncachedShare(s *testbed.System) (string, error) {
	misses, missErr := total(s.Redirectors, `billet_cache_lookups_total{result="miss"}`)
	all, err := total(s.Redirectors, "billet_cache_lookups_total")
	if misses < all/5 {
		err = errors.New("under a fifth of the redirects reach Cassandra")
	}
	return fmt.Sprintf("With no fault, %.0f%% of redirects were of uncached keys.", 100*misses/all), errors.Join(missErr, err)
}

func collisions(s *testbed.System) (string, error) {
	n, err := total(s.Creators, "billet_key_collisions_total")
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
