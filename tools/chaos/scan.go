package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

const scanConnections = 5000

// scanScript has wrk ask for random keys, as one visitor behind the trusted proxy.
const scanScript = `request = function()
  return wrk.format("GET", "/x" .. math.random(1e12), {["X-Forwarded-For"] = "192.0.2.1"})
end`

// scanWithSlowNode guesses keys while a node stutters, and compares what users feel with the time just before.
func (v *victim) scanWithSlowNode() fault {
	var usual, scanned feel
	return fault{
		name: "scan for keys while a Cassandra node is slow", must: requirement{redirects: 0.99, writes: true},
		do: func() (err error) {
			if usual, err = v.measureFeel(v.hold); err != nil {
				return err
			}
			endScan, err := v.startScan()
			if err != nil {
				return err
			}
			defer endScan()
			defer stutter(v.traffic.ctx, v.Cassandra.Nodes[1])()
			scanned, err = v.measureFeel(2 * v.hold)
			return err
		},
		proof: func() (string, error) {
			shed, err := total(v.Redirectors, "billet_store_reads_shed_total")
			return fmt.Sprintf("Before the scan, %s.\nUnder it, %s. The redirectors shed %.0f reads.", usual, scanned, shed), errors.Join(err, scanned.compare(usual))
		},
	}
}

func (v *victim) startScan() (end func(), err error) {
	wrk, err := testbed.Find("wrk")
	if err != nil {
		return nil, err
	}
	var scanners []*testbed.Process
	for i, r := range v.Redirectors {
		dir, err := v.bed.Folder("wrk")
		if err != nil {
			return nil, err
		}
		scanner := v.bed.Process(dir, wrk, "--threads=1", fmt.Sprint("--connections=", scanConnections/len(v.Redirectors)),
			fmt.Sprintf("--duration=%.0fs", 3*v.hold.Seconds()), "--script=scan.lua", r.Public)
		script := fmt.Sprintf("math.randomseed(%d)\n%s", i+1, scanScript)
		if err := errors.Join(os.WriteFile(filepath.Join(dir, "scan.lua"), []byte(script), 0o600), scanner.Launch()); err != nil {
			return nil, err
		}
		scanners = append(scanners, scanner)
	}
	return func() {
		for _, scanner := range scanners {
			scanner.Kill()
		}
	}, nil
}

// stutter stops a process for 80 ms in each 100.
func stutter(ctx context.Context, p *testbed.Process) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		for backoff.Sleep(ctx, 20*time.Millisecond) == nil {
			p.Freeze()
			time.Sleep(80 * time.Millisecond)
			p.Thaw()
		}
	})
	return func() {
		cancel()
		loop.Wait()
	}
}

// timings are sorted. What failed took forever.
type timings []time.Duration

const forever = time.Duration(math.MaxInt64)

func (t timings) percentile(p int) time.Duration {
	return t[(len(t)-1)*p/100].Truncate(10 * time.Microsecond)
}

// feel is how long users wait: for a create, for a cached link, and for an edit to reach every redirector.
type feel struct{ creates, cached, edits timings }

func (f feel) String() string {
	return fmt.Sprintf("%d creates took %v (median) and %v (p95), a cached link %v and %v, and the slowest of %d edits arrived after %v",
		len(f.creates), f.creates.percentile(50), f.creates.percentile(95), f.cached.percentile(50), f.cached.percentile(95), len(f.edits), f.edits.percentile(100))
}

func (f feel) compare(usual feel) (err error) {
	if f.creates.percentile(95) > 10*usual.creates.percentile(50) {
		err = errors.New("under the scan, over 5% of creates failed or took ten times their usual time")
	}
	// The scanners share this machine's cores, which alone adds a little.
	if f.cached.percentile(50) > usual.cached.percentile(50)+time.Millisecond {
		err = errors.Join(err, errors.New("under the scan, cached links slowed by over a millisecond"))
	}
	if f.edits.percentile(100) > changeDeadline {
		err = errors.Join(err, errors.New("under the scan, an edit arrived late"))
	}
	return err
}

// measureFeel uses the cluster for a while, and retries nothing.
func (v *victim) measureFeel(d time.Duration) (f feel, err error) {
	t := v.traffic
	api, err := client.New(v.Balancer.API, v.Token, client.WithRetryFor(0))
	if err != nil {
		return f, err
	}
	popular, popularErr := api.Create(t.ctx, client.CreateRequest{URL: t.newTarget()})
	edited, err := api.Create(t.ctx, client.CreateRequest{URL: t.newTarget()})
	if err := errors.Join(popularErr, err); err != nil {
		return f, err
	}
	var probes errgroup.Group
	repeat := func(into *timings, pause time.Duration, try func() error) {
		probes.Go(func() error {
			for end := time.Now().Add(d); time.Now().Before(end) && backoff.Sleep(t.ctx, pause) == nil; {
				began, took := time.Now(), forever
				if try() == nil {
					took = time.Since(began)
				}
				*into = append(*into, took)
			}
			slices.Sort(*into)
			return t.ctx.Err()
		})
	}
	repeat(&f.creates, 100*time.Millisecond, func() error { return t.create(t.ctx, api, true) })
	repeat(&f.cached, 20*time.Millisecond, func() error { return redirects(t.ctx, v.Redirectors[0], popular) })
	repeat(&f.edits, 500*time.Millisecond, func() error { return v.editEverywhere(api, edited.Ref()) })
	err = probes.Wait()
	return f, err
}

// editEverywhere gives a link a new target, and waits until every redirector serves it.
func (v *victim) editEverywhere(api *client.Client, ref client.Ref) error {
	ctx, target := v.traffic.ctx, v.traffic.newTarget()
	l, err := api.Edit(ctx, ref, client.Patch{URL: &target})
	if err != nil {
		return err
	}
	return testbed.Eventually(ctx, 10*time.Second, func() error {
		return errors.Join(redirects(ctx, v.Redirectors[0], l), redirects(ctx, v.Redirectors[1], l))
	})
}
