package app

import "testing"

func TestTheHeapGrowsByAQuarterOrBy32MiB(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 800, 4: 800, 32: 100, 64: 50, 128: 25, 4096: 25} {
		if got := growthPercent(liveMiB << 20); got != want {
			t.Errorf("%d MiB may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
