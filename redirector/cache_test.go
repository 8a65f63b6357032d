package redirector

import (
	"fmt"
	"runtime"
	"testing"

	"billet/internal/link"
)

func liveHeap() float64 {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestTheCacheTakesAboutTheMemoryThatItCounts(t *testing.T) {
	const target = "https://www.example.com/articles/a-headline-of-ordinary-length?utm_source=newsletter&utm_medium=email"
	variants := []link.Variant{{URL: target + "&v=a", Weight: 1}, {URL: target + "&v=b", Weight: 1}, {URL: target + "&v=c", Weight: 1}}
	for name, options := range map[string]link.Options{
		"plain":    {},
		"a split":  {Split: variants},
		"a card":   {Card: link.Card{Title: "A headline of ordinary length", ImageURL: target}},
		"metadata": {ClickEvents: true, ExternalID: "order-1", Metadata: map[string]string{"channel": "newsletter"}},
		"rules": {Rules: []link.Rule{
			{If: link.Condition{Countries: []string{"DE", "AT", "NL"}}, URL: target},
			{If: link.Condition{Languages: []string{"fr"}}, URL: target},
			{If: link.Condition{Query: map[string]string{"beta": "1"}}, URL: target},
			{If: link.Condition{Systems: []string{"ios"}}, URL: target},
			{If: link.Condition{Systems: []string{"android"}, Devices: []string{"mobile"}}, Split: variants},
		}},
	} {
		c, stored := newCache(1<<30), link.EncodeOptions(options)
		t.Cleanup(c.close) // at the end, so that none is freed while the next is measured
		before := liveHeap()
		for i := range 5000 {
			// Each link has options of its own, as when it is read from the store.
			l, err := link.WithStoredOptions(link.Link{Ref: link.Ref{Key: fmt.Sprint("key", i)}, Settings: link.Settings{URL: target}}, stored)
			if err != nil {
				t.Fatal(err)
			}
			read, _ := c.joinRead(lookup{name: l.Key})
			read.entry = newEntry(l, read.began)
			c.finishRead(read)
		}
		taken, counted := liveHeap()-before, float64(c.links.WeightedSize())
		if taken > 1.1*counted || taken < 0.7*counted {
			t.Errorf("%s: the cache takes %.0f bytes, and counts %.0f", name, taken, counted)
		}
	}
}
