package cassandra

import (
	"testing"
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
