package cassandra

import (
	"context"
	"slices"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// recordShards is the number of partitions over which the records of one kind are
// spread, so that none nears Cassandra's limits on size or tombstones.
const recordShards = 16

func recordShard(name string) int { return int(link.DigestOf(name)[0]) % recordShards }

// tableOf keeps what redirectors read apart from the tokens and secrets, since Cassandra grants access by the table.
func tableOf(kind string) string {
	if slices.Contains(store.SiteKinds(), kind) {
		return "site_records"
	}
	return "records"
}

// Record implements store.RecordReader.
func (s *Store) Record(ctx context.Context, kind, name string) (string, error) {
	return s.readRecord(ctx, gocql.LocalQuorum, kind, name)
}

func (s *Store) readRecord(ctx context.Context, level gocql.Consistency, kind, name string) (body string, err error) {
	err = s.readRow(ctx, level, cql(`SELECT body FROM `+tableOf(kind)+` WHERE kind = ? AND shard = ? AND name = ?`, kind, recordShard(name), name), &body)
	return body, err
}

// Records implements store.RecordReader.
func (s *Store) Records(ctx context.Context, kind string) ([]string, error) {
	bodies := make([][]string, recordShards)
	var reads errgroup.Group
	reads.SetLimit(4)
	for shard := range recordShards {
		reads.Go(func() (err error) {
			bodies[shard], err = readAll(ctx, s, cql(`SELECT body FROM `+tableOf(kind)+` WHERE kind = ? AND shard = ?`, kind, shard), scanText)
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(bodies...), err
}

// RecordsNamed implements store.RecordReader.
func (s *Store) RecordsNamed(ctx context.Context, kind string, names []string) ([]string, error) {
	const namesPerQuery = 100
	var byShard [recordShards][]string
	for _, name := range names {
		byShard[recordShard(name)] = append(byShard[recordShard(name)], name)
	}
	var queries []statement
	for shard, inShard := range byShard {
		for some := range slices.Chunk(inShard, namesPerQuery) {
			queries = append(queries, cql(`SELECT body FROM `+tableOf(kind)+` WHERE kind = ? AND shard = ? AND name IN ?`, kind, shard, some))
		}
	}
	return readEach(ctx, s, queries, scanText)
}

// AddRecord implements store.Records.
func (s *Store) AddRecord(ctx context.Context, kind, name, body string) (stored string, err error) {
	applied, err := s.transact(ctx, cql(`INSERT INTO `+tableOf(kind)+` (kind, shard, name, body) VALUES (?,?,?,?) IF NOT EXISTS`, kind, recordShard(name), name, body))
	if err != nil || applied {
		return body, err
	}
	err = waitForWinner(ctx, func(level gocql.Consistency) (sawWinner bool, err error) {
		stored, err = s.readRecord(ctx, level, kind, name)
		return err == nil, err
	})
	return stored, err
}

// ReplaceRecord implements store.Records.
func (s *Store) ReplaceRecord(ctx context.Context, kind, name, old, body string) error {
	_, err := s.transact(ctx, cql(`UPDATE `+tableOf(kind)+` SET body = ? WHERE kind = ? AND shard = ? AND name = ? IF body = ?`, body, kind, recordShard(name), name, old))
	return err
}

// DeleteRecord implements store.Records.
func (s *Store) DeleteRecord(ctx context.Context, kind, name string) error {
	// The condition is true even for a missing row, so a retry is applied and
	// committed like the first attempt. With IF EXISTS, a retry would not be applied,
	// and could return before the first attempt had reached the local quorum.
	_, err := s.transact(ctx, cql(`DELETE FROM `+tableOf(kind)+` WHERE kind = ? AND shard = ? AND name = ? IF body != ''`, kind, recordShard(name), name))
	return err
}

// DeleteRecordIfUnchanged implements store.Records.
func (s *Store) DeleteRecordIfUnchanged(ctx context.Context, kind, name, old string) error {
	_, err := s.transact(ctx, cql(`DELETE FROM `+tableOf(kind)+` WHERE kind = ? AND shard = ? AND name = ? IF body = ?`, kind, recordShard(name), name, old))
	return err
}
