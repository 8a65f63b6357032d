package main

import (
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
	server, err := b.serveEmpty(onCassandra, "overload")
	if err != nil {
		return err
	}
	defer server.Kill()
	transport := &http.Transport{MaxIdleConnsPerHost: callers}
	defer transport.CloseIdleConnections()
	caller, err := server.newClient(transport)
	if err != nil {
		return err
	}

	var made, refused atomic.Int64
	flood, ctx := errgroup.WithContext(b.ctx)
	start := time.Now()
	flooding := func() bool { return time.Since(start) < periods*period && ctx.Err() == nil }
	for range callers {
		flood.Go(func() error {
			for flooding() {
				_, err := caller.Shorten(ctx, newTarget())
				switch {
				case err == nil:
					made.Add(1)
				case isOverloaded(err):
					refused.Add(1)
					time.Sleep(250 * time.Millisecond)
				default:
					return err
				}
			}
			return nil
		})
	}
	peakMiB := make([]float64, periods)
	flood.Go(func() error {
		for flooding() {
			current := min(periods-1, int(time.Since(start)/period))
			resident, err := residentMiB(server.Billet)
			if err != nil {
				return err
			}
			peakMiB[current] = max(peakMiB[current], resident)
			time.Sleep(time.Second)
		}
		return nil
	})
	if err := flood.Wait(); err != nil {
		return err
	}
	b.logf("%d creates were made and %d refused; peak MiB in each %s: %.0f", made.Load(), refused.Load(), period, peakMiB)
	if refused.Load() == 0 {
		return fmt.Errorf("%d callers did not fill the queue", callers)
	}
	b.recordOnce(result{name: "Memory in the 4th 15 s of overload", unit: "MiB", against: "the 1st", target: 1.2}, peakMiB[periods-1], peakMiB[0])
	return nil
}

// isOverloaded matches the refusal of a full queue, which must say when to try again.
func isOverloaded(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Code == "overloaded" && problem.RetryAfter > 0
}
