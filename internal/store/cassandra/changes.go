package cassandra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// noticeShards is over how many partitions a minute's notices are spread. Every
// process polls them all, so more would cost more than they relieve any one node.
const noticeShards = 4

// noticePartition is the value of the column "minute".
func noticePartition(minute int64, shard int) int64 { return minute + int64(shard)<<32 }

// PublishNotice implements store.NoticeWriter.
func (s *Store) PublishNotice(ctx context.Context, n link.Notice) error {
	return s.retry(ctx, kindWrite, func(ctx context.Context, session *session) error {
		// Readers look back only a few seconds, so a retry that kept the first attempt's time could be missed.
		insert := noticeRow(n).statement
		return session.Query(insert.cql, insert.values...).WithContext(ctx).Exec()
	})
}

func noticeRow(n link.Notice) groupedRow {
	now := time.Now()
	// Notices that are sent together share a partition, and so are cheaper.
	partition := noticePartition(minuteOf(now), int(now.Unix()%noticeShards))
	return groupedRow{
		partition: partitionKey{table: "changes", period: partition}, valueBytes: len(n.Name),
		statement: cql(`INSERT INTO changes (minute, at, id, subject, name, version) VALUES (?,?,?,?,?,?) USING TTL ?`,
			partition, now, n.ID[:], string(n.Subject), n.Name, n.Version, int(store.NoticeLifetime.Seconds())+1),
	}
}

// Notices implements store.NoticeReader. Each partition is a query of its own, so that one which fails hides no other.
func (s *Store) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	var partitions []int64
	// The newest come first, since they matter most if the time runs out.
	for minute := minuteOf(to); minute >= minuteOf(from); minute-- {
		for shard := range noticeShards {
			partitions = append(partitions, noticePartition(minute, shard))
		}
	}
	found, errs := make([][]link.Notice, len(partitions)), make([]error, len(partitions))
	var reads errgroup.Group
	reads.SetLimit(parallelQueries)
	for i, partition := range partitions {
		reads.Go(func() error {
			found[i], errs[i] = s.noticesIn(ctx, partition, from, to, limit)
			return errs[i]
		})
	}
	err := reads.Wait()
	if err != nil && slices.ContainsFunc(errs, func(err error) bool { return err == nil }) {
		err = fmt.Errorf("%w: %w", store.ErrSomeUnread, err)
	}
	if err != nil && !errors.Is(err, store.ErrSomeUnread) {
		return nil, err
	}
	notices := slices.Concat(found...)
	slices.SortFunc(notices, func(a, b link.Notice) int { return cmp.Or(a.At.Compare(b.At), slices.Compare(a.ID[:], b.ID[:])) })
	return notices[:min(limit, len(notices))], err
}

func (s *Store) noticesIn(ctx context.Context, partition int64, from, to time.Time, limit int) ([]link.Notice, error) {
	query := cql(`SELECT at, id, subject, name, version FROM changes WHERE minute = ? AND at >= ? AND at <= ? LIMIT ?`, partition, from, to, limit)
	return readAll(ctx, s, query, func(iter *gocql.Iter, n *link.Notice) bool {
		return iter.Scan(&n.At, (*blob16)(&n.ID), (*string)(&n.Subject), &n.Name, &n.Version)
	})
}
