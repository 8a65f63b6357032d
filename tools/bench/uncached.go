package main

import (
	"errors"
	"sync/atomic"
	"time"
)

// uncached compares redirects that all miss the cache with the driver's own reads of the same rows.
func (b *bench) uncached() error {
	// Each turn reads the same keys in the same order, since a row costs Cassandra less in memory than in a file.
	cfg, links, err := b.stored(20_000)
	if err != nil {
		return err
	}
	r, err := b.redirector(cfg, "--no-clicks", "--cache-size", "64KiB")
	if err != nil {
		return err
	}
	defer r.Kill()
	var next atomic.Int64
	nextKey := func() int { return int(next.Add(1)) % len(links) }
	load, err := b.writeLoad(len(links), links, nextKey, true)
	if err != nil {
		return err
	}
	driver, err := openBare(cfg)
	if err != nil {
		return err
	}
	defer driver.Close()
	if err := errors.Join(r.Start(), b.visitAll(r.Public, links)); err != nil {
		return err
	}
	err = b.againstBare(path{
		name: "Uncached redirects", queries: 1, server: r, requests: "billet_redirect_requests_total",
		ours: func(d time.Duration) (answers, error) {
			next.Store(0)
			return load.run(r.Public, d)
		},
		bare: func() error { return driver.read(links[nextKey()]) },
	})
	return errors.Join(err, b.profile("uncached", r, func() error { return load.forProfile(r.Public) }))
}
