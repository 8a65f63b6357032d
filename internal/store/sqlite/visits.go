package sqlite

import (
	"context"

	"billet/internal/link"
	"billet/internal/store"
)

const selectVisitCount = `SELECT spent, receipts FROM visit_counts WHERE link_id = ?`

// VisitCount implements store.Visits.
func (s *Store) VisitCount(ctx context.Context, id link.ID) (link.VisitCount, error) {
	return scanVisitCount(id, s.redirectReads.queryRow(ctx, selectVisitCount, id[:]))
}

func scanVisitCount(id link.ID, row scanner) (c link.VisitCount, err error) {
	err = translateNoRows(row.Scan(&c.Spent, &c.Receipts))
	c, err = store.ZeroIfNotFound(c, err)
	c.Link = id
	return c, err
}

// PutVisitCount implements store.Visits.
func (s *Store) PutVisitCount(ctx context.Context, c link.VisitCount, spentBefore int64) (stored link.VisitCount, err error) {
	err = s.write(ctx, func(tx *transaction) (err error) {
		if stored, err = scanVisitCount(c.Link, tx.QueryRow(selectVisitCount, c.Link[:])); err != nil || stored.Spent != spentBefore {
			return err
		}
		stored = c
		return tx.Exec(`REPLACE INTO visit_counts (link_id, spent, receipts) VALUES (?,?,?)`, c.Link[:], c.Spent, c.Receipts)
	})
	return stored, err
}

// EraseVisitCount implements store.VisitEraser. Most links have no row, and a read is cheaper than a commit.
func (s *Store) EraseVisitCount(ctx context.Context, id link.ID) error {
	if count, err := s.VisitCount(ctx, id); err != nil || count.Spent == 0 {
		return err
	}
	return s.write(ctx, func(tx *transaction) error { return tx.Exec(`DELETE FROM visit_counts WHERE link_id = ?`, id[:]) })
}
