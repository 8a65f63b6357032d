// Bench measures Billet against its targets. Every figure is a ratio between two
// things that took turns in the same run. docs/performance.md has the method.
//
//	go run ./tools/bench [flags] [suite...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

// bench is one run.
type bench struct {
	*testbed.Bed
	ctx      context.Context
	node     func() (*testbed.Cassandra, error)
	mysql    func() (*testbed.MySQL, error)
	rounds   int
	duration time.Duration
	profiles string
	links    []link.Link // those stored so far
	rows     []row
}

// row is one comparison. Each side has a value from each round.
type row struct {
	name, unit     string
	ours, baseline []float64
	against        string
	target         float64
	atLeast        bool // the target is a floor, and not a ceiling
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
	flag.IntVar(&b.rounds, "rounds", 9, "rounds of each comparison")
	flag.DurationVar(&b.duration, "duration", 4*time.Second, "load on each side in a round, in whole seconds")
	flag.StringVar(&b.profiles, "profiles", "", "a folder for CPU profiles of Billet, taken in turns of their own")
	flag.Parse()
	// They run in this order: redirects adds up every click on the shared links, so it comes first.
	suites := []struct {
		name string
		run  func() error
	}{
		{"redirects", b.redirects}, {"hot", b.hotLink}, {"uncached", b.uncached}, {"creates", b.creates}, {"batches", b.batches},
		{"mixed", b.mixed}, {"memory", b.memory}, {"scan", b.scan},
		{"history", b.history}, {"growth", b.growth}, {"transfer", b.transfer}, {"overload", b.overload},
	}
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no suite %q, only %s", name, strings.Join(names, ", "))
		}
	}
	if b.rounds < 1 || b.duration < time.Second {
		return errors.New("-rounds must be 1 or more, and -duration 1s or more")
	}

	if b.Bed, err = testbed.New(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	b.node = sync.OnceValues(func() (*testbed.Cassandra, error) {
		node, err := b.Cassandra(testbed.CassandraOptions{Nodes: 1})
		if err != nil {
			return nil, err
		}
		return node, node.Start()
	})
	b.mysql = sync.OnceValues(func() (*testbed.MySQL, error) {
		server, err := b.MySQL()
		if err != nil {
			return nil, err
		}
		return server, server.Start()
	})
	for _, s := range suites {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), s.name) {
			continue
		}
		rows := len(b.rows)
		if err := s.run(); err != nil {
			b.rows = b.rows[:rows]
			return errors.Join(fmt.Errorf("%s: %w", s.name, err), b.report())
		}
	}
	return b.report()
}

func (b *bench) say(format string, args ...any) { fmt.Fprintf(b.Progress, format+"\n", args...) }

// keyspace makes an empty keyspace on the one Cassandra node.
func (b *bench) keyspace(name string) (cassandra.Config, error) {
	node, err := b.node()
	if err != nil {
		return cassandra.Config{}, err
	}
	_, err = cassandra.Migrate(b.ctx, node.Config(name), nil, slog.New(slog.DiscardHandler))
	return node.Config(name), err
}

func (b *bench) open(cfg cassandra.Config) (*cassandra.Store, error) {
	return cassandra.Open(b.ctx, cfg, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
}

// compare has two sides take turns, with the order swapped each round so that
// neither always follows the other.
func (b *bench) compare(r row, rounds int, ours, baseline func() (float64, error)) error {
	sides := [2]func() (float64, error){ours, baseline}
	return b.inRounds(r, rounds, func(round int) (values pair, err error) {
		for turn := 1; turn <= 2 && err == nil; turn++ {
			side := (round + turn) % 2
			values[side], err = sides[side]()
		}
		return values, err
	})
}

// pair is Billet's value and then the baseline's.
type pair [2]float64

// inRounds adds a row with a pair from each round.
func (b *bench) inRounds(r row, rounds int, measure func(round int) (pair, error)) error {
	for round := range rounds {
		values, err := measure(round)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		r.ours, r.baseline = append(r.ours, values[0]), append(r.baseline, values[1])
		b.say("%s, round %d: %.2f %s against %.2f", r.name, round+1, values[0], r.unit, values[1])
	}
	b.rows = append(b.rows, r)
	return nil
}

// each runs n jobs, 64 at a time, until one fails.
func (b *bench) each(n int, job func(i int) error) error {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(connections)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return job(i) })
	}
	return errors.Join(group.Wait(), b.ctx.Err())
}

const profileTime = 10 * time.Second

// profile keeps a CPU profile of a process under work, if they were asked for.
func (b *bench) profile(name string, p *testbed.Billet, work func() error) error {
	if b.profiles == "" {
		return nil
	}
	var group errgroup.Group
	group.Go(func() error {
		profile, err := p.Get(fmt.Sprint("/debug/pprof/profile?seconds=", profileTime.Seconds()))
		return errors.Join(err, os.WriteFile(filepath.Join(b.profiles, name+".pprof"), []byte(profile), 0o644))
	})
	return errors.Join(work(), group.Wait())
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// report prints the table. A missed target is a figure, not a failure of the run.
func (b *bench) report() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMEASURE\tBILLET\tAGAINST\tRATIO (RANGE)\tTARGET")
	for _, r := range b.rows {
		var ratios []float64
		for i := range r.ours {
			ratios = append(ratios, r.ours[i]/r.baseline[i])
		}
		verdict := "met"
		if shown := math.Round(100*median(ratios)) / 100; shown > r.target && !r.atLeast || shown < r.target && r.atLeast {
			verdict = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%.2f %s\t%.2f %s, %s\t%.2f (%.2f to %.2f)\t%.2f, %s\n", r.name, median(r.ours), r.unit,
			median(r.baseline), r.unit, r.against, median(ratios), slices.Min(ratios), slices.Max(ratios), r.target, verdict)
	}
	return table.Flush()
}
