package e2e

import (
	"slices"
	"testing"
	"time"

	"billet/test/testbed"
)

func TestACleanRestartOfARedirectorLosesNoClick(t *testing.T) {
	c := cluster(t).newClickLoad(50)
	c.click(2000, c.redirectors...)
	c.check(c.redirectors[0].Stop())
	c.check(c.redirectors[0].Start())
	c.click(2000, c.redirectors...)
	c.expectExactCounts()
}

func TestAKilledRedirectorLosesOnlyTheClicksAfterItsLastFlush(t *testing.T) {
	c := cluster(t).newClickLoad(50)
	victim := c.redirectors[0]
	c.click(2000, victim)
	c.awaitFlush()
	flushed := slices.Clone(c.sent)

	// Fewer clicks are at risk than come before or after, so losing either of those cannot pass for losing these.
	c.click(500, victim)
	victim.Kill()
	beforeKill := slices.Clone(c.sent)
	c.check(victim.Start())
	c.check(c.storedAtLeast(flushed))

	// The new process must add to what the old one stored, not overwrite it.
	c.click(2000, victim)
	c.awaitFlush()
	least := make([]int64, len(c.links))
	for i := range least {
		sinceRestart := c.sent[i] - beforeKill[i]
		least[i] = flushed[i] + sinceRestart
	}
	c.eventually(15*time.Second, func() error { return c.storedAtLeast(least) })
}

// The writes that timed out are still in the nodes' sockets, and are applied when the nodes thaw.
func TestFlushesThatTimeOutAndAreRepeatedCountOnce(t *testing.T) {
	c := cluster(t).newClickLoad(50)
	c.Cassandra.Freeze()
	defer c.Cassandra.Thaw()
	c.clickWhileWritesFail()
	c.Cassandra.Thaw()
	c.expectExactCounts()
}

func TestChaosTwoHundredThousandClicksAddUpExactly(t *testing.T) {
	testbed.NeedChaos(t)
	c := cluster(t).newClickLoad(1000)
	c.click(100_000, c.redirectors...)
	c.expectExactCounts()
}
