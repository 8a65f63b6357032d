package sqlite

import (
	"context"
	"strings"

	"billet/internal/store"
)

// AddToIndex implements store.Store.
func (s *Store) AddToIndex(ctx context.Context, e store.Entry, terms []store.Term) error {
	if len(terms) == 0 {
		return nil
	}
	// One statement for all the rows, since the one writer is what bounds a batch.
	rows, values := make([]string, len(terms)), []any{e.At.UnixMilli(), e.ID[:], e.Domain, e.Key}
	for i, t := range terms {
		rows[i], values = "(?1,?2,?3,?4,?,?)", append(values, t.Scope, t.Text)
	}
	statement := `INSERT OR IGNORE INTO link_index (at, id, domain, key, scope, term) VALUES ` + strings.Join(rows, ",")
	return s.write(ctx, func(tx *transaction) error { return tx.Exec(statement, values...) })
}

// IndexEntries implements store.Store.
func (s *Store) IndexEntries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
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
