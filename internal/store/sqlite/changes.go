package sqlite

import (
	"context"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// PublishNotice implements store.NoticeWriter.
func (s *Store) PublishNotice(ctx context.Context, n link.Notice) error {
	return s.write(ctx, func(tx *transaction) error { return addNotice(tx, n) })
}

func addNotice(tx *transaction, n link.Notice) error {
	now := time.Now()
	err := tx.Exec(`REPLACE INTO changes (at, id, subject, name, version) VALUES (?,?,?,?,?)`, now.UnixMilli(), n.ID[:], n.Subject, n.Name, n.Version)
	if err != nil {
		return err
	}
	// Each new notice deletes a few old ones, so the table needs no background job.
	return tx.Exec(`DELETE FROM changes WHERE (at, id) IN (SELECT at, id FROM changes WHERE at < ? LIMIT 8)`, now.Add(-store.NoticeLifetime).UnixMilli())
}

// Notices implements store.NoticeReader.
func (s *Store) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	rows, err := s.changeReads.query(ctx, `SELECT at, id, subject, name, version FROM changes
		WHERE at BETWEEN ? AND ? ORDER BY at, id LIMIT ?`, from.UnixMilli(), to.UnixMilli(), limit)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(n *link.Notice) error {
		return rows.Scan((*millis)(&n.At), (*blob16)(&n.ID), &n.Subject, &n.Name, &n.Version)
	})
}
