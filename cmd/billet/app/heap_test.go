package app

import (
	"context"
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
)

func TestTheHeapMayGrowLessAsItNearsItsBudget(t *testing.T) {
	const budget = 384 << 20
	for liveMiB, want := range map[uint64]int{0: 600, 4: 600, 64: 200, 192: 100, 256: 50, 384: 16, 4096: 16} {
		if got := growthPercent(liveMiB<<20, budget, false); got != want {
			t.Errorf("%d MiB may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
	for liveMiB, want := range map[uint64]int{16: 1000, 256: 50, 384: 16} {
		if got := growthPercent(liveMiB<<20, budget, true); got != want {
			t.Errorf("when busy, %d MiB may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}

// heapGrowthWithAFullBudget fills a budget, runs the pacer, and returns the size
// at which Go would next collect, as a multiple of the live heap.
func heapGrowthWithAFullBudget(t *testing.T) float64 {
	const budget = 256 << 20
	previous := debug.SetGCPercent(100)
	defer debug.SetGCPercent(previous)
	cache := make([]byte, budget)
	runtime.GC()

	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 4*pacingInterval)
		defer cancel()
		paceCollector(ctx, budget)
	})
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(cache)
	return float64(stats.NextGC) / float64(stats.HeapAlloc)
}

func TestAFullHeapIsCollectedOnceItHasGrownByASixth(t *testing.T) {
	t.Setenv("GOGC", "")
	if growth := heapGrowthWithAFullBudget(t); growth < 1.12 || growth > 1.21 {
		t.Errorf("the heap may reach %.2f times its size, want 1.16", growth)
	}
}

func TestSettingGOGCTurnsPacingOff(t *testing.T) {
	t.Setenv("GOGC", "100")
	if growth := heapGrowthWithAFullBudget(t); growth < 1.9 || growth > 2.1 {
		t.Errorf("the heap may reach %.2f times its size, want Go's default of 2", growth)
	}
}
