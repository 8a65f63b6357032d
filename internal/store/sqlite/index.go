package sqlite

import (
	"context"
	"strings"

	"billet/internal/store"
)

// AddToIndex implements store.Index.
func (s *Store) AddToIndex(ctx context.Context, entry store.Entry, terms []store.Term) error {
	if len(terms) == 0 {
		return nil
	}
	// One statement inserts all the rows, because the single writer's time is what
	// limits a batch of creates. The numbered values, ?1 to ?4, are shared by every row.
	values := []any{entry.At.UnixMilli(), entry.ID[:], entry.Domain, entry.Key}
	rows := make([]string, len(terms))
	for i, term := range terms {
		rows[i] = "(?1,?2,?3,?4,?,?)"
		values = append(values, term.Scope, term.Text)
	}
	statement := `INSERT OR IGNORE INTO link_index (at, id, domain, key, scope, term) VALUES ` + strings.Join(rows, ",")
	return s.write(ctx, func(tx *transaction) error { return tx.Exec(statement, values...) })
}

// IndexEntries implements store.Index.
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
