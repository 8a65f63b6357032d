package main

import (
	"errors"
	"sync/atomic"
	"time"

	"billet/internal/testbed"
)

// uncached compares redirects that all miss the cache with the driver's own reads of the same rows.
func (b *bench) uncached() error {
	cfg, links, err := b.stored(redirectLinks)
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
	load, err := b.newLoad(links, nextKey, true)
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
	err = b.againstBare("Uncached redirects", 1, r, func() (int, float64, error) {
		answered, err := load.run(r.Public, b.duration)
		return answered, float64(answered) / b.duration.Seconds(), err
	}, func() error { return driver.read(links[nextKey()]) })
	return errors.Join(err, b.profile("uncached", r, func() error { return load.forProfile(r.Public) }))
}

// againstBare compares a process's rate with a loop's, and counts its queries for each request.
func (b *bench) againstBare(name string, queries float64, p *testbed.Billet, ours func() (int, float64, error), job func() error) error {
	// count leaves out what the process asks while idle, which is its polling for changes.
	var idleRate float64
	count := func(work func() error) (float64, error) {
		const metric = "billet_cassandra_query_duration_seconds_count"
		before, beforeErr := p.Metric(metric)
		start, err := time.Now(), work()
		after, afterErr := p.Metric(metric)
		return after - before - idleRate*time.Since(start).Seconds(), errors.Join(beforeErr, err, afterErr)
	}
	idle, err := count(func() error { time.Sleep(2 * time.Second); return nil })
	if err != nil {
		return err
	}
	idleRate = idle / 2

	trips := row{name: name + ", queries for each", against: "those allowed", target: 1}
	err = b.compare(row{name: name, unit: "/s", against: "bare gocql", target: 0.7, atLeast: true}, b.rounds,
		func() (rate float64, err error) {
			var done int
			asked, err := count(func() (err error) {
				done, rate, err = ours()
				return err
			})
			trips.ours, trips.baseline = append(trips.ours, asked/float64(done)), append(trips.baseline, queries)
			return rate, err
		},
		func() (float64, error) {
			_, rate, err := b.loop(connections, job)
			return rate, err
		})
	b.rows = append(b.rows, trips)
	return err
}
