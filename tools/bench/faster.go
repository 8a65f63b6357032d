package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// importedAtOnce is the rows in one turn of an import.
const importedAtOnce = 1000

// faster compares the work that should have become faster on Cassandra with the released version, on one node.
func (b *bench) faster() error {
	flags, err := b.databaseFlags("faster")
	if err != nil {
		return err
	}
	var servers []apiServer
	for _, binary := range b.bothBuilds() {
		server, err := b.serve(binary, append(flags, "--log-level", "warn")...)
		if err != nil {
			return err
		}
		defer server.Kill()
		servers = append(servers, server)
	}
	for _, c := range []struct {
		name     string
		target   float64
		workload func(apiServer) workload
	}{
		// The export comes while the keyspace is still small enough for a turn.
		{"Links imported, all made now", 1.5, func(s apiServer) workload { return b.imports(s, 0) }},
		{"Links exported", 2, b.exports},
		{"Lists of 50", 2, func(s apiServer) workload {
			return b.repeating(1, func() error { return b.listPage(s.client, client.Query{}) })
		}},
		{"Links imported, made five minutes apart", 1.5, func(s apiServer) workload { return b.imports(s, 5*time.Minute) }},
		{"Single creates with an Idempotency-Key", 1.4, b.idempotentCreates},
		{"Creates in batches with one", 2, func(s apiServer) workload { return b.idempotentBatches(s, true) }},
		{"The same, with reuse false", 3, func(s apiServer) workload { return b.idempotentBatches(s, false) }},
	} {
		ours, released := c.workload(servers[0]), c.workload(servers[1])
		round := func(int) (pair, error) {
			return alternateRates(b.releasedDuration(), b.releasedDuration(), ours, released)
		}
		// The first round is not recorded, since it opens the connections and warms the store.
		if _, err := round(0); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		if err := b.recordRounds(result{name: c.name, unit: "/s", against: testbed.LastRelease, target: c.target, atLeast: true}, b.rounds, round); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) idempotentCreates(server apiServer) workload {
	return b.repeating(connections, func() error {
		_, err := server.client.Create(b.ctx, client.CreateRequest{URL: newTarget()}, client.IdempotencyKey(rand.Text()))
		return err
	})
}

func (b *bench) idempotentBatches(server apiServer, reuse bool) workload {
	return timesEach(client.MaxBatch, b.repeating(1, func() error { return b.createBatch(server, reuse, client.IdempotencyKey(rand.Text())) }))
}

// imports is the workload in which one caller imports tables of keys, targets and titles. It counts
// links. With an interval, each link has a creation time that long after the one before.
func (b *bench) imports(server apiServer, interval time.Duration) workload {
	made := time.Date(2016, 1, 1, 0, 0, 0, 0, time.UTC)
	return timesEach(importedAtOnce, b.repeating(1, func() error {
		file := bytes.NewBufferString("key,url,title,created\n")
		for i := range importedAtOnce {
			created := ""
			if interval > 0 {
				made = made.Add(interval)
				created = made.Format(time.DateTime)
			}
			fmt.Fprintf(file, "%s,%s,Article %d,%s\n", strings.ToLower(rand.Text()), newTarget(), i, created)
		}
		summary, err := server.client.Import(b.ctx, file, client.ImportOptions{}, nil)
		if summary.Created != importedAtOnce {
			return errors.Join(fmt.Errorf("an import gave %+v", summary), err)
		}
		return err
	}))
}

// exports is the workload in which one caller exports everything. It counts lines.
func (b *bench) exports(server apiServer) workload {
	return func(d time.Duration) (throughput, error) {
		var lines lineCounter
		done, err := b.repeating(1, func() error { return server.client.Export(b.ctx, &lines, client.ExportOptions{}) })(d)
		done.count = int(lines)
		return done, err
	}
}
