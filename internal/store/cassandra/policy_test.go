package cassandra

import (
	"testing"
	"time"

	"github.com/gocql/gocql"
)

func TestSpeculationWaitsLongerWhileEveryNodeIsSlow(t *testing.T) {
	p := newPolicy("")
	for _, c := range []struct{ took, from, to time.Duration }{
		{2 * time.Millisecond, minSpeculationDelay, minSpeculationDelay},
		{100 * time.Millisecond, 700 * time.Millisecond, 800 * time.Millisecond},
		{2 * time.Second, maxSpeculationDelay, maxSpeculationDelay},
		{2 * time.Millisecond, minSpeculationDelay, minSpeculationDelay},
	} {
		for range 300 {
			p.observe(&gocql.HostInfo{}, c.took, nil)
		}
		if got := p.speculation().Delay(); got < c.from || got > c.to {
			t.Errorf("after queries of %v, it waits %v", c.took, got)
		}
	}
}
