package sqlite

import (
	"context"

	"billet/internal/link"
	"billet/internal/store"
)

// Spellings implements store.SpellingReader.
func (s *Store) Spellings(ctx context.Context, caseless link.Ref) ([]string, error) {
	rows, err := s.redirectReads.query(ctx, `SELECT key FROM key_spellings WHERE domain = ? AND caseless = ? ORDER BY key LIMIT ?`,
		caseless.Domain, caseless.Key, store.MaxSpellings)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(key *string) error { return rows.Scan(key) })
}

func addSpellings(tx *transaction, refs []link.Ref) error {
	return execEach(tx, `INSERT OR IGNORE INTO key_spellings (domain, caseless, key) VALUES (?,?,?)`,
		refs, func(ref link.Ref) []any { return []any{ref.Domain, ref.Caseless().Key, ref.Key} })
}
