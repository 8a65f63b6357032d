package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"billet/internal/link"
	"billet/test/testbed"
)

//go:embed unknown.lua
var unknownScript []byte

// memory measures a redirector with small caches, and one with large ones.
func (b *bench) memory() error {
	site, err := b.site()
	if err != nil {
		return err
	}
	if err := errors.Join(b.heapOfALink(site), b.peakMemory(site, 24, 32)); err != nil {
		return err
	}
	// Links with rules fill the cache, and the small ones let it hold enough links to fill most of the memory for clicks.
	links := sampleLinks(2 * manyLinks)
	for i := range links {
		if i%5 < 2 {
			withFiveRules(&links[i])
		}
	}
	large, err := b.storeInKeyspace("large", links)
	if err != nil {
		return err
	}
	return b.peakMemory(large, 256, 128)
}

func (b *bench) heapOfALink(set linkSet) error {
	redirector, err := b.startRedirector(set.cfg)
	if err != nil {
		return err
	}
	defer redirector.Kill()
	empty, emptyErr := liveHeap(redirector)
	err = b.visitAll(redirector.Public, set.links)
	warm, warmErr := liveHeap(redirector)
	cached, metricErr := redirector.Metric("billet_cache_links")
	estimated, estimateErr := redirector.Metric("billet_cache_bytes")
	b.recordOnce(result{name: "Live heap a cached link", unit: "B", against: "the cache's own estimate", target: 1.1}, (warm-empty)/cached, estimated/cached)
	return errors.Join(emptyErr, err, warmErr, metricErr, estimateErr)
}

// peakMemory measures one redirector in three stages, each of which adds to the memory that it holds.
func (b *bench) peakMemory(set linkSet, cacheMiB, clickMiB int) error {
	redirector, err := b.startRedirector(set.cfg, "--cache-size", fmt.Sprint(cacheMiB, "MiB"), "--click-memory", fmt.Sprint(clickMiB, "MiB"))
	if err != nil {
		return err
	}
	defer redirector.Kill()
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()
	boundMiB := 1.25*float64(cacheMiB+clickMiB) + 96 // as docs/performance.md promises
	for _, stage := range []struct {
		name string
		work func() error
	}{
		{fmt.Sprintf("Peak memory, %d MiB of cache and %d of clicks", cacheMiB, clickMiB), func() error { return b.clickEach(transport, redirector, set.links) }},
		{"The same, while keys are guessed", func() error { return b.guessKeys(redirector) }},
		{"The same, as clicks pile up in an outage", func() error { return b.clickInOutage(transport, redirector, set.links) }},
	} {
		cost, err := measureCost(redirector, stage.work)
		cacheBytes, cacheErr := redirector.Metric("billet_cache_bytes")
		clickBytes, clickErr := redirector.Metric("billet_clicks_memory_bytes")
		if err := errors.Join(err, cacheErr, clickErr); err != nil {
			return err
		}
		b.logf("The cache holds %.0f MiB, and the clicks %.0f MiB", cacheBytes/(1<<20), clickBytes/(1<<20))
		b.recordOnce(result{name: stage.name, unit: "MiB", against: "the stated bound", target: 1}, cost.peakMiB, boundMiB)
	}
	return nil
}

// clickEach clicks each link once, as the readers of a mail campaign do, and fails if a click found no room.
func (b *bench) clickEach(transport http.RoundTripper, redirector *testbed.Billet, links []link.Link) error {
	start := time.Now()
	err := b.inParallel(len(links), func(i int) error { return b.visit(transport, http.MethodGet, redirector.Public, links[i]) })
	lost, lostErr := redirector.Metric(`billet_clicks_lost_total{reason="memory"}`)
	folded, foldedErr := redirector.Metric("billet_clicks_folded_total")
	b.logf("%.0f links were clicked a second, and %.0f clicks lost their detail", float64(len(links))/time.Since(start).Seconds(), folded)
	if lost > 0 {
		return fmt.Errorf("%.0f of %d clicks were lost", lost, len(links))
	}
	return errors.Join(err, lostErr, foldedErr)
}

// clickInOutage clicks links while Cassandra is frozen, since clicks that cannot be stored take the most memory.
func (b *bench) clickInOutage(transport http.RoundTripper, redirector *testbed.Billet, links []link.Link) error {
	ring, err := b.cassandra()
	if err != nil {
		return err
	}
	ring.Freeze()
	defer ring.Thaw()
	return b.inParallel(len(links), func(i int) error {
		// A link that is not cached is answered with 503.
		_, err := testbed.Visit(b.ctx, transport, http.MethodGet, redirector.Public+"/"+links[i].Key)
		return err
	})
}

// guessKeys asks for unknown keys, each once.
func (b *bench) guessKeys(redirector *testbed.Billet) error {
	script := filepath.Join(b.Dir, "unknown.lua")
	if err := os.WriteFile(script, unknownScript, 0o600); err != nil {
		return err
	}
	got, err := load{bench: b, script: script, argument: "unknown"}.on(redirector.Public)(30 * time.Second)
	b.logf("%d unknown keys were answered", got.count)
	return err
}

func liveHeap(p *testbed.Billet) (float64, error) {
	// The second collection empties the pools.
	for range 2 {
		if _, err := p.Get("/debug/pprof/heap?gc=1"); err != nil {
			return 0, err
		}
	}
	return p.Metric("go_memstats_heap_alloc_bytes")
}
