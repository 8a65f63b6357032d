package counting

import (
	"math/rand/v2"
	"time"

	"billet/internal/clicks"
)

// memoryLimits are the steps by which a Counter gives up detail, and at last
// visits, as its memory fills. They are in bytes.
type memoryLimits struct {
	evictStored    int64 // past this, accumulators that the store has are evicted
	hurry          int64 // past this, flushes start early and write faster
	stopGrowing    int64 // past this, new referrers, countries and agents count as Other, and visitors are not counted
	dropBreakdowns int64 // past this, so do those already counted
	full           int64 // past this, visits to further links are lost
}

func newMemoryLimits(memory int64) memoryLimits {
	return memoryLimits{evictStored: memory / 2, hurry: memory / 8 * 5, stopGrowing: memory / 4 * 3, dropBreakdowns: memory / 8 * 7, full: memory}
}

// freeMemory runs after each flush, whether or not that failed.
func (c *Counter) freeMemory() {
	now := time.Now()
	c.evict(func(key accumulatorKey, a *accumulator) bool {
		hourIsOver := int64(key.hour) < now.Unix()/3600
		return !clicks.Writable(key.day(), now) || hourIsOver && a.fullyStored()
	})
	c.evictStored()

	// If memory is still nearly full, the store is down. Breakdowns then make room for totals.
	if c.used.Load() > c.limits.dropBreakdowns {
		c.eachAccumulator(func(_ *shard, _ accumulatorKey, a *accumulator) {
			if c.used.Load() > c.limits.stopGrowing {
				freed, folded := a.dropBreakdown()
				c.used.Add(-int64(freed))
				if !a.isTotal() {
					c.folded.Add(float64(folded))
				}
			}
		})
	}
}

// evictStored removes accumulators that the store has, until memory is down to that limit.
func (c *Counter) evictStored() {
	// The longest idle go first, since a link that is visited again then needs a new row.
	overLimit := func() bool { return c.used.Load() > c.limits.evictStored }
	for _, idleFlushes := range []int32{360, 30, 3, 0} {
		if !overLimit() {
			break
		}
		c.evict(func(_ accumulatorKey, a *accumulator) bool {
			return a.idleFlushes >= idleFlushes && a.fullyStored() && overLimit()
		})
	}
}

// evict removes the unwanted accumulators. Visits that the store lacks are counted as lost.
func (c *Counter) evict(unwanted func(accumulatorKey, *accumulator) bool) {
	c.eachAccumulator(func(s *shard, key accumulatorKey, a *accumulator) {
		if !unwanted(key, a) {
			return
		}
		delete(s.accumulators, key)
		c.used.Add(-int64(a.bytes))
		lost := a.Visits() - a.stored.Visits()
		if a.isTotal() {
			c.lostFromTotals.Add(float64(lost))
			return
		}
		c.abandoned.Add(lost)
		c.lostToAge.Add(float64(lost))
	})
}

// eachAccumulator calls visit with the accumulator's shard locked. The shards come in
// random order, so that work which stops half-way does not always fall on the same links.
func (c *Counter) eachAccumulator(visit func(*shard, accumulatorKey, *accumulator)) {
	for _, index := range rand.Perm(len(c.shards)) {
		s := &c.shards[index]
		s.mu.Lock()
		for key, a := range s.accumulators {
			visit(s, key, a)
		}
		s.mu.Unlock()
	}
}
