package main

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// mixed compares the latency of redirects at a fixed rate, with and without a create for each hundred.
func (b *bench) mixed() error {
	const rate = 2000
	cfg, links, err := b.stored(redirectLinks)
	if err != nil {
		return err
	}
	flags, err := b.databases(cfg.Keyspace)
	if err != nil {
		return err
	}
	m, err := b.newMaker(flags...)
	if err != nil {
		return err
	}
	defer m.Kill()
	// The cache is too small for all, so that redirects meet the creates in Cassandra.
	r, err := b.redirector(cfg, "--cache-size", "8MiB")
	if err != nil {
		return err
	}
	defer r.Kill()
	if err := errors.Join(r.Start(), m.repeat(4, m.one)()); err != nil {
		return err
	}
	transport, popular := &http.Transport{MaxIdleConnsPerHost: connections}, zipf(len(links))
	defer transport.CloseIdleConnections()

	// A turn is as long as a flush interval, so that each has one flush of clicks.
	p99 := func(creating bool) (float64, error) {
		took := make([]time.Duration, 10*rate)
		group, ctx := errgroup.WithContext(b.ctx)
		for i, start := 0, time.Now(); i < len(took) && ctx.Err() == nil; i++ {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / rate)))
			l := links[popular()]
			group.Go(func() error {
				defer func(sent time.Time) { took[i] = time.Since(sent) }(time.Now())
				return b.visit(transport, http.MethodGet, r.Public, l)
			})
			if creating && i%100 == 0 {
				group.Go(m.one)
			}
		}
		err := errors.Join(group.Wait(), b.ctx.Err())
		slices.Sort(took)
		return took[len(took)*99/100].Seconds() * 1000, err
	}
	if err := b.visitAll(r.Public, links[:20_000]); err != nil {
		return err
	}
	return b.compare(row{name: "Redirect p99 beside creates", unit: "ms", against: "with none", target: 2}, min(b.rounds, 6),
		func() (float64, error) { return p99(true) }, func() (float64, error) { return p99(false) })
}
