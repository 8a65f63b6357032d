package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"billet/client"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

// storeKind is a store, by its name in the report.
type storeKind string

const (
	onSQLite    storeKind = "SQLite"
	onCassandra storeKind = "Cassandra"
)

// When CPU is compared, the server has one core to itself, and wrk and Cassandra share another.
const serverCore, loadCore = "0", "1"

func (b *bench) startCassandra() (*testbed.Cassandra, error) {
	ring, err := b.Cassandra(testbed.CassandraOptions{Nodes: 1, CommitLog: b.commitLog})
	if err != nil {
		return nil, err
	}
	return ring, ring.Start()
}

func (b *bench) startMySQL() (*testbed.MySQL, error) {
	server, err := b.MySQL()
	if err != nil {
		return nil, err
	}
	return server, server.Start()
}

// withCassandraPinned keeps Cassandra's housekeeping off the server's core while measure runs.
func (b *bench) withCassandraPinned(measure func() error) error {
	if runtime.NumCPU() < 2 {
		return errors.New("two cores are needed")
	}
	ring, err := b.cassandra()
	if err != nil {
		return err
	}
	pin := func(cores string) error {
		_, err := b.Output("taskset", "--all-tasks", "--cpu-list", "--pid", cores, fmt.Sprint(ring.Nodes[0].PID()))
		return err
	}
	if err := pin(loadCore); err != nil {
		return err
	}
	err = measure()
	everyCore := fmt.Sprint("0-", runtime.NumCPU()-1)
	return errors.Join(err, pin(everyCore))
}

// keyspace makes a keyspace on the one Cassandra node, unless it exists.
func (b *bench) keyspace(name string) (cassandra.Config, error) {
	ring, err := b.cassandra()
	if err != nil {
		return cassandra.Config{}, err
	}
	_, err = cassandra.Migrate(b.ctx, ring.Config(name), nil, nil, slog.New(slog.DiscardHandler))
	return ring.Config(name), err
}

func (b *bench) openStore(cfg cassandra.Config) (*cassandra.Store, error) {
	return cassandra.Open(b.ctx, cfg, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
}

// databaseFlags makes a keyspace and a MySQL database of that name, and returns the flags that reach them.
func (b *bench) databaseFlags(migrator build, name string) ([]string, error) {
	ring, cassandraErr := b.cassandra()
	mysql, mysqlErr := b.mysql()
	binary, buildErr := migrator()
	if err := errors.Join(cassandraErr, mysqlErr, buildErr); err != nil {
		return nil, err
	}
	flags := []string{"--cassandra", ring.Hosts(), "--keyspace", name, "--mysql", mysql.DSN(name)}
	_, err := b.Output(binary, append([]string{"migrate"}, flags...)...)
	return flags, err
}

// storeFlags is databaseFlags for either store. SQLite needs none.
func (b *bench) storeFlags(store storeKind, migrator build, name string) ([]string, error) {
	if store == onSQLite {
		return nil, nil
	}
	return b.databaseFlags(migrator, name)
}

// build returns the path of a billet binary: Bed.Binary, or Bed.ReleasedBinary.
type build func() (string, error)

// prepare is Bed.Billet for either build.
func (b *bench) prepare(binary build, role string, flags ...string) (*testbed.Billet, error) {
	path, err := binary()
	if err != nil {
		return nil, err
	}
	return b.BilletFrom(path, role, flags...)
}

// prepareRedirector returns one that is yet to be started.
func (b *bench) prepareRedirector(binary build, cfg cassandra.Config, flags ...string) (*testbed.Billet, error) {
	return b.prepare(binary, "redirector", slices.Concat(flags, behindAProxy(), []string{"--cassandra", cfg.Hosts, "--keyspace", cfg.Keyspace})...)
}

// startRedirector returns a running one of this tree, with an empty cache.
func (b *bench) startRedirector(cfg cassandra.Config, flags ...string) (*testbed.Billet, error) {
	redirector, err := b.prepareRedirector(b.Binary, cfg, flags...)
	if err != nil {
		return nil, err
	}
	if err := redirector.Start(); err != nil {
		redirector.Kill()
		return nil, err
	}
	return redirector, nil
}

// apiServer is a running billet serve. Each has a data folder of its own.
type apiServer struct {
	*testbed.Billet
	token string
	// client does not retry, so that no failure is hidden.
	client *client.Client
}

func (b *bench) serve(binary build, flags ...string) (apiServer, error) {
	token := rand.Text()
	process, err := b.prepare(binary, "serve", append(flags, "--admin-token", token)...)
	if err != nil {
		return apiServer{}, err
	}
	if err := process.Start(); err != nil {
		return apiServer{}, err
	}
	server := apiServer{Billet: process, token: token}
	server.client, err = server.newClient(&http.Transport{MaxIdleConnsPerHost: connections})
	return server, err
}

func (s apiServer) newClient(transport *http.Transport) (*client.Client, error) {
	return client.New(s.API, s.token, client.WithRetryFor(0), client.WithHTTPClient(&http.Client{Transport: transport}))
}

// serveEmpty starts billet serve on an empty store. On Cassandra it uses hashed keys, which need no MySQL.
func (b *bench) serveEmpty(store storeKind, keyspace string, flags ...string) (apiServer, error) {
	flags = append(flags, "--log-level", "warn")
	if store == onCassandra {
		cfg, err := b.keyspace(keyspace)
		if err != nil {
			return apiServer{}, err
		}
		flags = append(flags, "--cassandra", cfg.Hosts, "--keyspace", cfg.Keyspace, "--keys", "hash")
	}
	server, err := b.serve(b.Binary, flags...)
	if err != nil {
		return apiServer{}, err
	}
	// Filling a store takes minutes, and one slow write should not end the run. So this client retries.
	server.client, err = client.New(server.API, server.token)
	return server, err
}
