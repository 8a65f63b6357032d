package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"text/tabwriter"
	"time"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

// upgrade is a cluster on its way from the released binary to today's.
type upgrade struct {
	ctx     context.Context
	bed     *testbed.Bed
	cluster *testbed.System
	today   string // the binary
	api     *client.Client

	// counted is a link that only this file visits, so its clicks are known exactly.
	counted client.Link
	clicks  int64

	// typedInLowerCase has links that the released creator made, with their keys as a visitor types them.
	typedInLowerCase []client.Link
}

// upgradeStep is one thing that the operator does.
type upgradeStep struct {
	name string
	do   func() error
}

// rollingUpgrade starts a cluster of the released version, and upgrades it under
// traffic as an operator would. No request may fail, and nothing may be lost.
func (p plan) rollingUpgrade(ctx context.Context, bed *testbed.Bed, out io.Writer) error {
	u, err := startReleased(ctx, bed)
	if err != nil {
		return err
	}
	t := &traffic{ctx: ctx, public: u.cluster.Balancer.Public, api: u.api, ledger: newLedger(), random: rand.New(rand.NewPCG(1, 2))}
	const linksBeforehand = 500
	fmt.Fprintf(bed.Progress, "Making %d links with %s\n", linksBeforehand, testbed.LastRelease)
	if err := each(linksBeforehand, func(int) error { return t.create(ctx, t.api, true) }); err != nil {
		return err
	}

	var failures []error
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nUPGRADE STEP\tREDIRECTS\tSUCCEEDED\tLATE\tP99\tCREATES FAILED\tSLOWEST\tCHANGES FAILED\tVERDICT")
	for _, step := range u.steps() {
		sum, err := t.during(p.rate, func() error {
			if err := step.do(); err != nil {
				return err
			}
			return errors.Join(u.checkProcessesAgree(step.name), backoff.Sleep(ctx, p.hold/2))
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

func startReleased(ctx context.Context, bed *testbed.Bed) (*upgrade, error) {
	today, err := bed.Binary()
	if err != nil {
		return nil, err
	}
	// The cache is small, so that both versions keep reading what the other wrote.
	cluster, err := bed.ReleasedCluster(testbed.LastRelease, testbed.ClusterOptions{Nodes: 3, Balanced: true, RedirectorFlags: []string{"--cache-size", "64KiB"}})
	if err != nil {
		return nil, err
	}
	api, err := client.New(cluster.Balancer.API, cluster.Token)
	if err != nil {
		return nil, err
	}
	counted, err := api.Create(ctx, client.CreateRequest{URL: "https://example.com/counted"})
	return &upgrade{ctx: ctx, bed: bed, cluster: cluster, today: today, api: api, counted: counted}, err
}

// steps are ordered so that each version of a creator meets each version of a
// ticket service, of a redirector and of another creator.
func (u *upgrade) steps() []upgradeStep {
	c := u.cluster
	return []upgradeStep{
		{"all on " + testbed.LastRelease, u.makeKeyWithCapitals("BeforeMigrating")},
		{"billet migrate", func() error { return u.migrate() }},
		// A process that is yet to be upgraded may crash, and must start on the new schema.
		{"restart a released redirector", func() error { return u.restart(c.Redirectors[1]) }},
		u.replace(c.Redirectors[0]),
		u.replace(c.Creators[1]),
		{"passwords, limits and capitals on both", func() error {
			return errors.Join(u.checkGuardsHold(), u.checkKeysIgnoreCase(), u.makeKeyWithCapitals("AfterMigrating")())
		}},
		u.replace(c.Tickets[0]),
		u.replace(c.Tickets[1]),
		// A restarted creator also loses the tickets in hand, and so must lease from an upgraded service.
		{"restart a released creator", func() error { return u.restart(c.Creators[0]) }},
		u.replace(c.Creators[0]),
		u.replace(c.Redirectors[1]),
		{"billet migrate --finish-upgrade", func() error { return errors.Join(u.migrate("--finish-upgrade"), u.checkKeysIgnoreCase()) }},
	}
}

func (u *upgrade) migrate(flags ...string) error {
	_, err := u.bed.Output(u.today, slices.Concat([]string{"migrate"}, flags, u.cluster.CassandraFlags("migrate"), u.cluster.MySQLFlags("migrate"))...)
	return err
}

func (u *upgrade) replace(process *testbed.Billet) upgradeStep {
	return upgradeStep{"upgrade " + process.Name, func() error {
		process.UseBinary(u.today)
		return u.restart(process)
	}}
}

// restart returns once the load balancer uses the process again.
func (u *upgrade) restart(process *testbed.Billet) error {
	if err := process.Stop(); err != nil {
		return err
	}
	return u.cluster.Start()
}

// checkProcessesAgree goes past the load balancer, to make sure of the pairings
// that it leaves to chance. What one creator makes, the other must reuse and
// edit, and both redirectors must follow.
func (u *upgrade) checkProcessesAgree(step string) error {
	var creators []*client.Client
	for _, process := range u.cluster.Creators {
		creator, err := client.New(process.API, u.cluster.Token)
		if err != nil {
			return err
		}
		creators = append(creators, creator)
	}
	return errors.Join(
		u.handOver(creators[0], creators[1], step+", from the first creator"),
		u.handOver(creators[1], creators[0], step+", from the second creator"),
		u.click(),
	)
}

func (u *upgrade) handOver(maker, editor *client.Client, title string) error {
	request := client.CreateRequest{URL: "https://example.com/made", Title: title, Tags: []string{"upgrade"}}
	made, err := maker.Create(u.ctx, request)
	if err != nil {
		return err
	}
	// This also puts the link in both caches, from which the edit must remove it.
	if err := u.checkRedirectors(made); err != nil {
		return err
	}
	reused, err := editor.Create(u.ctx, request)
	if err != nil {
		return err
	}
	if reused.Key != made.Key {
		return fmt.Errorf("the two creators gave one request the keys %s and %s", made.Key, reused.Key)
	}
	edited, err := editor.Edit(u.ctx, made.Ref(), client.Patch{URL: new("https://example.com/edited/" + made.Key)}, client.IfVersion(made.Version))
	if err != nil {
		return err
	}
	if err := backoff.Sleep(u.ctx, changeDeadline); err != nil {
		return err
	}
	return errors.Join(u.checkRedirectors(edited), u.checkFound(edited, maker), u.checkFound(edited, editor))
}

// checkFound searches for a link by its new target, which either version can do.
// Today's goes by summaries, which a released creator's edit does not write.
func (u *upgrade) checkFound(l client.Link, creator *client.Client) error {
	page, err := creator.List(u.ctx, client.Query{Search: l.URL, Limit: 1})
	if err == nil && (len(page.Links) == 0 || page.Links[0].Key != l.Key) {
		return fmt.Errorf("a search for %s does not find %s", l.URL, l.Key)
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

// click visits the counted link once on each redirector.
func (u *upgrade) click() error {
	u.clicks += int64(len(u.cluster.Redirectors))
	return u.checkRedirectors(u.counted)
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
