// Bench measures Billet against its targets. Every figure is a ratio between two
// things that took turns in the same run. docs/performance.md has the method.
//
//	go run ./tools/bench [flags] [suite...]
//
// A comparison has two sides, ours and a baseline. It runs in rounds, each of
// which gives one ratio, and within a round the sides take turns.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/test/testbed"
)

// bench is one run.
type bench struct {
	*testbed.Bed
	ctx context.Context
	// These start their server at the first call. All suites share it.
	cassandra func() (*testbed.Cassandra, error)
	mysql     func() (*testbed.MySQL, error)
	// These store their links at the first call: many with features mixed in, and a few without.
	site, plain func() (linkSet, error)

	rounds     int
	duration   time.Duration
	profileDir string
	commitLog  string

	results []result
}

type suite struct {
	name string
	run  func() error
}

// suites lists them in the order in which they run. The first must be redirects,
// because it adds up every click on the site's links.
func (b *bench) suites() []suite {
	return []suite{
		{"redirects", b.redirects},
		{"tls", b.tlsCost},
		{"features", b.features},
		{"feeds", b.feeds},
		{"limited", b.limitedLink},
		{"uncached", b.uncached},
		{"creates", b.creates},
		{"mixed", b.mixed},
		{"memory", b.memory},
		{"history", b.history},
		{"reports", b.reports},
		{"campaign", b.campaign},
		{"events", b.events},
		{"search", b.search},
		{"transfer", b.transfer},
		{"overload", b.overload},
		{"fair", b.fairShares},
		{"disk", b.disk},
		{"released", b.released},
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx}
	flag.IntVar(&b.rounds, "rounds", 5, "rounds of each comparison")
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "load on each side in a round, in whole seconds")
	flag.StringVar(&b.profileDir, "profiles", "", "a folder for CPU profiles of Billet, taken in turns of their own")
	flag.StringVar(&b.commitLog, "commitlog", "batch", "Cassandra's commitlog_sync: batch, group or periodic")
	flag.Parse()
	suites, err := chooseSuites(b.suites(), flag.Args())
	if err != nil {
		return err
	}
	if b.rounds < 1 || b.duration < time.Second {
		return errors.New("-rounds must be 1 or more, and -duration 1s or more")
	}

	b.Bed, err = testbed.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	b.cassandra = sync.OnceValues(b.startCassandra)
	b.mysql = sync.OnceValues(b.startMySQL)
	b.site = sync.OnceValues(func() (linkSet, error) { return b.storeInKeyspace("site", mixedLinks(manyLinks)) })
	b.plain = sync.OnceValues(func() (linkSet, error) { return b.storeInKeyspace("plain", sampleLinks(fewLinks)) })
	var failures error
	for _, s := range suites {
		finished := b.results
		if err := s.run(); err != nil {
			// The suites take too long for one failure to cost the others' figures.
			b.logf("%s failed: %v", s.name, err)
			b.results, failures = finished, errors.Join(failures, fmt.Errorf("%s: %w", s.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(report(b.results), failures)
}

// chooseSuites returns those that are named, or all if none is.
func chooseSuites(all []suite, names []string) ([]suite, error) {
	var known []string
	var chosen []suite
	for _, s := range all {
		known = append(known, s.name)
		if len(names) == 0 || slices.Contains(names, s.name) {
			chosen = append(chosen, s)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no suite %q, only %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

func (b *bench) logf(format string, args ...any) { fmt.Fprintf(b.Progress, format+"\n", args...) }

const profileTime = 10 * time.Second

// profile saves a CPU profile of a process while work runs. Without -profiles it does nothing.
func (b *bench) profile(name string, process *testbed.Billet, work workload) error {
	if b.profileDir == "" {
		return nil
	}
	var group errgroup.Group
	group.Go(func() error {
		profile, err := process.Get(fmt.Sprint("/debug/pprof/profile?seconds=", profileTime.Seconds()))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(b.profileDir, name+".pprof"), []byte(profile), 0o644)
	})
	_, err := work(profileTime)
	return errors.Join(err, group.Wait())
}
