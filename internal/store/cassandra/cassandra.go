// Package cassandra owns the store of a cluster, and is the only importer of gocql.
package cassandra

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/backoff"
	"billet/internal/store"
)

// Store is a store.Store on Cassandra.
type Store struct {
	cfg     Config
	log     *slog.Logger
	session atomic.Pointer[session]
	minutes entered[store.Term] // by minute
	years   entered[scopeYear]  // all in one period
	shards  entered[int]        // of click_rows, by day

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
	var err error
	if cfg.Datacenter, err = survey(ctx, cfg, log); err != nil {
		return nil, err
	}
	s := &Store{cfg: cfg, log: log}
	first, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	s.session.Store(first)

	metrics := promauto.With(reg)
	s.latency = metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "billet_cassandra_query_duration_seconds", Help: "Time taken by each attempt at a Cassandra query.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
	}, []string{"kind"})
	s.failures = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_cassandra_query_errors_total", Help: "Attempts at a Cassandra query that failed.",
	}, []string{"kind"})
	for _, k := range []kind{kindRead, kindWrite, kindTransaction} {
		s.latency.WithLabelValues(string(k))
		s.failures.WithLabelValues(string(k))
	}
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_cassandra_nodes_up", Help: "Nodes of the local datacenter that this process believes to be up.",
	}, func() float64 { return float64(s.session.Load().policy.nodesUp()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_cassandra_nodes", Help: "Nodes of the local datacenter, up or down.",
	}, func() float64 { return float64(len(s.session.Load().policy.ring())) })

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.stopped.Go(func() { s.keepConnected(ctx) })
	return s, nil
}

// Writers implements store.Store.
func (s *Store) Writers() int { return 64 }

// Close ends the session.
func (s *Store) Close() error {
	s.stop()
	s.stopped.Wait()
	s.session.Load().Close()
	return nil
}

func (s *Store) connect(ctx context.Context) (*session, error) {
	opened, err := connect(s.cfg, s.cfg.Keyspace, s.cfg.Datacenter, 2*attemptTimeout, s.log)
	if err != nil {
		return nil, err
	}
	if err := opened.checkSchema(ctx, s.cfg.Keyspace); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

// keepConnected replaces a session that has lost every node. gocql redials the
// addresses that it knows, but never returns to the contact points' names, so
// it would not find a cluster that came back elsewhere.
func (s *Store) keepConnected(ctx context.Context) {
	for failures := 0; backoff.Sleep(ctx, time.Second) == nil; {
		probe, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := s.session.Load().Query(`SELECT key FROM system.local WHERE key = 'local'`).WithContext(probe).Consistency(gocql.One).Exec()
		cancel()
		if failures++; err == nil {
			failures = 0
		}
		if failures < 3 {
			continue
		}
		if fresh, err := s.connect(ctx); err == nil {
			s.session.Swap(fresh).Close()
			s.log.Info("reconnected to Cassandra")
			failures = 0
		}
	}
}
