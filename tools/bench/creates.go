package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// maker is a Billet, and a caller that makes links to new targets.
type maker struct {
	*testbed.Billet
	bench *bench
	api   *client.Client
}

func (b *bench) newMaker(flags ...string) (maker, error) {
	system, err := b.Single(flags...)
	if err != nil {
		return maker{}, err
	}
	c, err := client.New(system.Creators[0].API, system.Token, client.WithRetryFor(0),
		client.WithHTTPClient(&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}))
	return maker{system.Creators[0], b, c}, err
}

func (m maker) one() error {
	_, err := m.api.Shorten(m.bench.ctx, targetPrefix+rand.Text())
	return err
}

func (m maker) batch() error {
	requests := make([]client.CreateRequest, client.MaxBatch)
	for i := range requests {
		requests[i].URL = targetPrefix + rand.Text()
	}
	results, err := m.api.CreateBatch(m.bench.ctx, requests)
	for _, r := range results {
		if r.Status != http.StatusCreated {
			return fmt.Errorf("a row of a batch got %d: %w", r.Status, r.Error)
		}
	}
	return err
}

// repeat does a job for as long as a profile takes.
func (m maker) repeat(callers int, job func() error) func() error {
	return func() error {
		_, err := m.bench.loop(callers, profileTime, job)
		return err
	}
}

// creates compares plain creates through the API with the driver's making the same four round trips.
func (b *bench) creates() error {
	flags, err := b.databases("creates")
	if err != nil {
		return err
	}
	m, err := b.newMaker(flags...)
	if err != nil {
		return err
	}
	defer m.Kill()
	node, err := b.node()
	if err != nil {
		return err
	}
	driver, err := openBare(node.Config("creates"))
	if err != nil {
		return err
	}
	defer driver.Close()
	// Java must have compiled both sides' paths.
	if err := errors.Join(m.repeat(connections, m.one)(), m.repeat(connections, driver.create)()); err != nil {
		return err
	}
	err = b.againstBare(path{
		name: "Plain creates", queries: 4, server: m.Billet, requests: "billet_changes_total", bare: driver.create,
		ours: func(d time.Duration) (answers, error) { return b.loop(connections, d, m.one) },
	})
	return errors.Join(err, b.profile("creates", m.Billet, m.repeat(connections, m.one)))
}

// batches compares one caller's batches of 1,000 with its single creates, on SQLite.
func (b *bench) batches() error {
	m, err := b.newMaker()
	if err != nil {
		return err
	}
	defer m.Kill()
	links := func(each float64, job func() error) func() (float64, error) {
		return func() (float64, error) {
			got, err := b.loop(1, b.duration, job)
			return each * got.perSecond(), err
		}
	}
	err = b.compare(row{name: "Creates in batches, SQLite", unit: "/s", against: "single ones", target: 10, atLeast: true}, b.rounds,
		links(client.MaxBatch, m.batch), links(1, m.one))
	return errors.Join(err, b.profile("batches", m.Billet, m.repeat(1, m.batch)))
}
