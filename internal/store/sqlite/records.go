package sqlite

import (
	"context"
)

// Record implements store.RecordReader.
func (s *Store) Record(ctx context.Context, kind, name string) (body string, err error) {
	err = s.changeReads.queryRow(ctx, `SELECT body FROM records WHERE kind = ? AND name = ?`, kind, name).Scan(&body)
	return body, translateNoRows(err)
}

// Records implements store.RecordReader.
func (s *Store) Records(ctx context.Context, kind string) ([]string, error) {
	return bodiesOf(s.reads.query(ctx, `SELECT body FROM records WHERE kind = ?`, kind))
}

// RecordsNamed implements store.RecordReader.
func (s *Store) RecordsNamed(ctx context.Context, kind string, names []string) ([]string, error) {
	return bodiesOf(s.reads.query(ctx, `SELECT body FROM records WHERE kind = ? AND name IN (SELECT value FROM json_each(?))`, kind, asJSON(names)))
}

// AddRecord implements store.Records.
func (s *Store) AddRecord(ctx context.Context, kind, name, body string) (stored string, err error) {
	err = s.write(ctx, func(tx *transaction) error {
		// The update changes nothing. It is there so that RETURNING gives an existing row too.
		return tx.QueryRow(`INSERT INTO records (kind, name, body) VALUES (?,?,?)
			ON CONFLICT DO UPDATE SET body = body RETURNING body`, kind, name, body).Scan(&stored)
	})
	return stored, err
}

// ReplaceRecord implements store.Records.
func (s *Store) ReplaceRecord(ctx context.Context, kind, name, old, body string) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.Exec(`UPDATE records SET body = ? WHERE kind = ? AND name = ? AND body = ?`, body, kind, name, old)
	})
}

// DeleteRecord implements store.Records.
func (s *Store) DeleteRecord(ctx context.Context, kind, name string) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.Exec(`DELETE FROM records WHERE kind = ? AND name = ?`, kind, name)
	})
}

// DeleteRecordIfUnchanged implements store.Records.
func (s *Store) DeleteRecordIfUnchanged(ctx context.Context, kind, name, old string) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.Exec(`DELETE FROM records WHERE kind = ? AND name = ? AND body = ?`, kind, name, old)
	})
}
