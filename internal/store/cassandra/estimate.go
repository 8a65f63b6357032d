package cassandra

import (
	"context"
	"slices"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/store/cassandra/index"
)

// EstimateEntries implements index.Tables. It goes through the list's directory, and counts the entries of a few of its minutes.
func (s *Store) EstimateEntries(ctx context.Context, term index.Term, before, notOlder time.Time, enough int) (entries int, err error) {
	const minutesAtOnce, maxPerMinute = 5000, 60_000
	directory := s.newDirectory(term, before.Add(-time.Minute), notOlder)
	for !directory.hasEnded() && entries < enough {
		minutes, err := directory.next(ctx, minutesAtOnce)
		if err != nil {
			return 0, err
		}
		// These few cannot make the list too long, and counting them would take as long as reading them.
		if len(minutes) < 10 && len(minutes)*maxPerMinute < enough-entries {
			continue
		}
		some, err := s.estimateMinutes(ctx, term, minutes)
		if err != nil {
			return 0, err
		}
		entries += some
	}
	return entries, nil
}

// estimateMinutes takes the lower quartile of a sample for the minutes that it does not count, so that a few busy minutes do not make a list seem long.
func (s *Store) estimateMinutes(ctx context.Context, term index.Term, minutes []listedMinute) (int, error) {
	const sampleSize = 12
	var queries []statement
	for some := range slices.Chunk(minutes, len(minutes)/sampleSize+1) {
		queries = append(queries, cql(`SELECT count(*) FROM list_entries WHERE scope = ? AND term = ? AND minute = ?`, term.Scope, term.Text, some[len(some)/2].minute))
	}
	counts := make([]int, len(queries))
	for i, query := range queries {
		// The server counts in pages, and so holds little in memory, only if the query is paged.
		if err := s.read(ctx, gocql.LocalOne, query, func(iter *gocql.Iter) error { iter.Scan(&counts[i]); return nil }); err != nil {
			return 0, err
		}
	}
	if slices.Sort(counts); len(counts) == 0 {
		return 0, nil
	}
	entries := counts[len(counts)/4] * (len(minutes) - len(counts))
	for _, count := range counts {
		entries += count
	}
	return entries, nil
}
