package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"billet/internal/link"
	"billet/internal/store"
)

// AddRevisions implements store.History.
func (s *Store) AddRevisions(ctx context.Context, l link.Link, revisions []link.Revision) error {
	return s.write(ctx, func(tx *transaction) error { return addRevisions(tx, l.HistoryID(), revisions) })
}

func addRevisions(tx *transaction, id link.ID, revisions []link.Revision) error {
	return execEach(tx, `INSERT OR IGNORE INTO link_history (link_id, version, body) VALUES (?,?,?)`,
		revisions, func(r link.Revision) []any { return []any{id[:], r.Version, store.EncodeRow(r)} })
}

// Revisions implements store.History.
func (s *Store) Revisions(ctx context.Context, id link.ID, before int64, limit int) ([]link.Revision, error) {
	rows, err := s.reads.query(ctx, `SELECT body FROM link_history WHERE link_id = ? AND version < ? ORDER BY version DESC LIMIT ?`, id[:], before, limit)
	return store.DecodeRows[link.Revision](bodiesOf(rows, err))
}

// EraseRevisions implements store.History.
func (s *Store) EraseRevisions(ctx context.Context, id link.ID, through int64) error {
	return s.write(ctx, func(tx *transaction) error {
		return errors.Join(tx.Exec(`DELETE FROM link_history WHERE link_id = ? AND version <= ?`, id[:], through), askForScrub(tx))
	})
}

// AddSiteChange implements store.SiteHistory.
func (s *Store) AddSiteChange(ctx context.Context, c store.SiteChange) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.Exec(`INSERT OR IGNORE INTO site_history (id, body) VALUES (?, ?)`, c.ID[:], store.EncodeRow(c))
	})
}

// SiteChanges implements store.SiteHistory.
func (s *Store) SiteChanges(ctx context.Context, before link.ID, limit int) ([]store.SiteChange, error) {
	rows, err := s.reads.query(ctx, `SELECT body FROM site_history WHERE id < ? ORDER BY id DESC LIMIT ?`, before[:], limit)
	return store.DecodeRows[store.SiteChange](bodiesOf(rows, err))
}

// bodiesOf takes the result of a query for one column of text.
func bodiesOf(rows *sql.Rows, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	return collect(rows, func(body *string) error { return rows.Scan(body) })
}
