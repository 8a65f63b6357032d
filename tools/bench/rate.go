package main

import (
	"errors"
	"fmt"
	"time"

	"billet/test/testbed"
)

// path is a way through Billet to Cassandra, and the same by the bare driver.
type path struct {
	name     string
	queries  float64 // allowed for each request
	server   *testbed.Billet
	requests string // the server's metric that counts them
	ours     func(turn time.Duration) (answers, error)
	bare     func() error
}

// againstBare compares a path's two rates, and counts the server's queries for
// each request. Turns last a second, so that both sides share each compaction.
func (b *bench) againstBare(p path) error {
	node, err := b.node()
	if err != nil {
		return err
	}
	queries, err := queryCounter(p)
	if err != nil {
		return err
	}
	sides := [2]func(time.Duration) (answers, error){p.ours, func(d time.Duration) (answers, error) { return b.loop(connections, d, p.bare) }}
	var costs [2]cost
	trips := row{name: p.name + ", queries for each", against: "those allowed", target: 1}
	err = b.inRounds(row{name: p.name, unit: "/s", against: "bare gocql", target: 0.7, atLeast: true}, b.rounds, func(int) (pair, error) {
		var sums [2]answers
		for turn := range 2 * int(b.duration/time.Second) {
			side := turn % 2
			before, beforeErr := usedBy(node.Nodes[0], p.server.Process)
			got, err := sides[side](time.Second)
			after, afterErr := usedBy(node.Nodes[0], p.server.Process)
			if err := errors.Join(beforeErr, err, afterErr); err != nil {
				return pair{}, err
			}
			sums[side] = answers{sums[side].count + got.count, sums[side].took + got.took}
			costs[side].add(got.count, before, after)
		}
		each, err := queries()
		trips.ours, trips.baseline = append(trips.ours, each), append(trips.baseline, p.queries)
		return pair{sums[0].perSecond(), sums[1].perSecond()}, err
	})
	b.say("%s, CPU for each: %s. For each bare one: %s", p.name, costs[0], costs[1])
	b.rows = append(b.rows, trips)
	return err
}

// queryCounter gives the queries for each request since its last call, less the
// server's polling for changes, which it first measures.
func queryCounter(p path) (func() (float64, error), error) {
	var asked, served, idleRate float64
	var since time.Time
	advance := func() (queries, requests float64, err error) {
		nowAsked, askedErr := p.server.Metric("billet_cassandra_query_duration_seconds_count")
		nowServed, servedErr := p.server.Metric(p.requests)
		queries, requests = nowAsked-asked-idleRate*time.Since(since).Seconds(), nowServed-served
		asked, served, since = nowAsked, nowServed, time.Now()
		return queries, requests, errors.Join(askedErr, servedErr)
	}
	const quiet = 4 * time.Second
	_, _, firstErr := advance()
	time.Sleep(quiet)
	idle, _, err := advance()
	idleRate = idle / quiet.Seconds()
	return func() (float64, error) {
		queries, requests, err := advance()
		return queries / requests, err
	}, errors.Join(firstErr, err)
}

// usage is CPU time, by who used it.
type usage struct{ cassandra, billet time.Duration }

func usedBy(node, billet *testbed.Process) (usage, error) {
	ofNode, nodeErr := node.CPU()
	ofBillet, billetErr := billet.CPU()
	return usage{ofNode, ofBillet}, errors.Join(nodeErr, billetErr)
}

// cost is where the CPU went in one side's turns.
type cost struct {
	usage
	done int
}

func (c *cost) add(done int, before, after usage) {
	c.done += done
	c.cassandra += after.cassandra - before.cassandra
	c.billet += after.billet - before.billet
}

func (c cost) String() string {
	done := int64(max(1, c.done))
	return fmt.Sprintf("%d µs in Cassandra and %d in Billet", c.cassandra.Microseconds()/done, c.billet.Microseconds()/done)
}
