package cassandra

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"billet/internal/tracing"
)

// maxGroupWait is the longest that a group waits for the one before it, which may have met a frozen node.
const maxGroupWait = 25 * time.Millisecond

// partitionKey names a partition of any table. Each uses the fields that it needs.
type partitionKey struct {
	table, scope, term string
	period             int64
}

// groupedRow is a plain write that may travel with those of other requests.
type groupedRow struct {
	partition partitionKey
	// sameAs is zero, or else identifies within the partition a row that many requests write alike.
	sameAs     int64
	statement  statement
	valueBytes int
}

// groupWriter sends the plain writes of concurrent requests together. Most of them fall
// in the same few partitions, and the server pays far more for a partition than for a row.
// A request that finds no write under way is sent at once.
type groupWriter struct {
	mu       sync.Mutex
	filling  *group // nil if no request is waiting
	lastSent *group
}

type group struct {
	sender trace.Link // to the request whose trace has the statements
	rows   []groupedRow
	done   chan struct{} // closed once err is set
	err    error
}

// write returns once the rows are stored. The first request of a group sends it.
func (w *groupWriter) write(ctx context.Context, s *Store, rows []groupedRow) error {
	w.mu.Lock()
	isFirst := w.filling == nil
	if isFirst {
		w.filling = &group{sender: trace.LinkFromContext(ctx), done: make(chan struct{})}
	}
	g, previous := w.filling, w.lastSent
	g.rows = append(g.rows, rows...)
	w.mu.Unlock()

	if isFirst {
		w.send(ctx, s, g, previous)
	} else {
		_, span := tracing.Step(ctx, "share another request's write", trace.WithLinks(g.sender))
		defer span.End()
	}
	select {
	case <-g.done:
		return g.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *groupWriter) send(ctx context.Context, s *Store, g, previous *group) {
	if previous != nil {
		select {
		case <-previous.done:
		case <-time.After(maxGroupWait):
		}
	}
	w.mu.Lock()
	w.filling, w.lastSent = nil, g
	w.mu.Unlock()
	// The others must not fail because the first one's time is up, so it waits as they do.
	go func() {
		g.err = s.writeAll(context.WithoutCancel(ctx), parallelQueries, byPartition(g.rows))
		g.rows = nil
		close(g.done)
	}()
}

// byPartition gathers each partition's rows, and drops repeats.
func byPartition(rows []groupedRow) []partitionRows {
	type sharedRow struct {
		partition partitionKey
		sameAs    int64
	}
	seen := map[sharedRow]bool{}
	var full []partitionRows
	filling := map[partitionKey]partitionRows{}
	for _, row := range rows {
		if row.sameAs != 0 {
			shared := sharedRow{row.partition, row.sameAs}
			if seen[shared] {
				continue
			}
			seen[shared] = true
		}
		partition := filling[row.partition]
		if partition.bytes > maxSinglePartitionBytes {
			full, partition = append(full, partition), partitionRows{}
		}
		partition.add(row.statement, row.valueBytes)
		filling[row.partition] = partition
	}
	// With the large ones first, the small ones share as few batches as they can.
	partitions := slices.AppendSeq(full, maps.Values(filling))
	slices.SortFunc(partitions, func(a, b partitionRows) int { return b.bytes - a.bytes })
	return partitions
}
