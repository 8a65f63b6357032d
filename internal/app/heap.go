package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"billet/internal/backoff"
)

// minHeadroom is the least garbage that is worth a collection.
const minHeadroom = 32 << 20

// paceCollector has the heap grow by a quarter between collections, or by
// minHeadroom. Go's default, to double, makes a full cache cost twice its size,
// and a small heap be collected many times a second. A memory limit would do
// too, but thrashes once many connections outgrow it. GOGC turns this off.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 100; backoff.Sleep(ctx, 250*time.Millisecond) == nil; {
		metrics.Read(live)
		// Setting it stops the world.
		if next := growthPercent(live[0].Value.Uint64()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

func growthPercent(live uint64) int {
	const smallestHeap = 4 << 20 // Go takes a smaller one for this
	return int(max(25, 100*minHeadroom/max(live, smallestHeap)))
}
