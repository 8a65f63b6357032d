package cassandra

import (
	"context"
	"slices"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
)

// shards spreads a set, so that no partition nears the limits on size or tombstones.
const shards = 16

func shardOf(name string) int { return int(link.DigestOf(name)[0]) % shards }

// Record implements store.Reader.
func (s *Store) Record(ctx context.Context, kind, name string) (string, error) {
	return s.record(ctx, gocql.LocalQuorum, kind, name)
}

func (s *Store) record(ctx context.Context, level gocql.Consistency, kind, name string) (body string, err error) {
	err = s.readRow(ctx, level, cql(`SELECT body FROM records WHERE kind = ? AND shard = ? AND name = ?`, kind, shardOf(name), name), &body)
	return body, err
}

// Records implements store.Reader.
func (s *Store) Records(ctx context.Context, kind string) ([]string, error) {
	bodies := make([][]string, shards)
	var group errgroup.Group
	group.SetLimit(4)
	for shard := range shards {
		group.Go(func() (err error) {
			bodies[shard], err = readAll(ctx, s, cql(`SELECT body FROM records WHERE kind = ? AND shard = ?`, kind, shard),
				func(iter *gocql.Iter, body *string) bool { return iter.Scan(body) })
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(bodies...), err
}

// AddRecord implements store.Store.
func (s *Store) AddRecord(ctx context.Context, kind, name, body string) (held string, err error) {
	applied, err := s.transact(ctx, cql(`INSERT INTO records (kind, shard, name, body) VALUES (?,?,?,?) IF NOT EXISTS`, kind, shardOf(name), name, body))
	if err != nil || applied {
		return body, err
	}
	err = confirm(ctx, func(level gocql.Consistency) (seen bool, err error) {
		held, err = s.record(ctx, level, kind, name)
		return err == nil, err
	})
	return held, err
}

// ReplaceRecord implements store.Store.
func (s *Store) ReplaceRecord(ctx context.Context, kind, name, body string) error {
	_, err := s.transact(ctx, cql(`UPDATE records SET body = ? WHERE kind = ? AND shard = ? AND name = ? IF EXISTS`, body, kind, shardOf(name), name))
	return err
}

// DeleteRecord implements store.Store.
func (s *Store) DeleteRecord(ctx context.Context, kind, name string) error {
	// This condition always holds, so a repeat is committed like the first try.
	// IF EXISTS would lose to a first try that had yet to reach the local quorum.
	_, err := s.transact(ctx, cql(`DELETE FROM records WHERE kind = ? AND shard = ? AND name = ? IF body != ''`, kind, shardOf(name), name))
	return err
}
