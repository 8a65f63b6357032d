package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// transferCost is what moving some links in or out took.
type transferCost struct{ microsEach, peakMiB float64 }

// transfer compares a large import and export with those of a tenth the size.
// Each runs once, since each needs an empty store and the largest takes minutes.
func (b *bench) transfer() error {
	for _, c := range []struct {
		store string
		few   int
	}{{"SQLite", 100_000}, {"Cassandra", 10_000}} {
		few, err := b.moveInAndOut(c.store, c.few)
		if err != nil {
			return err
		}
		many, err := b.moveInAndOut(c.store, 10*c.few)
		if err != nil {
			return err
		}
		for i, name := range []string{"Import", "Export"} {
			name, against := fmt.Sprintf("%s of %d, %s", name, 10*c.few, c.store), "a tenth of the rows"
			b.rows = append(b.rows,
				row{name: name + ", a row", unit: "µs", against: against, target: 1.5, ours: []float64{many[i].microsEach}, baseline: []float64{few[i].microsEach}},
				row{name: name + ", memory", unit: "MiB", against: against, target: 1.3, ours: []float64{many[i].peakMiB}, baseline: []float64{few[i].peakMiB}})
		}
	}
	return nil
}

// moveInAndOut imports consecutive YOURLS keys, exports them, and then makes sequential keys among them.
func (b *bench) moveInAndOut(store string, links int) (costs [2]transferCost, err error) {
	flags, err := b.sequential(store, fmt.Sprint("transfer", links))
	if err != nil {
		return costs, err
	}
	system, err := b.Single(flags...)
	if err != nil {
		return costs, err
	}
	process := system.Creators[0]
	defer process.Kill()
	c, err := client.New(process.API, system.Token, client.WithRetryFor(0))
	if err != nil {
		return costs, err
	}
	importAll := func(o client.ImportOptions, created int) error {
		sum, err := c.Import(b.ctx, yourls(links), o, nil)
		if err == nil && (int(sum.Created) != created || int(sum.Existing) != links-created) {
			err = fmt.Errorf("an import of %d links gave %+v", links, sum)
		}
		return err
	}
	b.say("Importing and exporting %d links on %s", links, store)
	if costs[0], err = watch(process, links, func() error { return importAll(client.ImportOptions{}, links) }); err != nil {
		return costs, err
	}
	// The export gets a process of its own, so that its memory is not the import's.
	if err := errors.Join(process.Stop(), process.Start()); err != nil {
		return costs, err
	}
	var lines lineCounter
	if costs[1], err = watch(process, links, func() error { return c.Export(b.ctx, &lines, client.ExportOptions{}) }); err != nil || int(lines) != links+2 {
		return costs, errors.Join(err, fmt.Errorf("the export has %d lines", lines))
	}

	const creates = 200
	var slowest time.Duration
	for i := range creates {
		start := time.Now()
		if _, err := c.Shorten(b.ctx, fmt.Sprint(targetPrefix, "new/", i)); err != nil {
			return costs, err
		}
		slowest = max(slowest, time.Since(start))
	}
	b.say("The slowest of %d sequential creates then took %v", creates, slowest.Round(time.Millisecond))
	// A link that had been overwritten would now be a failure.
	return costs, importAll(client.ImportOptions{DryRun: true}, 0)
}

// sequential gives the flags of an empty store with a ticket counter.
func (b *bench) sequential(store, name string) ([]string, error) {
	flags := []string{"--log-level", "warn", "--keys", "sequential"}
	if store == "SQLite" {
		return flags, nil
	}
	stores, err := b.databases(name)
	return append(flags, stores...), err
}

// databases gives the flags of a new keyspace on the one node, and a new database on the one MySQL server.
func (b *bench) databases(name string) ([]string, error) {
	node, nodeErr := b.node()
	mysql, mysqlErr := b.mysql()
	binary, err := b.Binary()
	if err = errors.Join(nodeErr, mysqlErr, err); err != nil {
		return nil, err
	}
	flags := []string{"--cassandra", node.Hosts(), "--keyspace", name, "--mysql", mysql.DSN(name)}
	_, err = b.Output(binary, append([]string{"migrate"}, flags...)...)
	return flags, err
}

// yourls is that shortener's table: a link every five minutes, with keys that count in base 36.
func yourls(links int) io.Reader {
	r, w := io.Pipe()
	go func() {
		out := bufio.NewWriter(w)
		fmt.Fprintln(out, "keyword,url,title,timestamp,ip,clicks")
		for i := range int64(links) {
			made := time.Date(2016, 1, 1, 0, 5*int(i), 0, 0, time.UTC)
			fmt.Fprintf(out, "%s,%s%d,Article %[3]d,%s,192.0.2.1,%d\n", strconv.FormatInt(i+1, 36), targetPrefix, i, made.Format(time.DateTime), i%500)
		}
		w.CloseWithError(out.Flush())
	}()
	return r
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// watch times some work, and samples the memory of the process that does it.
func watch(process *testbed.Billet, rows int, work func() error) (cost transferCost, err error) {
	done, start := make(chan error, 1), time.Now()
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			cost.microsEach = time.Since(start).Seconds() * 1e6 / float64(rows)
			return cost, err
		case <-time.After(500 * time.Millisecond):
			resident, err := process.Metric("process_resident_memory_bytes")
			if err != nil {
				return cost, err
			}
			cost.peakMiB = max(cost.peakMiB, resident/(1<<20))
		}
	}
}
