package cassandra

import (
	"context"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
)

const (
	// The server logs a warning for a batch of more than 10 partitions or 5 KiB.
	maxBatchPartitions = 10
	maxBatchBytes      = 4 << 10
	// Those limits do not apply to a batch that writes to just one partition.
	maxSinglePartitionBytes = 128 << 10
	// rowOverhead is about how many bytes the server counts for a row, beside its values.
	rowOverhead = 96
	// parallelQueries bounds the queries that one call has in flight.
	parallelQueries = 16
	// parallelClickWrites is lower, because visitors' reads queue behind a flush of clicks.
	parallelClickWrites = 2
)

// partitionRows is a list of plain writes, not transactions, to one partition.
type partitionRows struct {
	rows  []statement
	bytes int // an estimate of what the server will count
}

// add appends a write. valueBytes is the size of its text and blob values.
func (p *partitionRows) add(row statement, valueBytes int) {
	p.rows = append(p.rows, row)
	p.bytes += rowOverhead + valueBytes
}

// oneRow returns a partitionRows that has a single write.
func oneRow(row statement, valueBytes int) partitionRows {
	var p partitionRows
	p.add(row, valueBytes)
	return p
}

// writeAll sends rows in as few unlogged batches as the server's limits allow,
// because a statement costs the client as much CPU as ten rows in a batch. The
// rows of one partitionRows stay in one batch, so all or none of them are written.
func (s *Store) writeAll(ctx context.Context, parallel int, partitions []partitionRows) error {
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(parallel)
	send := func(rows []statement) {
		if len(rows) > 0 {
			writes.Go(func() error { return s.writeBatch(ctx, rows) })
		}
	}

	var batch []statement
	var batchPartitions, batchBytes int
	for _, partition := range partitions {
		if batchPartitions == maxBatchPartitions || batchBytes+partition.bytes > maxBatchBytes {
			send(batch)
			batch, batchPartitions, batchBytes = nil, 0, 0
		}
		batch = append(batch, partition.rows...)
		batchPartitions++
		batchBytes += partition.bytes
	}
	send(batch)
	return writes.Wait()
}

// writeBatch sends rows as one unlogged batch.
func (s *Store) writeBatch(ctx context.Context, rows []statement) error {
	entries := make([]gocql.BatchEntry, len(rows))
	for i, row := range rows {
		entries[i] = gocql.BatchEntry{Stmt: row.cql, Args: row.values}
	}
	return s.retry(ctx, kindWrite, func(ctx context.Context, session *session) error {
		batch := session.NewBatch(gocql.UnloggedBatch).WithContext(ctx)
		batch.Entries = entries
		return session.ExecuteBatch(batch)
	})
}
