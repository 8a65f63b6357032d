package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// datacenter is a creator and a redirector that use only their own Cassandra nodes.
type datacenter struct {
	*client.Client
	redirector *testbed.Billet
}

// spread is a ring that spans datacenters.
type spread struct {
	ctx   context.Context
	out   io.Writer
	ring  *testbed.Cassandra
	sites []datacenter
}

// startSpread keeps a replica on every node. If the nodes do not divide evenly, the first datacenters have more.
func startSpread(ctx context.Context, bed *testbed.Bed, out io.Writer, datacenters, nodes int) (t spread, err error) {
	fmt.Fprintf(bed.Progress, "Starting %d Cassandra nodes in %d datacenters\n", nodes, datacenters)
	t = spread{ctx: ctx, out: out}
	binary, err := bed.Binary()
	if err != nil {
		return t, err
	}
	if t.ring, err = bed.Cassandra(testbed.CassandraOptions{Nodes: nodes, Datacenters: datacenters}); err != nil {
		return t, err
	}
	if err := t.ring.Start(); err != nil {
		return t, err
	}
	hostsOf := make([][]string, datacenters)
	for node, address := range t.ring.Addresses() {
		hostsOf[t.ring.DatacenterOf(node)] = append(hostsOf[t.ring.DatacenterOf(node)], address)
	}
	var replication []string
	for i, hosts := range hostsOf {
		replication = append(replication, fmt.Sprintf("dc%d=%d", i+1, len(hosts)))
	}
	// A node lists another's datacenter only some time after it has seen that node come up.
	err = testbed.Eventually(ctx, 2*time.Minute, func() error {
		_, err := bed.Output(binary, "migrate", "--cassandra", t.ring.Addresses()[0], "--replication", strings.Join(replication, ","))
		return err
	})
	if err != nil {
		return t, err
	}
	token := rand.Text()
	for _, hosts := range hostsOf {
		site, err := startDatacenter(bed, strings.Join(hosts, ","), token)
		if err != nil {
			return t, err
		}
		t.sites = append(t.sites, site)
	}
	fmt.Fprintf(out, "\n%d datacenters:\n", datacenters)
	return t, nil
}

