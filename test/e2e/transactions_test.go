package e2e

import (
	"errors"
	"testing"
	"time"

	"billet/test/testbed"
)

// The other tests run on Paxos v2. Under the default, v1, racing transactions can starve one another.
func TestChaosAHundredRivalsAllGetAnAnswerOnTheDefaultPaxos(t *testing.T) {
	testbed.NeedChaos(t)
	f := cluster(t)
	stopAndUse := func(paxos string) {
		f.Cassandra.Stop()
		f.check(f.Cassandra.SetPaxosVariant(paxos))
	}
	stopAndUse("v1")
	defer stopAndUse("v2")
	f.check(f.Start())
	f.check(f.Cassandra.Nodes[0].Said("paxos_variant=v1"))
	f.eventually(time.Minute, func() (err error) {
		for i := range f.Creators {
			_, tokensErr := f.admin().viaCreator(i).Tokens(t.Context())
			err = errors.Join(err, tokensErr)
		}
		return errors.Join(err, f.visit("", "/"+unique(), 404, ""))
	})
	raceRivals(f)
}
