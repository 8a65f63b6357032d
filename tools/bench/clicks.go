package main

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store/cassandra"
)

// withClicks is the kept-alive comparison with clicks stored. The redirector is
// charged for all the CPU that it uses from its first round until it exits, so
// for every flush, the last included.
func (b *bench) withClicks(cfg cassandra.Config, links []link.Link, nginx *contender) (err error) {
	const turn, rounds = 10 * time.Second, 6
	// It is under load half the time, so a flush covers the default 10 seconds of clicks.
	redirector, err := b.warmRedirector(cfg, links, "--click-flush", (2 * turn).String()) // with HEAD, which is no click
	if err != nil {
		return err
	}
	defer redirector.Kill()
	if nginx.load, err = b.newLoad(links, zipf(len(links)), true); err != nil {
		return err
	}
	unpin, err := b.pinCassandra()
	if err != nil {
		return err
	}
	ours := &contender{Process: redirector.Process, url: redirector.Public, load: nginx.load}
	if _, err := charge(ours, nginx); err != nil {
		return err
	}
	var sent int
	err = b.inRounds(row{name: "CPU a redirect, clicks stored, kept-alive", unit: "µs", against: "nginx", target: 1.3}, rounds, func(round int) (pair, error) {
		err := b.race(turn, ours, nginx)
		if sent += ours.answered; err == nil && round == rounds-1 {
			err = redirector.Stop()
		}
		each, cpuErr := charge(ours, nginx)
		return each, errors.Join(err, cpuErr)
	})
	if err := errors.Join(err, unpin()); err != nil {
		return err
	}

	stored, err := b.storedClicks(cfg, links)
	b.say("wrk counted %d answers, and %d clicks are stored", sent, stored)
	// wrk leaves up to one answer on each connection unread when a round ends.
	if err == nil && (stored < int64(sent) || stored > int64(sent+rounds*connections)) {
		return errors.New("the clicks do not add up")
	}
	if err != nil || b.profiles == "" {
		return err
	}
	return b.profileClicks(cfg, links, nginx.load)
}

// profileClicks takes in one flush. It comes last, since it adds to the stored clicks.
func (b *bench) profileClicks(cfg cassandra.Config, links []link.Link, load load) error {
	redirector, err := b.warmRedirector(cfg, links)
	if err != nil {
		return err
	}
	defer redirector.Kill()
	unpin, err := b.pinCassandra()
	if err != nil {
		return err
	}
	turn := func() error { return load.forProfile(redirector.Public) }
	return errors.Join(turn(), b.profile("clicks", redirector, turn), unpin())
}

func (b *bench) storedClicks(cfg cassandra.Config, links []link.Link) (int64, error) {
	s, err := b.open(cfg)
	if err != nil {
		return 0, err
	}
	var sum atomic.Int64
	reader := clicks.NewReader(s)
	err = b.each(len(links), func(i int) error {
		total, err := reader.Total(b.ctx, links[i].ID)
		if sum.Add(total.Clicks); total.Bots > 0 {
			return fmt.Errorf("%d visits were taken for bots'", total.Bots)
		}
		return err
	})
	return sum.Load(), errors.Join(err, s.Close())
}
