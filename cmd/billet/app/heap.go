package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"billet/internal/backoff"
)

const (
	// creatorMemory is the heap budget of a creator, which keeps little between requests.
	creatorMemory = 64 << 20
	// minGrowth is the least garbage that is worth a collection.
	minGrowth = 24 << 20
	// A process is busy if it makes more than busyGarbage in one interval, as searches and exports do.
	busyGarbage = 32 << 20
	// busyGrowth makes a busy process collect seldom, since a collection takes the core that is left for visitors.
	busyGrowth     = 160 << 20
	pacingInterval = 250 * time.Millisecond
)

// paceCollector keeps the heap near a budget until ctx ends, by adjusting how much
// it may grow between garbage collections. An operator who sets GOGC turns it off.
//
// By default Go lets the heap double, so a full cache would cost twice its size
// and break the memory bound that docs/performance.md promises, by about 30%
// at the default sizes. Go's own memory limit would keep
// the bound too, but collects without pause once many connections outgrow it.
func paceCollector(ctx context.Context, budget uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	current := 100 // Go's default
	_, allocatedBefore := readHeap()
	for backoff.Sleep(ctx, pacingInterval) == nil {
		live, allocated := readHeap()
		wanted := growthPercent(live, budget, allocated-allocatedBefore > busyGarbage)
		allocatedBefore = allocated
		// Setting the percentage pauses the whole program, so it is set only when it changes.
		if wanted != current {
			debug.SetGCPercent(wanted)
			current = wanted
		}
	}
}

// readHeap returns the bytes that survived the last collection, and all that were ever allocated.
func readHeap() (live, allocated uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}

// growthPercent is how much a heap of live bytes may grow before the next collection.
func growthPercent(live, budget uint64, isBusy bool) int {
	const smallestHeap = 4 << 20 // Go treats a smaller heap as this size
	live = max(live, smallestHeap)
	var room uint64
	if live < budget {
		room = budget - live
	}
	// While the budget has room the heap may triple, since a flush of clicks makes much garbage.
	growth := min(2*live, room)
	if isBusy {
		growth = max(growth, min(busyGrowth, room))
	}
	// A heap that could not grow at all would be collected all the time. The bound allows a quarter, but Go's own bookkeeping takes some of that.
	growth = max(growth, live/6, minGrowth)
	return int(100 * growth / live)
}
