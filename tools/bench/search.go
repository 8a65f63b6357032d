package main

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"billet/client"
)

const (
	searchedLinks = 10_000
	// searchLimit is the time in which the first page of a search must have its matches.
	searchLimit = 500 * time.Millisecond
)

// history is how an owner's links came to be made.
type history struct {
	name     string
	interval time.Duration // between two links
}

// search times searches whose one match is the oldest of an owner's links.
func (b *bench) search() error {
	// On Cassandra, each minute in which a link was made is a partition to read.
	atOnce, overYears := history{"made at once", time.Millisecond}, history{"made over five years", 263 * time.Minute}
	return errors.Join(
		b.searchOn(onSQLite, overYears, "search"),
		b.searchOn(onCassandra, atOnce, "search_dense"),
		b.searchOn(onCassandra, overYears, "search_sparse"))
}

func (b *bench) searchOn(store storeKind, made history, keyspace string) error {
	server, err := b.serveEmpty(store, keyspace)
	if err != nil {
		return err
	}
	defer server.Kill()
	if err := b.importSearchedLinks(server, made); err != nil {
		return err
	}
	for name, query := range map[string]client.Query{
		"a part of a word":           {Search: "baze"},
		"a common tag, and the same": {Search: "baze", Tag: "newsletter"},
	} {
		r := result{name: fmt.Sprintf("Search for %s, links %s, %s", name, made.name, store), unit: "ms", against: "the limit", target: 1}
		if err := b.recordRounds(r, b.rounds, func(int) (pair, error) { return b.timeSearch(server, query) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) importSearchedLinks(server apiServer, made history) error {
	b.logf("Importing %d links %s", searchedLinks, made.name)
	file := bytes.NewBufferString("key,url,title,tags,created_at\n")
	oldest := time.Now().Add(-searchedLinks * made.interval)
	for i := range searchedLinks {
		title := fmt.Sprintf("Notes from the café, and what we shipped in week %d", i)
		if i == 0 {
			title = "How we moved our whole build system over to Bazel in a weekend"
		}
		fmt.Fprintf(file, "post-%d,%s%[1]d/a-headline-of-ordinary-length?utm_source=email,%[3]q,newsletter,%s\n",
			i, targetPrefix, title, oldest.Add(time.Duration(i)*made.interval).Format(time.RFC3339Nano))
	}
	summary, err := server.client.Import(b.ctx, file, client.ImportOptions{}, nil)
	if err == nil && summary.Created != searchedLinks {
		return fmt.Errorf("an import of %d links gave %+v", searchedLinks, summary)
	}
	return err
}

// timeSearch fails unless the first page has the match, and no more.
func (b *bench) timeSearch(server apiServer, query client.Query) (pair, error) {
	start := time.Now()
	page, err := server.client.List(b.ctx, query)
	elapsed := time.Since(start)
	if err == nil && (len(page.Links) != 1 || page.NextCursor != "") {
		err = fmt.Errorf("the first page has %d links and the cursor %q", len(page.Links), page.NextCursor)
	}
	return pair{elapsed.Seconds() * 1000, searchLimit.Seconds() * 1000}, err
}
