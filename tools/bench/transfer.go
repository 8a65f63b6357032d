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
)

// transfer compares a large import and export with those of a tenth the size.
// Each runs once, since each needs an empty store and the largest takes minutes.
func (b *bench) transfer() error {
	if err := b.transferOn(onSQLite, 100_000); err != nil {
		return err
	}
	return b.transferOn(onCassandra, 10_000)
}

func (b *bench) transferOn(store storeKind, few int) error {
	many := 10 * few
	smallImport, smallExport, err := b.importAndExport(store, few)
	if err != nil {
		return err
	}
	largeImport, largeExport, err := b.importAndExport(store, many)
	if err != nil {
		return err
	}
	record := func(direction string, large, small workCost) {
		const against = "a tenth of the rows"
		name := fmt.Sprintf("%s of %d, %s", direction, many, store)
		b.recordOnce(result{name: name + ", a row", unit: "µs", against: against, target: 1.5},
			float64(large.elapsed.Microseconds())/float64(many), float64(small.elapsed.Microseconds())/float64(few))
		b.recordOnce(result{name: name + ", memory", unit: "MiB", against: against, target: 1.3}, large.peakMiB, small.peakMiB)
	}
	record("Import", largeImport, smallImport)
	record("Export", largeExport, smallExport)
	return nil
}

// importAndExport imports consecutive YOURLS keys into an empty store, exports
// them, and then makes sequential keys among them.
func (b *bench) importAndExport(store storeKind, links int) (importCost, exportCost workCost, err error) {
	flags := []string{"--log-level", "warn", "--keys", "sequential"}
	if store == onCassandra {
		databases, err := b.databaseFlags(b.Binary, fmt.Sprint("transfer", links))
		if err != nil {
			return importCost, exportCost, err
		}
		flags = append(flags, databases...)
	}
	server, err := b.serve(b.Binary, flags...)
	if err != nil {
		return importCost, exportCost, err
	}
	defer server.Kill()

	b.logf("Importing and exporting %d links on %s", links, store)
	importCost, err = measureCost(server.Billet, func() error { return b.importYOURLS(server, links, client.ImportOptions{}, links) })
	if err != nil {
		return importCost, exportCost, err
	}
	// The export gets a process of its own, so that its memory is not the import's.
	if err := errors.Join(server.Stop(), server.Start()); err != nil {
		return importCost, exportCost, err
	}
	exportCost, err = measureCost(server.Billet, func() error { return b.export(server, links) })
	if err != nil {
		return importCost, exportCost, err
	}
	return importCost, exportCost, b.createAmongImported(server, links)
}

// importYOURLS fails unless wantCreated of the links are new, and the rest are there already.
func (b *bench) importYOURLS(server apiServer, links int, options client.ImportOptions, wantCreated int) error {
	summary, err := server.client.Import(b.ctx, yourlsTable(links), options, nil)
	if err != nil {
		return err
	}
	if int(summary.Created) != wantCreated || int(summary.Existing) != links-wantCreated {
		return fmt.Errorf("an import of %d links gave %+v", links, summary)
	}
	return nil
}

func (b *bench) export(server apiServer, links int) error {
	var lines lineCounter
	if err := server.client.Export(b.ctx, &lines, client.ExportOptions{}); err != nil {
		return err
	}
	const headerAndTrailer = 2
	if int(lines) != links+headerAndTrailer {
		return fmt.Errorf("the export has %d lines", lines)
	}
	return nil
}

// createAmongImported checks that new sequential keys pass over the imported ones.
func (b *bench) createAmongImported(server apiServer, imported int) error {
	const creates = 200
	var slowest time.Duration
	for range creates {
		start := time.Now()
		if err := b.createOne(server); err != nil {
			return err
		}
		slowest = max(slowest, time.Since(start))
	}
	b.logf("The slowest of %d sequential creates then took %v", creates, slowest.Round(time.Millisecond))
	// An imported link that had been overwritten would fail this dry run.
	return b.importYOURLS(server, imported, client.ImportOptions{DryRun: true}, 0)
}

// yourlsTable is that shortener's table as CSV: a link every five minutes, with keys that count in base 36.
func yourlsTable(links int) io.Reader {
	r, w := io.Pipe()
	go func() {
		out := bufio.NewWriter(w)
		fmt.Fprintln(out, "keyword,url,title,timestamp,ip,clicks")
		for i := range int64(links) {
			made := time.Date(2016, 1, 1, 0, 5*int(i), 0, 0, time.UTC)
			fmt.Fprintf(out, "%s,%s%d,Article %d,%s,192.0.2.1,%d\n", strconv.FormatInt(i+1, 36), targetPrefix, i, i, made.Format(time.DateTime), i%500)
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
