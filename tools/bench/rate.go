package main

import (
	"errors"
	"fmt"
	"time"

	"billet/test/testbed"
)

// driverComparison is the same work on Cassandra, done through Billet and by the bare driver.
type driverComparison struct {
	name           string
	ours, bare     workload
	server         *testbed.Billet
	requestMetric  string  // the server's metric that counts the requests
	allowedQueries float64 // for each request
}

// compareWithDriver records the two rates, and the server's queries for each
// request. Turns last a second, so that both sides share each compaction.
func (b *bench) compareWithDriver(c driverComparison) error {
	ring, err := b.cassandra()
	if err != nil {
		return err
	}
	counter, err := newQueryCounter(c.server, c.requestMetric)
	if err != nil {
		return err
	}
	oursCPU := &cpuMeter{cassandra: ring.Nodes[0], billet: c.server.Process}
	bareCPU := &cpuMeter{cassandra: ring.Nodes[0], billet: c.server.Process}
	rates := result{name: c.name, unit: "/s", against: "bare gocql", target: 0.7, atLeast: true}
	queries := result{name: c.name + ", queries for each", against: "those allowed", target: 1}
	err = b.recordRounds(rates, b.rounds, func(int) (pair, error) {
		perSecond, err := alternateRates(b.duration, time.Second, oursCPU.metering(c.ours), bareCPU.metering(c.bare))
		if err != nil {
			return pair{}, err
		}
		perRequest, err := counter.perRequest()
		queries.rounds = append(queries.rounds, pair{perRequest, c.allowedQueries})
		return perSecond, err
	})
	if err != nil {
		return err
	}
	b.logf("%s, CPU for each: %s. For each bare one: %s", c.name, oursCPU, bareCPU)
	b.results = append(b.results, queries)
	return nil
}

// queryCounter counts a server's queries to Cassandra, less those that poll for changes.
type queryCounter struct {
	server         *testbed.Billet
	requestMetric  string
	pollsPerSecond float64
	last           querySample
}

type querySample struct {
	at                time.Time
	queries, requests float64
}

// newQueryCounter first watches the idle server, to learn how often it polls.
func newQueryCounter(server *testbed.Billet, requestMetric string) (*queryCounter, error) {
	const idleTime = 4 * time.Second
	c := &queryCounter{server: server, requestMetric: requestMetric}
	before, beforeErr := c.sample()
	time.Sleep(idleTime)
	after, afterErr := c.sample()
	c.pollsPerSecond = (after.queries - before.queries) / idleTime.Seconds()
	c.last = after
	return c, errors.Join(beforeErr, afterErr)
}

func (c *queryCounter) sample() (querySample, error) {
	queries, queriesErr := c.server.Metric("billet_cassandra_query_duration_seconds_count")
	requests, requestsErr := c.server.Metric(c.requestMetric)
	return querySample{time.Now(), queries, requests}, errors.Join(queriesErr, requestsErr)
}

// perRequest returns the queries for each request since it was last called.
func (c *queryCounter) perRequest() (float64, error) {
	now, err := c.sample()
	polls := c.pollsPerSecond * now.at.Sub(c.last.at).Seconds()
	perRequest := (now.queries - c.last.queries - polls) / (now.requests - c.last.requests)
	c.last = now
	return perRequest, err
}

// cpuMeter adds up the CPU that Cassandra and Billet use in one side's turns.
type cpuMeter struct {
	cassandra, billet     *testbed.Process
	inCassandra, inBillet time.Duration
	requests              int
}

// metering returns the same workload, with its CPU added to the meter.
func (m *cpuMeter) metering(work workload) workload {
	return func(d time.Duration) (throughput, error) {
		cassandraBefore, billetBefore, beforeErr := oneAfterTheOther(m.cassandra.CPU, m.billet.CPU)
		done, err := work(d)
		cassandraAfter, billetAfter, afterErr := oneAfterTheOther(m.cassandra.CPU, m.billet.CPU)
		m.inCassandra += cassandraAfter - cassandraBefore
		m.inBillet += billetAfter - billetBefore
		m.requests += done.count
		return done, errors.Join(beforeErr, err, afterErr)
	}
}

func (m *cpuMeter) String() string {
	requests := int64(max(1, m.requests))
	return fmt.Sprintf("%d µs in Cassandra and %d in Billet", m.inCassandra.Microseconds()/requests, m.inBillet.Microseconds()/requests)
}
