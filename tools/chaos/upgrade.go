package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

// upgrade is a cluster on its way from a released binary to today's.
type upgrade struct {
	ctx     context.Context
	bed     *testbed.Bed
	cluster *testbed.System
	today   string // the binary
	api     *client.Client

	// counted is a link that only this file visits, so its clicks are known exactly. Its key has capitals.
	counted client.Link
	clicks  int64
	blocked client.Link
}

// upgradeStep is one thing that the operator does.
type upgradeStep struct {
	name          string
	do            func() error
	creatorsAreUp bool // throughout
}

// upgradeFromEachRelease gives each a bed of its own.
func (p plan) upgradeFromEachRelease(ctx context.Context, out io.Writer) (failures error) {
	for _, commit := range testbed.Releases() {
		if !p.wants(commit) {
			continue
		}
		bed, err := testbed.New(ctx)
		if err != nil {
			return err
		}
		failures = errors.Join(failures, p.upgradeFrom(ctx, commit, bed, out), bed.Close())
	}
	return failures
}

// upgradeFrom starts a cluster of a release, and upgrades it under traffic as the manual says. No redirect may fail, and nothing may be lost.
func (p plan) upgradeFrom(ctx context.Context, commit string, bed *testbed.Bed, out io.Writer) error {
	u, err := startReleased(ctx, commit, bed)
	if err != nil {
		return err
	}
	t := &traffic{ctx: ctx, public: u.cluster.Balancer.Public, api: u.api, ledger: newLedger(), random: rand.New(rand.NewPCG(1, 2))}
	const linksBeforehand = 500
	fmt.Fprintf(bed.Progress, "Making %d links with %s\n", linksBeforehand, commit)
	if err := each(linksBeforehand, func(int) error { return t.create(ctx, t.api, true) }); err != nil {
		return err
	}

	var failures []error
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nUPGRADE FROM %s\tREDIRECTS\tSUCCEEDED\tLATE\tP99\tCREATES FAILED\tSLOWEST\tCHANGES FAILED\tVERDICT\n", commit)
	for _, step := range u.steps() {
		t.onlyVisitors = !step.creatorsAreUp
		sum, err := t.during(p.rate, func() error {
			if err := step.do(); err != nil {
				return err
			}
			return errors.Join(u.visitOnBoth(), backoff.Sleep(ctx, p.hold/3))
		})
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w", step.name, err), table.Flush())
		}
		failures = append(failures, fault{name: step.name, must: unnoticed}.report(io.MultiWriter(table, bed.Progress), sum))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(out)
	return errors.Join(append(failures, u.auditClicks(out), u.auditList(t.ledger, out), t.conclude(bed, u.cluster, out))...)
}

func startReleased(ctx context.Context, commit string, bed *testbed.Bed) (*upgrade, error) {
	today, err := bed.Binary()
	if err != nil {
		return nil, err
	}
	// The cache is small, so that the old redirectors keep reading the migrated tables.
	cluster, err := bed.ReleasedCluster(commit, testbed.ClusterOptions{Nodes: 3, Balanced: true, RedirectorFlags: []string{"--cache-size", "64KiB"}})
	if err != nil {
		return nil, err
	}
	api, err := client.New(cluster.Balancer.API, cluster.Token)
	if err != nil {
		return nil, err
	}
	counted, countedErr := api.Create(ctx, client.CreateRequest{Key: "Counted", URL: "https://example.com/counted"})
	blocked, blockedErr := api.Create(ctx, client.CreateRequest{URL: "https://blocked.example/"})
	_, blockErr := api.AddBlock(ctx, client.BlockRequest{Host: "blocked.example"})
	return &upgrade{ctx: ctx, bed: bed, cluster: cluster, today: today, api: api, counted: counted, blocked: blocked}, errors.Join(countedErr, blockedErr, blockErr)
}

