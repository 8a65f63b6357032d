package main

import (
	"errors"
	"fmt"
	"runtime"

	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

// The server has one core to itself, and wrk and Cassandra share another.
const serverCore, loadCore = "0", "1"

// redirects compares the CPU that a redirector and nginx spend on a request.
func (b *bench) redirects() error {
	if runtime.NumCPU() < 2 {
		return errors.New("two cores are needed")
	}
	cfg, links, err := b.stored(redirectLinks)
	if err != nil {
		return err
	}
	nginx, err := b.nginx(links)
	if err != nil {
		return err
	}
	defer nginx.Kill()
	redirector, err := b.warmRedirector(cfg, links, "--no-clicks")
	if err != nil {
		return err
	}
	defer redirector.Kill()
	if err := b.visitAll(nginx.url, links); err != nil {
		return fmt.Errorf("nginx: %w", err)
	}
	unpin, err := b.pinCassandra()
	if err != nil {
		return err
	}

	ours := &contender{Process: redirector.Process, url: redirector.Public}
	for _, c := range []struct {
		name      string
		keepAlive bool
		target    float64
	}{{"kept-alive", true, 1}, {"new-connection", false, 1.3}} {
		load, err := b.newLoad(links, zipf(len(links)), c.keepAlive)
		if err != nil {
			return err
		}
		ours.load, nginx.load = load, load
		err = b.compareCPU(row{name: "CPU a redirect, --no-clicks, " + c.name, unit: "µs", against: "nginx", target: c.target}, ours, nginx)
		if err := errors.Join(err, b.profile(c.name, redirector, func() error { return load.forProfile(redirector.Public) })); err != nil {
			return err
		}
	}
	redirector.Kill()
	if err := unpin(); err != nil {
		return err
	}
	return b.withClicks(cfg, links, nginx)
}

func (b *bench) warmRedirector(cfg cassandra.Config, links []link.Link, flags ...string) (*testbed.Billet, error) {
	r, err := b.redirector(cfg, flags...)
	if err != nil {
		return nil, err
	}
	r.Pin(serverCore)
	if err := r.Start(); err != nil {
		return nil, err
	}
	b.say("Warming the cache")
	return r, b.visitAll(r.Public, links)
}

// hotLink compares a redirector that counts clicks on one link with one under
// the mix. They have both cores, so that any contention would show.
func (b *bench) hotLink() error {
	cfg, links, err := b.stored(redirectLinks)
	if err != nil {
		return err
	}
	var sides []*contender
	for _, pick := range []func() int{func() int { return 0 }, zipf(len(links))} {
		// With no flush in any round, the mix is not charged for its many rows.
		r, err := b.redirector(cfg, "--click-flush", "1h")
		if err != nil {
			return err
		}
		defer r.Kill()
		load, err := b.newLoad(links, pick, true)
		if err := errors.Join(err, r.Start(), b.visitAll(r.Public, links)); err != nil {
			return err
		}
		sides = append(sides, &contender{Process: r.Process, url: r.Public, load: load})
	}
	return b.compareCPU(row{name: "CPU a redirect, one hot link", unit: "µs", against: "the Zipf mix", target: 1}, sides[0], sides[1])
}

// pinCassandra keeps the node's housekeeping off the server's core.
func (b *bench) pinCassandra() (undo func() error, err error) {
	node, err := b.node()
	if err != nil {
		return nil, err
	}
	pin := func(cores string) error {
		_, err := b.Output("taskset", "--all-tasks", "--cpu-list", "--pid", cores, fmt.Sprint(node.Nodes[0].PID()))
		return err
	}
	return func() error { return pin(fmt.Sprint("0-", runtime.NumCPU()-1)) }, pin(loadCore)
}
