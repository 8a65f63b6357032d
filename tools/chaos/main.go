// Chaos breaks a real cluster under steady traffic, one fault after another, and
// checks that nothing acknowledged is lost. docs/reliability.md has what it found.
//
//	go run ./tools/chaos [flags] [faults] [cuts] [datacenters] [three-datacenters] [far-feed] [upgrade] [tests]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"billet/test/testbed"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	p := plan{links: 3000}
	flag.IntVar(&p.rate, "rate", 200, "redirects a second; creates are a hundredth of it")
	flag.DurationVar(&p.hold, "hold", 15*time.Second, "how long a fault lasts before it is repaired")
	flag.StringVar(&p.only, "only", "", "run just the faults, tests and releases whose names have this text, or one of several with | between them")
	flag.StringVar(&p.commitLog, "commitlog", "batch", "Cassandra's commitlog_sync in faults and cuts: batch, group or periodic")
	flag.Parse()
	if p.rate < 100 || p.rate > 10_000 || p.hold < time.Second {
		return errors.New("-rate must be from 100 to 10000, and -hold 1s or more")
	}

	parts := map[string]func(*testbed.Bed) error{
		"tests":             func(*testbed.Bed) error { return runLongTests(ctx, p.only) },
		"faults":            func(bed *testbed.Bed) error { return p.run(ctx, bed, os.Stdout, (*victim).processFaults) },
		"cuts":              func(bed *testbed.Bed) error { return p.runCuts(ctx, bed, os.Stdout) },
		"datacenters":       func(bed *testbed.Bed) error { return twoDatacenters(ctx, bed, os.Stdout) },
		"three-datacenters": func(bed *testbed.Bed) error { return threeDatacenters(ctx, bed, os.Stdout) },
		"far-feed":          func(bed *testbed.Bed) error { return p.farFeed(ctx, bed, os.Stdout) },
		"upgrade":           func(*testbed.Bed) error { return p.upgradeFromEachRelease(ctx, os.Stdout) },
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"faults", "cuts", "datacenters", "three-datacenters", "far-feed", "upgrade", "tests"}
	}
	var failures error
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q, only faults, cuts, datacenters, three-datacenters, far-feed, upgrade and tests", name)
		}
		bed, err := testbed.New(ctx)
		if err != nil {
			return err
		}
		failures = errors.Join(failures, parts[name](bed), bed.Close())
	}
	return failures
}