func (u *upgrade) steps() []upgradeStep {
	c := u.cluster
	writers := slices.Concat(c.Creators, c.Tickets)
	return []upgradeStep{
		{"before", func() error { return nil }, true},
		{"stop the creators and ticket services", func() (err error) {
			for _, process := range writers {
				process.UseBinary(u.today)
				err = errors.Join(err, process.Stop())
			}
			return err
		}, false},
		{"billet migrate", u.migrate, false},
		u.replace(c.Redirectors[0]),
		u.replace(c.Redirectors[1]),
		{"start the ticket services and creators", c.Start, false},
		{"after", u.checkUpgraded, true},
	}
}

func (u *upgrade) migrate() error {
	_, err := u.bed.Output(u.today, slices.Concat([]string{"migrate"}, u.cluster.CassandraFlags("migrate"), u.cluster.MySQLFlags("migrate"))...)
	return err
}

// replace returns a step that ends with the redirector ready. The pause after it lets the load balancer notice that.
func (u *upgrade) replace(redirector *testbed.Billet) upgradeStep {
	return upgradeStep{name: "replace " + redirector.Name, do: func() error {
		redirector.UseBinary(u.today)
		if err := redirector.Stop(); err != nil {
			return err
		}
		return redirector.Start()
	}}
}

// visitOnBoth goes past the load balancer, and visits the counted link and the blocked one on each redirector.
func (u *upgrade) visitOnBoth() error {
	for _, redirector := range u.cluster.Redirectors {
		if got := visit(u.ctx, redirector.Public, u.blocked.Key); got.Status != http.StatusGone {
			return fmt.Errorf("on %s, a blocked link answers %d", redirector.Name, got.Status)
		}
	}
	u.clicks += int64(len(u.cluster.Redirectors))
	return u.checkRedirectors(u.counted)
}

// checkUpgraded looks for what migrate adds: keys in any case, and the totals of the past.
func (u *upgrade) checkUpgraded() error {
	inLowerCase := u.counted
	inLowerCase.Key = strings.ToLower(inLowerCase.Key)
	u.clicks += int64(len(u.cluster.Redirectors))
	if err := u.checkRedirectors(inLowerCase); err != nil {
		return err
	}
	totals, err := u.api.Overview(u.ctx, client.OverviewQuery{})
	if err == nil && totals.Clicks+totals.BotClicks == 0 {
		return errors.New("the site's totals are empty")
	}
	return err
}

func (u *upgrade) checkRedirectors(l client.Link) error {
	for _, redirector := range u.cluster.Redirectors {
		got, err := testbed.Visit(u.ctx, browser, http.MethodGet, redirector.Public+"/"+l.Key)
		if err != nil {
			return err
		}
		if got.Location != l.URL {
			return fmt.Errorf("on %s, %s answers %d %q and not %s", redirector.Name, l.Key, got.Status, got.Location, l.URL)
		}
	}
	return nil
}

func (u *upgrade) auditClicks(out io.Writer) error {
	err := testbed.Eventually(u.ctx, time.Minute, func() error {
		l, err := u.api.Get(u.ctx, u.counted.Ref())
		if err != nil {
			return err
		}
		if l.Clicks != u.clicks {
			return fmt.Errorf("a link was visited %d times, and has %d clicks", u.clicks, l.Clicks)
		}
		return nil
	})
	if err == nil {
		fmt.Fprintf(out, "A link that was visited on both redirectors at every step has all %d of its clicks.\n", u.clicks)
	}
	return err
}

// auditList checks that the list has every link that still redirects, whichever version indexed it.
func (u *upgrade) auditList(acknowledged *ledger, out io.Writer) error {
	listed := map[string]bool{}
	for l, err := range u.api.Links(u.ctx, client.Query{Limit: 200}) {
		if err != nil {
			return err
		}
		listed[l.Key] = true
	}
	for _, key := range acknowledged.keys {
		if listed[key] {
			continue
		}
		got, err := testbed.Visit(u.ctx, browser, http.MethodGet, u.cluster.Balancer.Public+"/"+key)
		if err != nil {
			return err
		}
		if got.Status != http.StatusGone {
			return fmt.Errorf("%s answers %d, and is missing from the list", key, got.Status)
		}
	}
	fmt.Fprintf(out, "The list has %d links, and lacks only deleted ones.\n", len(listed))
	return nil
}
