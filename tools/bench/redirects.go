package main

import (
	"fmt"

	"billet/internal/link"
	"billet/test/testbed"
)

// redirects compares the CPU that a redirector and nginx spend on a request.
func (b *bench) redirects() error {
	site, err := b.site()
	if err != nil {
		return err
	}
	nginx, err := b.startNginx(site.links, nil)
	if err != nil {
		return err
	}
	defer nginx.Kill()
	// nginx has no features, so it sends every visitor to the link's own URL.
	if err := b.visitAll(nginx.url, changed(site.links, func(l *link.Link) { l.Options = link.Options{} })); err != nil {
		return fmt.Errorf("nginx: %w", err)
	}
	if err := b.redirectsWithoutClicks(site, nginx); err != nil {
		return err
	}
	return b.redirectsWithClicks(site, nginx)
}

func (b *bench) redirectsWithoutClicks(site linkSet, nginx *loadedServer) error {
	redirector, err := b.warmRedirector(b.Binary, site, "--no-clicks")
	if err != nil {
		return err
	}
	defer redirector.Kill()
	for _, c := range []struct {
		mode   connectionMode
		target float64
	}{{keptAlive, 1.1}, {newConnection, 1.3}} {
		if nginx.load, err = b.newPinnedLoad(site.links, c.mode); err != nil {
			return err
		}
		r := result{name: fmt.Sprint("CPU a redirect, --no-clicks, ", c.mode), against: "nginx", target: c.target}
		if err := b.compareRedirectors(r, underLoad(redirector, nginx.load), nginx); err != nil {
			return err
		}
		if err := b.profile(string(c.mode), redirector, nginx.load.on(redirector.Public)); err != nil {
			return err
		}
	}
	return nil
}

// warmRedirector starts a redirector on the server's core, with the links in its cache.
func (b *bench) warmRedirector(binary build, set linkSet, flags ...string) (*testbed.Billet, error) {
	redirector, err := b.prepareRedirector(binary, set.cfg, flags...)
	if err != nil {
		return nil, err
	}
	redirector.Pin(serverCore)
	b.logf("Warming the cache")
	return redirector, b.startAndVisitAll(redirector, set.links)
}

// loadedRedirector is a warm redirector, and the visits to its links on kept-alive connections.
func (b *bench) loadedRedirector(binary build, set linkSet, flags ...string) (*loadedServer, error) {
	load, err := b.newPinnedLoad(set.links, keptAlive)
	if err != nil {
		return nil, err
	}
	redirector, err := b.warmRedirector(binary, set, flags...)
	if err != nil {
		return nil, err
	}
	return underLoad(redirector, load), nil
}

// compareRedirectors is compareCPU with the usual rounds, and Cassandra kept off the servers' core.
func (b *bench) compareRedirectors(r result, ours, baseline *loadedServer) error {
	return b.withCassandraPinned(func() error { return b.compareCPU(r, b.rounds, b.duration, ours, baseline) })
}

// contender is a redirector that is yet to be started.
type contender struct {
	binary build
	links  linkSet
}

// compareContenders starts two redirectors with the same flags, and compares their CPU. Both exit
// within the last round, and so are charged for their last flush. It returns how many answers ours gave.
func (b *bench) compareContenders(r result, ours, baseline contender, flags ...string) (answers int, err error) {
	var sides []*loadedServer
	for _, c := range []contender{ours, baseline} {
		side, err := b.loadedRedirector(c.binary, c.links, flags...)
		if err != nil {
			return 0, err
		}
		defer side.Kill()
		side.stopAtEnd, sides = true, append(sides, side)
	}
	err = b.compareRedirectors(r, sides[0], sides[1])
	return sides[0].totalAnswers, err
}
