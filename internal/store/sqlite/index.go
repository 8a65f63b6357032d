package sqlite

import (
	"context"

	"billet/internal/store"
)

// Index implements store.Store.
func (s *Store) Index(ctx context.Context, e store.Entry, terms []store.Term) error {
	return s.write(ctx, func(tx *transaction) error {
		return execEach(tx, `INSERT OR IGNORE INTO link_index (scope, term, at, id, domain, key) VALUES (?,?,?,?,?,?)`,
			terms, func(t store.Term) []any { return []any{t.Scope, t.Text, e.At.UnixMilli(), e.ID[:], e.Domain, e.Key} })
	})
}

// Entries implements store.Store.
func (s *Store) Entries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
	rows, err := s.reads.query(ctx, `SELECT at, id, domain, key FROM link_index
		WHERE scope = ? AND term = ? AND (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT ?`,
		term.Scope, term.Text, before.At.UnixMilli(), before.ID[:], limit)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(e *store.Entry) error {
		return rows.Scan((*millis)(&e.At), (*blob16)(&e.ID), &e.Domain, &e.Key)
	})
}
