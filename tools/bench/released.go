package main

import (
	"time"

	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

// noise is how far the ratio of two equal programs may stray from 1 without missing its target.
const noise = 0.05

// released compares this tree's redirects with those of the released version.
func (b *bench) released() error {
	cfg, links, err := b.sharedLinks(uncachedLinks)
	if err != nil {
		return err
	}
	if err := b.releasedCached("--no-clicks", noise, cfg, links, "--no-clicks"); err != nil {
		return err
	}
	if err := b.releasedCached("clicks stored", noise, cfg, links, flushOnceARound(b.releasedDuration())...); err != nil {
		return err
	}
	return b.releasedUncached(cfg, links)
}

// releasedDuration is the load on each side in a round. It is half of -duration,
// so that the suite is short enough to run for any change.
func (b *bench) releasedDuration() time.Duration { return b.duration / 2 }

// bothBuilds lists this tree's binary, and then the released one.
func (b *bench) bothBuilds() []build { return []build{b.Binary, b.ReleasedBinary} }

func rateAgainstReleased(name string) result {
	return result{name: name, unit: "/s", against: testbed.LastRelease, target: 1 - noise, atLeast: true}
}

func (b *bench) releasedCached(name string, allowance float64, cfg cassandra.Config, links []link.Link, flags ...string) error {
	load, err := b.newPinnedLoad(links, zipf(len(links)), keptAlive)
	if err != nil {
		return err
	}
	var sides []*loadedServer
	for _, binary := range b.bothBuilds() {
		redirector, err := b.warmRedirector(binary, cfg, links, flags...)
		if err != nil {
			return err
		}
		defer redirector.Kill()
		side := underLoad(redirector, load)
		side.stopAtEnd = true
		sides = append(sides, side)
	}
	r := result{name: "CPU a cached redirect, " + name, against: testbed.LastRelease, target: 1 + allowance}
	return b.withCassandraPinned(func() error { return b.compareCPU(r, b.rounds, b.releasedDuration(), sides[0], sides[1]) })
}

func (b *bench) releasedUncached(cfg cassandra.Config, links []link.Link) error {
	load, err := b.eachInOrder(links)
	if err != nil {
		return err
	}
	var sides []*loadedServer
	for _, binary := range b.bothBuilds() {
		redirector, err := b.uncachedRedirector(binary, cfg, links)
		if err != nil {
			return err
		}
		defer redirector.Kill()
		sides = append(sides, underLoad(redirector, load))
	}
	d := b.releasedDuration()
	return b.recordRounds(rateAgainstReleased("Uncached redirects"), b.rounds, func(int) (pair, error) {
		err := b.alternateLoad(d, sides...)
		return pair{float64(sides[0].lastAnswers) / d.Seconds(), float64(sides[1].lastAnswers) / d.Seconds()}, err
	})
}
