// Package cassandra owns the store that a cluster uses: its connection to
// Cassandra, its queries and its migrations. No other part of Billet imports gocql.
//
// Links, claims and records are written only by lightweight transactions, which
// are Cassandra's compare-and-set (see transaction.go). Everything else is a plain
// write. The tables are defined in schema/cassandra.
package cassandra

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
	"github.com/maypok86/otter/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store/cassandra/index"
)

// Store is a store.Store on Cassandra.
type Store struct {
	index.Finder

	cfg      Config
	replicas int // of each partition in the local datacenter
	log      *slog.Logger
	session  atomic.Pointer[session] // keepConnected may replace it

	replication atomic.Pointer[datedReplication] // nil until the log of events is read

	// The rows that this process has already written to each directory table.
	listedMinutes directoryCache[index.Term] // list_minutes; a period is a minute
	listedYears   directoryCache[scopeYear]  // link_index_years; the period is always onlyPeriod
	listedShards  directoryCache[int]        // click_directory; a period is a day
	listedSeconds directoryCache[string]     // event_seconds, by scope; a period is a second

	seenTerms     *otter.Cache[link.Digest, struct{}]
	groupedWrites groupWriter
	ended         endedIntents
	unlisting     chan struct{}  // bounds unlistInBackground
	background    sync.WaitGroup // writes that no caller waits for

	latency  *prometheus.HistogramVec
	failures *prometheus.CounterVec

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// Open connects, and checks the datacenter and the schema. It returns a
// link.SetupError if trying again cannot help.
func Open(ctx context.Context, cfg Config, log *slog.Logger, reg prometheus.Registerer) (*Store, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	datacenter, replicas, err := checkCluster(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	cfg.Datacenter = datacenter
	return open(ctx, cfg, replicas, log, reg)
}

// open checks nothing. The Config must name its datacenter.
func open(ctx context.Context, cfg Config, replicas int, log *slog.Logger, reg prometheus.Registerer) (*Store, error) {
	s := &Store{cfg: cfg, replicas: replicas, log: log, unlisting: make(chan struct{}, 4*parallelQueries)}
	session, err := s.openSession()
	if err != nil {
		return nil, err
	}
	s.seenTerms = otter.Must(&otter.Options[link.Digest, struct{}]{MaximumSize: maxSeenTerms})
	s.Finder = index.Finder{Tables: s, Limits: index.DefaultLimits()}
	s.session.Store(session)
	s.registerMetrics(reg)

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.stopped.Go(func() { s.keepConnected(ctx) })
	return s, nil
}

func (s *Store) registerMetrics(reg prometheus.Registerer) {
	metrics := promauto.With(reg)
	s.latency = metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "billet_cassandra_query_duration_seconds", Help: "Time taken by each attempt at a Cassandra query.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
	}, []string{"kind"})
	s.failures = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_cassandra_query_errors_total", Help: "Attempts at a Cassandra query that failed.",
	}, []string{"kind"})
	// Each series is exported from the start, at zero.
	for _, kind := range []queryKind{kindRead, kindWrite, kindTransaction} {
		s.latency.WithLabelValues(string(kind))
		s.failures.WithLabelValues(string(kind))
	}
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_cassandra_nodes_up", Help: "Nodes of the local datacenter that this process believes to be up.",
	}, func() float64 { return float64(s.session.Load().policy.nodesUp()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_cassandra_nodes_avoided", Help: "Nodes that this process asks last, because they lag or have failed to answer.",
	}, func() float64 { return float64(s.session.Load().policy.nodesAvoided()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_cassandra_nodes", Help: "Nodes of the local datacenter, up or down.",
	}, func() float64 { return float64(len(s.session.Load().policy.knownNodes())) })
}

// Writers implements store.Store.
func (s *Store) Writers() int { return 64 }

// Close ends the session.
func (s *Store) Close() error {
	s.stop()
	s.stopped.Wait()
	waitAtMost(2*attemptTimeout, s.background.Wait)
	s.seenTerms.StopAllGoroutines()
	s.session.Load().Close()
	return nil
}

// openSession does not check the schema, since a redirector that is yet to be replaced in an upgrade must be able to reconnect.
func (s *Store) openSession() (*session, error) {
	session, err := connect(s.cfg, s.cfg.Keyspace, s.cfg.Datacenter, 2*attemptTimeout, s.log)
	if err != nil {
		return nil, err
	}
	session.policy.setReplicas(s.replicas)
	return session, nil
}

// keepConnected replaces a session that has lost every node. gocql redials the
// addresses that it knows, but never resolves the contact points' names again, so
// it would not find a cluster that came back at other addresses.
func (s *Store) keepConnected(ctx context.Context) {
	const failuresBeforeReconnecting = 3
	failures := 0
	for backoff.Sleep(ctx, time.Second) == nil {
		if s.ping(ctx) == nil {
			failures = 0
			continue
		}
		failures++
		if failures < failuresBeforeReconnecting {
			continue
		}
		replacement, err := s.openSession()
		if err != nil {
			continue // the next failed ping tries again
		}
		s.session.Swap(replacement).Close()
		s.log.Info("reconnected to Cassandra")
		failures = 0
	}
}

// ping succeeds if any one node answers.
func (s *Store) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return s.session.Load().Query(`SELECT key FROM system.local WHERE key = 'local'`).WithContext(ctx).Consistency(gocql.One).Exec()
}
