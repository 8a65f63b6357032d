package cassandra

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gocql/gocql"
)

func TestSpeculationWaitsLongerWhileEveryNodeIsSlow(t *testing.T) {
	p := newHostPolicy("")
	for _, c := range []struct{ took, atLeast, atMost time.Duration }{
		{2 * time.Millisecond, minSpeculationDelay, minSpeculationDelay},
		{100 * time.Millisecond, 700 * time.Millisecond, 800 * time.Millisecond},
		{2 * time.Second, maxSpeculationDelay, maxSpeculationDelay},
		{2 * time.Millisecond, minSpeculationDelay, minSpeculationDelay},
	} {
		for range 300 {
			p.observe(&gocql.HostInfo{}, c.took, nil)
		}
		got := p.speculation().Delay()
		if got < c.atLeast || got > c.atMost {
			t.Errorf("after queries of %v, it waits %v", c.took, got)
		}
	}
}

func TestANodeThatLagsIsAskedLastUntilItHasCaughtUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, quick, slow := newHostPolicy(""), &gocql.HostInfo{}, &gocql.HostInfo{}
		quick.SetHostID("quick")
		slow.SetHostID("slow")
		p.AddHost(quick)
		p.AddHost(slow)
		expectAvoided := func(want bool) {
			t.Helper()
			// Nodes that are alike take turns at being first.
			first, second := p.nodesFor(t.Context())[0], p.nodesFor(t.Context())[0]
			if got := first == quick && second == quick; got != want {
				t.Errorf("it is avoided: %t, want %t", got, want)
			}
		}
		p.observe(quick, time.Millisecond, nil)
		p.observe(slow, time.Second, nil) // one large query
		expectAvoided(false)
		for range 5 {
			p.observe(slow, 50*time.Millisecond, nil)
		}
		expectAvoided(true)
		time.Sleep(avoidFor)
		p.observe(slow, time.Millisecond, nil)
		expectAvoided(false)
	})
}
