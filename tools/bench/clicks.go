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

// withClicks is the kept-alive comparison with clicks stored. Each turn is as
// long as a flush interval. The redirector is charged for all the CPU that it
// uses from its first turn until it exits, so for every flush, the last included.
func (b *bench) withClicks(cfg cassandra.Config, links []link.Link, nginx contender) (err error) {
	const turn, turns = 10 * time.Second, 6
	redirector, err := b.warmRedirector(cfg, links) // with HEAD, which is no click
	if err != nil {
		return err
	}
	defer redirector.Kill()
	load, err := b.newLoad(links, zipf(len(links)), true)
	if err != nil {
		return err
	}
	unpin, err := b.pinCassandra()
	if err != nil {
		return err
	}
	charged, err := redirector.CPU()
	if err != nil {
		return err
	}
	// The pause keeps a flush, and Cassandra's work on it, out of nginx's turn.
	settle := func() error {
		return redirector.Await(time.Minute, func() error {
			if waiting, err := redirector.Metric("billet_clicks_waiting"); err != nil || waiting == 0 {
				return err
			}
			time.Sleep(time.Second)
			return errors.New("clicks are waiting")
		})
	}
	var sent, taken int
	ours := func() (float64, error) {
		answered, err := load.run(redirector.Public, turn)
		if err != nil {
			return 0, err
		}
		if taken++; taken == turns {
			err = redirector.Stop()
		} else {
			err = settle()
		}
		used, cpuErr := redirector.CPU()
		perRequest := float64((used - charged).Microseconds()) / float64(answered)
		sent, charged = sent+answered, used
		return perRequest, errors.Join(err, cpuErr)
	}
	err = b.compare(row{name: "CPU a redirect, clicks stored, kept-alive", unit: "µs", against: "nginx", target: 1.3}, turns,
		ours, func() (float64, error) { return load.cpuPerRequest(nginx, turn) })
	if err := errors.Join(err, unpin()); err != nil {
		return err
	}

	stored, err := b.storedClicks(cfg, links)
	b.say("wrk counted %d answers, and %d clicks are stored", sent, stored)
	// wrk leaves up to one answer on each connection unread when a turn ends.
	if err == nil && (stored < int64(sent) || stored > int64(sent+turns*connections)) {
		return errors.New("the clicks do not add up")
	}
	return err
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
