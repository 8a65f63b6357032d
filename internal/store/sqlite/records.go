package sqlite

import (
	"context"
)

// Record implements store.Reader.
func (s *Store) Record(ctx context.Context, kind, name string) (body string, err error) {
	err = s.reads.row(ctx, `SELECT body FROM records WHERE kind = ? AND name = ?`, kind, name)(&body)
	return body, notFound(err)
}

// Records implements store.Reader.
func (s *Store) Records(ctx context.Context, kind string) ([]string, error) {
	rows, err := s.reads.query(ctx, `SELECT body FROM records WHERE kind = ?`, kind)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(body *string) error { return rows.Scan(body) })
}

// AddRecord implements store.Store.
func (s *Store) AddRecord(ctx context.Context, kind, name, body string) (held string, err error) {
	err = s.write(ctx, func(tx *transaction) error {
		return tx.Row(`INSERT INTO records (kind, name, body) VALUES (?,?,?)
			ON CONFLICT DO UPDATE SET body = body RETURNING body`, kind, name, body)(&held)
	})
	return held, err
}

// ReplaceRecord implements store.Store.
func (s *Store) ReplaceRecord(ctx context.Context, kind, name, body string) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.Exec(`UPDATE records SET body = ? WHERE kind = ? AND name = ?`, body, kind, name)
	})
}

// DeleteRecord implements store.Store.
func (s *Store) DeleteRecord(ctx context.Context, kind, name string) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.Exec(`DELETE FROM records WHERE kind = ? AND name = ?`, kind, name)
	})
}
