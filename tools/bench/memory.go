package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"billet/test/testbed"
)

//go:embed unknown.lua
var unknownScript []byte

// memory measures a redirector with small caches, and one with the default sizes.
func (b *bench) memory() error {
	site, err := b.site()
	if err != nil {
		return err
	}
	if err := errors.Join(b.heapOfALink(site), b.peakMemory("small sizes", site, 24, 32)); err != nil {
		return err
	}
	// So few links fill the default cache only if they are large.
	large, err := b.storeInKeyspace("large", changed(sampleLinks(manyLinks), withFiveRules))
	if err != nil {
		return err
	}
	return b.peakMemory("default sizes", large, 256, 128)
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

// peakMemory measures a redirector while its cache and clicks fill, and then while unknown keys are guessed.
func (b *bench) peakMemory(name string, set linkSet, cacheMiB, clickMiB int) error {
	redirector, err := b.startRedirector(set.cfg, "--cache-size", fmt.Sprint(cacheMiB, "MiB"), "--click-memory", fmt.Sprint(clickMiB, "MiB"))
	if err != nil {
		return err
	}
	defer redirector.Kill()
	b.logf("Clicking %d links, twice", len(set.links))
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()
	full, err := measureCost(redirector, func() error {
		return b.inParallel(2*len(set.links), func(i int) error {
			return b.visit(transport, http.MethodGet, redirector.Public, set.links[i%len(set.links)])
		})
	})
	cacheBytes, cacheErr := redirector.Metric("billet_cache_bytes")
	clickBytes, clickErr := redirector.Metric("billet_clicks_memory_bytes")
	if err := errors.Join(err, cacheErr, clickErr); err != nil {
		return err
	}
	b.logf("The cache holds %.0f MiB, and the clicks %.0f MiB", cacheBytes/(1<<20), clickBytes/(1<<20))
	scanned, err := measureCost(redirector, func() error { return b.guessKeys(redirector) })

	boundMiB := 1.25*float64(cacheMiB+clickMiB) + 96 // as docs/performance.md promises
	b.recordOnce(result{name: "Peak memory, " + name, unit: "MiB", against: "the stated bound", target: 1}, full.peakMiB, boundMiB)
	b.recordOnce(result{name: "The same, while keys are guessed", unit: "MiB", against: "the stated bound", target: 1}, scanned.peakMiB, boundMiB)
	return err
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
