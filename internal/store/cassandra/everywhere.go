package cassandra

import (
	"context"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
)

// replicationTTL is less than readersLag, so a reader knows of a new datacenter before it can pass an entry that was written there.
const replicationTTL = time.Second

// datedReplication is the keyspace's replication, as it was at a time.
type datedReplication struct {
	Replication
	readAt time.Time
}

func (s *Store) currentReplication(ctx context.Context) (Replication, error) {
	if known := s.replication.Load(); known != nil && time.Since(known.readAt) < replicationTTL {
		return known.Replication, nil
	}
	began := time.Now()
	var settings map[string]string
	if err := s.readRow(ctx, gocql.One, cql(`SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?`, s.cfg.Keyspace), &settings); err != nil {
		return nil, err
	}
	replication := replicationOf(settings)
	s.replication.Store(&datedReplication{replication, began})
	return replication, nil
}

// readEverywhere returns the rows that a quorum of any datacenter has. They are in no order, and may come once for each.
//
// EACH_QUORUM would do that in one query, but Cassandra never asks a spare replica at that level (CASSANDRA-11980),
// so one that is frozen stalls the read. Hence each datacenter is asked through its own nodes, at LOCAL_QUORUM.
func readEverywhere[T any](ctx context.Context, s *Store, st statement, scan func(*gocql.Iter, *T) bool) ([]T, error) {
	replication, err := s.currentReplication(ctx)
	if err != nil {
		return nil, err
	}
	if replication.isSimple() {
		return readAllAt(ctx, s, gocql.Quorum, st, scan)
	}
	datacenters := replication.datacenters()
	for _, name := range datacenters {
		// A firewall may keep this process from nodes that Cassandra itself can reach.
		if !s.session.Load().policy.reaches(name) {
			return readAllAt(ctx, s, gocql.EachQuorum, st, scan)
		}
	}
	results := make([][]T, len(datacenters))
	reads, ctx := errgroup.WithContext(ctx)
	for i, name := range datacenters {
		reads.Go(func() (err error) {
			results[i], err = readAll(toDatacenter(ctx, name), s, st, scan)
			return err
		})
	}
	err = reads.Wait()
	return slices.Concat(results...), err
}
