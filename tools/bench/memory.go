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

// memory weighs a cached link, and then a redirector whose cache and clicks are both full.
func (b *bench) memory() error {
	const cacheMiB, clickMiB = 64, 32
	cfg, links, err := b.stored(3 * redirectLinks)
	if err != nil {
		return err
	}
	r, err := b.redirector(cfg, "--cache-size", fmt.Sprint(cacheMiB, "MiB"), "--click-memory", fmt.Sprint(clickMiB, "MiB"))
	if err != nil {
		return err
	}
	defer r.Kill()
	if err := r.Start(); err != nil {
		return err
	}
	empty, emptyErr := liveHeap(r)
	err = b.visitAll(r.Public, links[:redirectLinks])
	warm, warmErr := liveHeap(r)
	cached, metricErr := r.Metric("billet_cache_links")
	if err := errors.Join(emptyErr, err, warmErr, metricErr); err != nil {
		return err
	}
	b.rows = append(b.rows, row{name: "Live heap a cached link", unit: "B", against: "those allowed", target: 1, ours: []float64{(warm - empty) / cached}, baseline: []float64{400}})

	b.say("Clicking %d links, twice", len(links))
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()
	full, err := watch(r, 1, func() error {
		return b.each(2*len(links), func(i int) error { return b.visit(transport, http.MethodGet, r.Public, links[i%len(links)]) })
	})
	b.rows = append(b.rows, row{
		name: "Peak memory, cache and clicks full", unit: "MiB", against: "the stated bound", target: 1,
		ours: []float64{full.peakMiB}, baseline: []float64{1.25*(cacheMiB+clickMiB) + 64},
	})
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

// scan compares a redirector's memory late and early in 5 million unknown keys.
func (b *bench) scan() error {
	const keys = 5_000_000
	cfg, links, err := b.stored(redirectLinks)
	if err != nil {
		return err
	}
	r, err := b.redirector(cfg)
	if err != nil {
		return err
	}
	defer r.Kill()
	script := filepath.Join(b.Dir, "unknown.lua")
	if err := errors.Join(os.WriteFile(script, unknownScript, 0o600), r.Start(), b.visitAll(r.Public, links)); err != nil {
		return err
	}
	var peaks []float64
	for asked := 0; asked < keys; {
		turn, err := watch(r, 1, func() error {
			got, err := load{bench: b, script: script, requests: fmt.Sprintf("unknown%dx", len(peaks))}.run(r.Public, 20*time.Second)
			asked += got.count
			return err
		})
		if err != nil {
			return err
		}
		peaks = append(peaks, turn.peakMiB)
		b.say("%d unknown keys: %.0f MiB", asked, turn.peakMiB)
	}
	fifth := max(1, len(peaks)/5)
	b.rows = append(b.rows, row{
		name: "Memory in the 5th million unknown keys", unit: "MiB", against: "the 1st", target: 1.1,
		ours: []float64{slices.Max(peaks[len(peaks)-fifth:])}, baseline: []float64{slices.Max(peaks[:fifth])},
	})
	cached, err := r.Metric("billet_cache_links")
	if err == nil && int(cached) != len(links) {
		err = fmt.Errorf("the scan left %.0f of %d links in the cache", cached, len(links))
	}
	return err
}
