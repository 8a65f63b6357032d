package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"billet/test/testbed"
)

//go:embed unknown.lua
var unknownScript []byte

// memory measures the heap of a cached link, and then a redirector whose cache and clicks are both full.
func (b *bench) memory() error {
	const cacheMiB, clickMiB = 64, 32
	cfg, links, err := b.sharedLinks(3 * redirectLinks)
	if err != nil {
		return err
	}
	redirector, err := b.prepareRedirector(b.Binary, cfg, "--cache-size", fmt.Sprint(cacheMiB, "MiB"), "--click-memory", fmt.Sprint(clickMiB, "MiB"))
	if err != nil {
		return err
	}
	defer redirector.Kill()
	if err := redirector.Start(); err != nil {
		return err
	}
	empty, emptyErr := liveHeap(redirector)
	err = b.visitAll(redirector.Public, links[:redirectLinks])
	warm, warmErr := liveHeap(redirector)
	cached, metricErr := redirector.Metric("billet_cache_links")
	if err := errors.Join(emptyErr, err, warmErr, metricErr); err != nil {
		return err
	}
	const allowedBytes = 400
	b.recordOnce(result{name: "Live heap a cached link", unit: "B", against: "those allowed", target: 1}, (warm-empty)/cached, allowedBytes)

	b.logf("Clicking %d links, twice", len(links))
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()
	full, err := measureCost(redirector, func() error {
		return b.inParallel(2*len(links), func(i int) error { return b.visit(transport, http.MethodGet, redirector.Public, links[i%len(links)]) })
	})
	const boundMiB = 1.25*(cacheMiB+clickMiB) + 64 // as docs/performance.md promises
	b.recordOnce(result{name: "Peak memory, cache and clicks full", unit: "MiB", against: "the stated bound", target: 1}, full.peakMiB, boundMiB)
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

// scan compares a redirector's memory late and early in a scan of 5 million unknown keys.
func (b *bench) scan() error {
	const keys = 5_000_000
	cfg, links, err := b.sharedLinks(redirectLinks)
	if err != nil {
		return err
	}
	redirector, err := b.prepareRedirector(b.Binary, cfg)
	if err != nil {
		return err
	}
	defer redirector.Kill()
	script := filepath.Join(b.Dir, "unknown.lua")
	if err := errors.Join(os.WriteFile(script, unknownScript, 0o600), b.startAndVisitAll(redirector, links)); err != nil {
		return err
	}
	var peaks []float64
	for asked := 0; asked < keys; {
		turn, err := measureCost(redirector, func() error {
			// Each turn's keys start with a word of their own, so that none is asked for twice.
			unknownKeys := load{bench: b, script: script, argument: fmt.Sprintf("unknown%dx", len(peaks))}
			got, err := unknownKeys.on(redirector.Public)(20 * time.Second)
			asked += got.count
			return err
		})
		if err != nil {
			return err
		}
		peaks = append(peaks, turn.peakMiB)
		b.logf("%d unknown keys: %.0f MiB", asked, turn.peakMiB)
	}
	fifth := max(1, len(peaks)/5)
	late, early := slices.Max(peaks[len(peaks)-fifth:]), slices.Max(peaks[:fifth])
	b.recordOnce(result{name: "Memory in the 5th million unknown keys", unit: "MiB", against: "the 1st", target: 1.1}, late, early)
	cached, err := redirector.Metric("billet_cache_links")
	if err == nil && int(cached) != len(links) {
		err = fmt.Errorf("the scan left %.0f of %d links in the cache", cached, len(links))
	}
	return err
}