func twoDatacenters(ctx context.Context, bed *testbed.Bed, out io.Writer) error {
	t, err := startSpread(ctx, bed, out, 2, 4)
	if err != nil {
		return err
	}
	for _, step := range []func() error{t.replicate, t.race, t.loseOne} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// threeDatacenters shows that writes go on without one of them, and reach it when it is back.
func threeDatacenters(ctx context.Context, bed *testbed.Bed, out io.Writer) error {
	t, err := startSpread(ctx, bed, out, 3, 3)
	if err != nil {
		return err
	}
	links := make([]client.Link, 400)
	before, after := links[:200], links[200:]
	err = each(len(before), func(i int) (err error) {
		before[i], err = t.sites[2].Create(ctx, client.CreateRequest{URL: fmt.Sprint("https://example.com/before/", i)})
		return err
	})
	if err != nil {
		return err
	}
	t.ring.Nodes[2].Kill()
	err = each(len(after), func(i int) (err error) {
		site, target := t.sites[i%2], fmt.Sprint("https://example.com/edited/", i)
		if after[i], err = site.Create(ctx, client.CreateRequest{URL: fmt.Sprint("https://example.com/after/", i)}); err != nil {
			return err
		}
		before[i], err = site.Edit(ctx, before[i].Ref(), client.Patch{URL: &target})
		return err
	})
	if err != nil {
		return fmt.Errorf("a write without dc3 failed: %w", err)
	}
	visitAll := func(site int) error {
		return testbed.Eventually(ctx, 3*time.Minute, func() error {
			return each(len(links), func(i int) error { return t.redirects(site, links[i]) })
		})
	}
	if err := errors.Join(visitAll(0), visitAll(1)); err != nil {
		return err
	}
	fmt.Fprintf(out, "With dc3 killed, all %d creates and %d edits of links made there succeeded at the first try, and both others serve them.\n", len(after), len(before))
	if err := t.ring.Start(); err != nil {
		return err
	}
	// The datacenter answers from old rows until it has caught up, so its visitors must wait for that.
	back := time.Now()
	err = testbed.Eventually(ctx, 3*time.Minute, func() error {
		return each(len(links), func(i int) error {
			l, err := t.sites[2].Get(ctx, links[i].Ref())
			if err == nil && l.Version != links[i].Version {
				return fmt.Errorf("dc3 still has version %d of %s", l.Version, l.Key)
			}
			return err
		})
	})
	caughtUp := time.Since(back).Round(time.Second)
	if err := errors.Join(err, visitAll(2)); err != nil {
		return err
	}
	fmt.Fprintf(out, "Once dc3 was back, it caught up in %v, and then served them too.\n", caughtUp)
	return nil
}

func startDatacenter(bed *testbed.Bed, hosts, token string) (d datacenter, err error) {
	if d.redirector, err = bed.Billet("redirector", "--cassandra", hosts); err != nil {
		return d, err
	}
	creator, err := bed.Billet("creator", "--cassandra", hosts, "--keys", "hash", "--base-url", "https://sho.rt", "--admin-token", token)
	if err != nil {
		return d, err
	}
	d.Client, err = client.New(creator.API, token, client.WithRetryFor(0))
	return d, errors.Join(err, creator.Start(), d.redirector.Start())
}

func (t spread) redirects(site int, l client.Link) error {
	return redirects(t.ctx, t.sites[site].redirector, l)
}

func (t spread) eventuallyRedirects(site int, l client.Link) error {
	return testbed.Eventually(t.ctx, 10*time.Second, func() error { return t.redirects(site, l) })
}

func (t spread) replicate() error {
	const links = 200
	atOnce := 0
	for i := range links {
		here, there := i%2, 1-i%2
		l, err := t.sites[here].Create(t.ctx, client.CreateRequest{URL: fmt.Sprint("https://example.com/made/", i)})
		if err != nil {
			return err
		}
		if t.redirects(there, l) == nil {
			atOnce++
		}
		if err := errors.Join(t.redirects(here, l), t.eventuallyRedirects(there, l)); err != nil {
			return err
		}
	}
	fmt.Fprintf(t.out, "All %d links made in one redirect in the other, %d of them at the first try.\n", links, atOnce)
	return nil
}

func (t spread) race() error {
	const races = 100
	var wins [2]int
	for i := range races {
		var links [2]client.Link
		var errs [2]error
		_ = each(2, func(site int) error { // errs has the errors
			links[site], errs[site] = t.sites[site].Create(t.ctx, client.CreateRequest{Key: fmt.Sprint("race-", i), URL: fmt.Sprint("https://example.com/dc", site+1)})
			return nil
		})
		winner := 0
		if errs[0] != nil {
			winner = 1
		}
		if lost, ok := errors.AsType[*client.Problem](errs[1-winner]); errs[winner] != nil || !ok || lost.Status != http.StatusConflict {
			return fmt.Errorf("race-%d needs one winner and one 409, and got the errors %v", i, errs)
		}
		wins[winner]++
		if err := errors.Join(t.eventuallyRedirects(0, links[winner]), t.eventuallyRedirects(1, links[winner])); err != nil {
			return err
		}
	}
	fmt.Fprintf(t.out, "Each of %d races for a custom key had one winner, served by both: dc1 won %d and dc2 %d.\n", races, wins[0], wins[1])
	return nil
}

func (t spread) loseOne() error {
	// Nobody has visited these, so no cache holds them.
	links := make([]client.Link, 200)
	err := each(len(links), func(i int) (err error) {
		if links[i], err = t.sites[1].Create(t.ctx, client.CreateRequest{URL: fmt.Sprint("https://example.com/cold/", i)}); err != nil {
			return err
		}
		return testbed.Eventually(t.ctx, 10*time.Second, func() error {
			_, err := t.sites[0].Get(t.ctx, links[i].Ref())
			return err
		})
	})
	if err != nil {
		return err
	}
	t.ring.Nodes[2].Kill()
	t.ring.Nodes[3].Kill()
	visitAll := func() error { return each(len(links), func(i int) error { return t.redirects(0, links[i]) }) }
	if err := visitAll(); err != nil {
		return err
	}

	request := client.CreateRequest{URL: "https://example.com/meanwhile"}
	began := time.Now()
	_, err = t.sites[0].Create(t.ctx, request)
	took := time.Since(began).Round(time.Millisecond)
	if p, ok := errors.AsType[*client.Problem](err); !ok || p.Status != http.StatusServiceUnavailable {
		return errors.Join(errors.New("a create without dc2 did not answer 503"), err)
	}
	survivor := t.sites[0].redirector
	if err := errors.Join(survivor.Stop(), survivor.Start(), visitAll()); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "With dc2 killed, dc1 redirects all %d uncached links made there, also after a restart. A create gets 503 after %v.\n", len(links), took)

	if err := t.ring.Start(); err != nil {
		return err
	}
	err = testbed.Eventually(t.ctx, time.Minute, func() error {
		l, err := t.sites[0].Create(t.ctx, request)
		if err != nil {
			return err
		}
		return t.redirects(1, l)
	})
	if err == nil {
		fmt.Fprintln(t.out, "With dc2 back, that create succeeds and redirects there.")
	}
	return err
}
