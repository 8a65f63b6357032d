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
	// minHeadroom is the least garbage that is worth a collection.
	minHeadroom = 32 << 20
	// creatorMemory is the budget of a creator, which keeps little between requests.
	creatorMemory = 64 << 20
)

// paceCollector keeps the heap near a budget. Go's default, to double between
// collections, makes a full cache cost twice its size. A memory limit would do
// too, but thrashes once many connections outgrow it. GOGC turns this off.
func paceCollector(ctx context.Context, budget uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 100; backoff.Sleep(ctx, 250*time.Millisecond) == nil; {
		metrics.Read(live)
		// Setting it stops the world.
		if next := growthPercent(live[0].Value.Uint64(), budget); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

// growthPercent lets the heap triple while the budget has room, since a flush of
// clicks makes much garbage, and always grow by a quarter or by minHeadroom.
func growthPercent(live, budget uint64) int {
	const smallestHeap = 4 << 20 // Go takes a smaller one for this
	live = max(live, smallestHeap)
	room := max(budget, live) - live
	return int(100 * max(min(2*live, room), live/4, minHeadroom) / live)
}
