// Record writes a release's folder under test/released/testdata, by running the
// binary of testbed.LastRelease. Run it from the root of a full clone:
//
//	go run ./test/released/record [lists] [sqlite] [cluster]
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"billet/test/released"
	"billet/test/testbed"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

// recorder runs the released binary, and saves what it does.
type recorder struct {
	ctx    context.Context
	bed    *testbed.Bed
	binary string
}

func run(parts []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if _, err := os.Stat("test/released"); err != nil {
		return fmt.Errorf("run this from the root of the repository: %w", err)
	}
	bed, err := testbed.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bed.Close()) }()
	binary, err := bed.ReleasedBinary()
	if err != nil {
		return err
	}

	r := recorder{ctx: ctx, bed: bed, binary: binary}
	record := map[string]func() error{"lists": r.lists, "sqlite": r.sqlite, "cluster": r.cluster}
	if len(parts) == 0 {
		parts = []string{"lists", "sqlite", "cluster"}
	}
	for _, part := range parts {
		if record[part] == nil {
			return fmt.Errorf("there is no part %q, only lists, sqlite and cluster", part)
		}
		if err := record[part](); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
	return nil
}

// save writes a file in the release's folder.
func save(content []byte, name ...string) error {
	path := filepath.Join("test/released/testdata", testbed.LastRelease, filepath.Join(name...))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// list is a file's name, and the way to get its facts.
type list struct {
	name  string
	facts func() (released.Facts, error)
}

func saveLists(lists ...list) error {
	for _, l := range lists {
		facts, err := l.facts()
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		if err := save(facts.Text(), l.name); err != nil {
			return err
		}
	}
	return nil
}

// lists records the facts that need no cluster.
func (r recorder) lists() error {
	source, err := r.bed.SourceAt(testbed.LastRelease)
	if err != nil {
		return err
	}
	d, _, err := r.startSingle()
	if err != nil {
		return err
	}
	return saveLists(
		list{released.MigrationsList, func() (released.Facts, error) { return released.ListMigrations(source) }},
		list{released.GoClientList, func() (released.Facts, error) { return released.ListGoClient(r.bed, source) }},
		list{released.CommandsList, func() (released.Facts, error) { return released.ListCommands(r.ctx, r.binary) }},
		list{released.APIList, func() (released.Facts, error) { return released.ListAPI(r.ctx, d) }},
		list{released.RoutesList, func() (released.Facts, error) { return released.ListRoutes(r.ctx, d) }},
		list{released.MetricsList, func() (released.Facts, error) { return released.ListMetrics(d) }},
	)
}

func (r recorder) startSingle(creatorFlags ...string) (d *released.Deployment, data string, err error) {
	data, err = r.bed.Folder("data")
	if err != nil {
		return nil, "", err
	}
	d, err = released.StartSingle(r.bed, r.binary, data, creatorFlags...)
	return d, data, err
}

// takeAbuseReports is the flag without which a creator stores none.
const takeAbuseReports = "--public"

func (r recorder) sqlite() error {
	d, data, err := r.startSingle(takeAbuseReports)
	if err != nil {
		return err
	}
	if err := r.fillAndAsk(d, released.SQLiteFolder, "--data", data); err != nil {
		return err
	}
	// A clean stop moves the write-ahead log into the database file.
	if err := d.Stop(); err != nil {
		return err
	}
	for _, name := range []string{released.DatabaseFile, released.AdminTokenFile} {
		content, err := os.ReadFile(filepath.Join(data, name))
		if err != nil {
			return err
		}
		if err := save(content, released.SQLiteFolder, name); err != nil {
			return err
		}
	}
	return nil
}

func (r recorder) cluster() error {
	databases, err := r.startDatabases()
	if err != nil {
		return err
	}
	adminToken := rand.Text()
	d, err := released.StartCluster(r.bed, r.binary, databases, adminToken, takeAbuseReports)
	if err != nil {
		return err
	}
	if err := r.fillAndAsk(d, released.ClusterFolder, "--cassandra", databases.Cassandra.Hosts()); err != nil {
		return err
	}
	if err := errors.Join(d.Stop(), saveCassandra(databases), saveMySQL(databases)); err != nil {
		return err
	}

	// New processes have only the series that ListRoutes makes.
	d, err = released.StartCluster(r.bed, r.binary, databases, adminToken)
	if err != nil {
		return err
	}
	return saveLists(
		list{released.ClusterRoutesList, func() (released.Facts, error) { return released.ListRoutes(r.ctx, d) }},
		list{released.ClusterMetricsList, func() (released.Facts, error) { return released.ListMetrics(d) }},
	)
}

func (r recorder) startDatabases() (released.Databases, error) {
	ring, err := r.bed.Cassandra(testbed.CassandraOptions{Nodes: 1})
	if err != nil {
		return released.Databases{}, err
	}
	databases := released.Databases{Cassandra: ring, Name: testbed.Database}
	for range 2 {
		server, err := r.bed.MySQL()
		if err != nil {
			return databases, err
		}
		if err := server.Start(); err != nil {
			return databases, err
		}
		databases.MySQL = append(databases.MySQL, server)
	}
	return databases, ring.Start()
}
