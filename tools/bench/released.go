package main

import (
	"billet/test/testbed"
)

// noise is how far the ratio of two equal programs may stray from 1 without missing its target.
const noise = 0.05

// released compares this tree with the released version.
func (b *bench) released() error {
	plain, err := b.plain()
	if err != nil {
		return err
	}
	if err := b.releasedCached("--no-clicks", plain, "--no-clicks"); err != nil {
		return err
	}
	if err := b.releasedCached("clicks stored", plain, flushOnceARound(b.duration)...); err != nil {
		return err
	}
	if err := b.releasedUncached(plain); err != nil {
		return err
	}
	return b.releasedWrites()
}

// bothBuilds lists this tree's binary, and then the released one.
func (b *bench) bothBuilds() []build { return []build{b.Binary, b.ReleasedBinary} }

func rateAgainstReleased(name string) result {
	return result{name: name, unit: "/s", against: testbed.LastRelease, target: 1 - noise, atLeast: true}
}

func (b *bench) releasedCached(name string, plain linkSet, flags ...string) error {
	r := result{name: "CPU a cached redirect, " + name, against: testbed.LastRelease, target: 1 + noise}
	_, err := b.compareContenders(r, contender{b.Binary, plain}, contender{b.ReleasedBinary, plain}, flags...)
	return err
}

func (b *bench) releasedUncached(plain linkSet) error {
	load, err := b.eachInOrder(plain.links)
	if err != nil {
		return err
	}
	var sides []*loadedServer
	for _, binary := range b.bothBuilds() {
		redirector, err := b.uncachedRedirector(binary, plain)
		if err != nil {
			return err
		}
		defer redirector.Kill()
		sides = append(sides, underLoad(redirector, load))
	}
	d := b.duration
	return b.recordRounds(rateAgainstReleased("Uncached redirects"), b.rounds, func(int) (pair, error) {
		err := b.alternateLoad(d, sides...)
		return pair{float64(sides[0].lastAnswers) / d.Seconds(), float64(sides[1].lastAnswers) / d.Seconds()}, err
	})
}
