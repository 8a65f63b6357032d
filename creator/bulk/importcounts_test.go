package bulk

import (
	"testing"
	"time"
)

func TestLinksThatShareOneMinutePastAPartitionsSizeAreListedByArrival(t *testing.T) {
	var c minuteCounts
	midnight := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range 60_000 {
		if !c.add(midnight) {
			t.Fatalf("the minute is full at %d", i)
		}
	}
	if c.add(midnight.Add(time.Second)) || !c.add(midnight.AddDate(0, 0, 1)) {
		t.Error("that minute must be full, and no other")
	}
}
