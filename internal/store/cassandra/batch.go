package cassandra

import (
	"context"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
)

const (
	// The server logs a warning for a batch past 10 partitions or 5 KiB, unless
	// it has just one partition.
	maxBatchPartitions = 10
	maxBatchBytes      = 4 << 10
	maxPartitionBatch  = 128 << 10
	// rowOverhead is about what the server counts for a row beside its values.
	rowOverhead = 96
	// parallelQueries bounds the queries that one call has in flight.
	parallelQueries = 16
	// parallelFlush is fewer, since visitors' reads queue behind a flush of clicks.
	parallelFlush = 2
)

// partitionRows is plain writes to one partition.
type partitionRows struct {
	rows  []statement
	bytes int
}

// add takes the size of the row's texts and blobs.
func (p *partitionRows) add(row statement, bytes int) {
	p.rows, p.bytes = append(p.rows, row), p.bytes+rowOverhead+bytes
}

func oneRow(row statement, bytes int) partitionRows {
	var p partitionRows
	p.add(row, bytes)
	return p
}

// writeAll sends rows in as few unlogged batches as the server likes, since a
// statement costs the client as much CPU as ten rows in a batch. A partition's
// rows stay in one batch, and so are written all or none.
func (s *Store) writeAll(ctx context.Context, parallel int, partitions []partitionRows) error {
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(parallel)
	var batch partitionRows
	count := 0
	send := func() {
		if rows := batch.rows; len(rows) > 0 {
			writes.Go(func() error { return s.writeBatch(ctx, rows) })
		}
		batch, count = partitionRows{}, 0
	}
	for _, p := range partitions {
		if count == maxBatchPartitions || batch.bytes+p.bytes > maxBatchBytes {
			send()
		}
		batch.rows, batch.bytes, count = append(batch.rows, p.rows...), batch.bytes+p.bytes, count+1
	}
	send()
	return writes.Wait()
}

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
