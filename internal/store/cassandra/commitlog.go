package cassandra

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/backoff"
)

const unsyncedWarning = "Cassandra can lose acknowledged links when it is killed; set commitlog_sync to batch in cassandra.yaml"

// WatchCommitLog warns, until ctx ends, of nodes that acknowledge a write before it is on disk.
// That is Cassandra's default, and such a node loses links when it is killed.
func (s *Store) WatchCommitLog(ctx context.Context, reg prometheus.Registerer) {
	const interval = time.Minute
	gauge := promauto.With(reg).NewGauge(prometheus.GaugeOpts{
		Name: "billet_cassandra_nodes_unsynced", Help: "Nodes of the local datacenter whose commitlog_sync is periodic. NaN if no node would say.",
	})
	gauge.Set(math.NaN())
	var warnedOf []string
	for first := true; first || backoff.Sleep(ctx, interval) == nil; first = false {
		unsynced, err := s.unsyncedNodes(ctx)
		if err != nil {
			if first && ctx.Err() == nil {
				s.log.Warn("cannot read commitlog_sync from system_views.settings; make sure that it is batch or group", "error", err)
			}
			continue
		}
		gauge.Set(float64(len(unsynced)))
		if len(unsynced) > 0 && !slices.Equal(unsynced, warnedOf) {
			s.log.Warn(unsyncedWarning, "nodes", strings.Join(unsynced, ","))
		}
		warnedOf = unsynced
	}
}

// unsyncedNodes asks each node for its own setting. It fails only if none answers.
func (s *Store) unsyncedNodes(ctx context.Context) (addresses []string, err error) {
	session, answered := s.session.Load(), false
	for _, node := range session.policy.knownNodes() {
		var isSynced bool
		isSynced, err = session.syncsCommitLog(ctx, node)
		answered = answered || err == nil
		if err == nil && !isSynced {
			addresses = append(addresses, node.ConnectAddress().String())
		}
	}
	if !answered {
		return nil, err
	}
	slices.Sort(addresses)
	return addresses, nil
}

func (s *session) syncsCommitLog(ctx context.Context, node *gocql.HostInfo) (bool, error) {
	var setting string
	err := s.askNode(ctx, node, `SELECT value FROM system_views.settings WHERE name = 'commitlog_sync'`, &setting)
	return setting != "periodic", err
}

// askNode reads one row that a node has about itself.
func (s *session) askNode(ctx context.Context, node *gocql.HostInfo, query string, columns ...any) error {
	ctx, cancel := context.WithTimeout(toNode(ctx, node), attemptTimeout)
	defer cancel()
	return s.Query(query).WithContext(ctx).Consistency(gocql.One).Scan(columns...)
}
