package cassandra

import (
	"context"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

// PublishNotice implements store.NoticeWriter.
func (s *Store) PublishNotice(ctx context.Context, n link.Notice) error {
	return s.retry(ctx, kindWrite, func(ctx context.Context, session *session) error {
		// Readers look back only a few seconds, so a retry that kept the first
		// attempt's time could be missed.
		now := time.Now()
		ttl := int(store.NoticeLifetime.Seconds()) + 1
		return session.Query(`INSERT INTO changes (minute, at, id, subject, name, version, summarized) VALUES (?,?,?,?,?,?,true) USING TTL ?`,
			minuteOf(now), now, n.ID[:], string(n.Subject), n.Name, n.Version, ttl).WithContext(ctx).Exec()
	})
}

// Notices implements store.NoticeReader. Each minute is a partition.
func (s *Store) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	var notices []link.Notice
	for minute := minuteOf(from); minute <= minuteOf(to) && len(notices) < limit; minute++ {
		found, err := readAll(ctx, s,
			cql(`SELECT at, id, subject, name, version, summarized FROM changes WHERE minute = ? AND at >= ? AND at <= ? LIMIT ?`,
				minute, from, to, limit-len(notices)),
			func(iter *gocql.Iter, n *link.Notice) bool {
				var summarized bool
				scanned := iter.Scan(&n.At, (*blob16)(&n.ID), (*string)(&n.Subject), &n.Name, &n.Version, &summarized)
				n.SummaryStale = n.Subject == link.AboutLink && !summarized
				return scanned
			})
		if err != nil {
			return nil, err
		}
		notices = append(notices, found...)
	}
	return notices, nil
}
