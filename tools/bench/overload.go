package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
)

// overload compares a creator's memory late and early in a flood of writes that
// its store cannot keep up with.
func (b *bench) overload() error {
	const (
		callers = 2000 // about twice what the default queue and workers hold
		period  = 15 * time.Second
		periods = 4
	)
	system, _, err := b.serve("Cassandra", "overload")
	if err != nil {
		return err
	}
	process := system.Creators[0]
	defer process.Kill()
	transport := &http.Transport{MaxIdleConnsPerHost: callers}
	defer transport.CloseIdleConnections()
	c, err := client.New(process.API, system.Token, client.WithRetryFor(0), client.WithHTTPClient(&http.Client{Transport: transport}))
	if err != nil {
		return err
	}

	var made, refused atomic.Int64
	flood, ctx := errgroup.WithContext(b.ctx)
	end := time.Now().Add(periods * period)
	for range callers {
		flood.Go(func() error {
			for time.Now().Before(end) && ctx.Err() == nil {
				_, err := c.Shorten(ctx, targetPrefix+rand.Text())
				if p, ok := errors.AsType[*client.Problem](err); ok && p.Code == "overloaded" && p.RetryAfter > 0 {
					refused.Add(1)
					time.Sleep(250 * time.Millisecond)
				} else if made.Add(1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	peaks := make([]float64, periods)
	for ; time.Now().Before(end) && ctx.Err() == nil && err == nil; time.Sleep(time.Second) {
		i := periods - 1 - min(periods-1, max(0, int(time.Until(end)/period)))
		var resident float64
		resident, err = process.Metric("process_resident_memory_bytes")
		peaks[i] = max(peaks[i], resident/(1<<20))
	}
	if err := errors.Join(err, flood.Wait()); err != nil {
		return err
	}
	b.say("%d creates were made and %d refused; peak MiB in each %s: %.0f", made.Load(), refused.Load(), period, peaks)
	if refused.Load() == 0 {
		return fmt.Errorf("%d callers did not fill the queue", callers)
	}
	b.rows = append(b.rows, row{
		name: "Memory in the 4th 15 s of overload", unit: "MiB", against: "the 1st", target: 1.2,
		ours: peaks[periods-1:], baseline: peaks[:1],
	})
	return nil
}
