package app

import "testing"

func TestTheHeapStaysNearItsBudget(t *testing.T) {
	const budget = 384 << 20
	for liveMiB, want := range map[uint64]int{0: 800, 4: 800, 64: 200, 192: 100, 256: 50, 384: 25, 4096: 25} {
		if got := growthPercent(liveMiB<<20, budget); got != want {
			t.Errorf("%d MiB may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
