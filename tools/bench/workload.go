package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/test/testbed"
)

// connections is how many requests are under way at once, unless a suite says otherwise.
const connections = 64

// workload keeps a server busy for about the given time.
type workload func(time.Duration) (throughput, error)

// throughput is how much was done in some time.
type throughput struct {
	count   int
	elapsed time.Duration
}

func (t *throughput) add(more throughput) {
	t.count += more.count
	t.elapsed += more.elapsed
}

func (t throughput) perSecond() float64 { return float64(t.count) / t.elapsed.Seconds() }

// repeating is the workload in which some callers each do a job again and again.
func (b *bench) repeating(callers int, job func() error) workload {
	return func(d time.Duration) (throughput, error) {
		ctx, cancel := context.WithTimeout(b.ctx, d)
		defer cancel()
		group, ctx := errgroup.WithContext(ctx)
		var count atomic.Int64
		start := time.Now()
		for range callers {
			group.Go(func() error {
				for ctx.Err() == nil {
					if err := job(); err != nil {
						return err
					}
					count.Add(1)
				}
				return nil
			})
		}
		err := errors.Join(group.Wait(), b.ctx.Err())
		return throughput{int(count.Load()), time.Since(start)}, err
	}
}

// timesEach is for a workload whose every job does several things.
func timesEach(things int, jobs workload) workload {
	return func(d time.Duration) (throughput, error) {
		done, err := jobs(d)
		done.count *= things
		return done, err
	}
}

// warmUp runs workloads unmeasured, so that Java has compiled the code in Cassandra that they use.
func warmUp(workloads ...workload) error {
	for _, work := range workloads {
		if _, err := work(10 * time.Second); err != nil {
			return err
		}
	}
	return nil
}

// inParallel runs n jobs, 64 at a time, until one fails.
func (b *bench) inParallel(n int, job func(i int) error) error {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(connections)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return job(i) })
	}
	return errors.Join(group.Wait(), b.ctx.Err())
}

// meanMillis returns a measure: the mean time of 50 requests, made one at a time.
func meanMillis(request func(i int) error) func() (float64, error) {
	const requests = 50
	return func() (float64, error) {
		start := time.Now()
		for i := range requests {
			if err := request(i); err != nil {
				return 0, err
			}
		}
		return time.Since(start).Seconds() * 1000 / requests, nil
	}
}

func residentMiB(process *testbed.Billet) (float64, error) {
	resident, err := process.Metric("process_resident_memory_bytes")
	return resident / (1 << 20), err
}

// workCost is what some work took.
type workCost struct {
	elapsed time.Duration
	peakMiB float64 // of resident memory
}

// measureCost times some work, and samples the memory of the process that does it.
func measureCost(process *testbed.Billet, work func() error) (workCost, error) {
	var cost workCost
	start := time.Now()
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			cost.elapsed = time.Since(start)
			return cost, err
		case <-time.After(500 * time.Millisecond):
			resident, err := residentMiB(process)
			if err != nil {
				return cost, err
			}
			cost.peakMiB = max(cost.peakMiB, resident)
		}
	}
}
