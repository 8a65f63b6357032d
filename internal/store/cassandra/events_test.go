package cassandra

import (
	"testing"

	"billet/internal/store"
)

func TestTheDatacentersPagesMergeWithoutGapsAndKeepAnErasure(t *testing.T) {
	entry := func(at int, body string, writtenAt int64) entryCopy {
		return entryCopy{store.LogEntry{LogPosition: store.LogPosition{At: int64(at)}, Body: []byte(body)}, writtenAt}
	}
	// One datacenter has the even entries and the other the odd ones, and both have entry 3.
	var copies []entryCopy
	for first := range 2 {
		for i := range store.EntriesPerPage {
			copies = append(copies, entry(first+2*i, "whole", 1))
		}
	}
	page := firstPageOf(append(copies, entry(3, "erased", 2)))
	if len(page) != store.EntriesPerPage || string(page[3].Body) != "erased" {
		t.Fatalf("got %d entries, and entry 3 is %s", len(page), page[3].Body)
	}
	for i, e := range page {
		if e.At != int64(i) {
			t.Fatalf("entry %d is in place %d", e.At, i)
		}
	}
}
