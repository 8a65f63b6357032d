package sqlite

import (
	"context"
	"encoding/json"
	"time"

	"billet/internal/store"
	"billet/internal/units"
)

// PutMisses implements store.MissWriter. It also deletes the rows that are too old.
func (s *Store) PutMisses(ctx context.Context, day units.Day, writer int64, m store.Misses) error {
	visits, _ := json.Marshal(m) // which holds only texts and numbers
	return s.write(ctx, func(tx *transaction) error {
		if err := tx.Exec(`INSERT OR REPLACE INTO missed_keys (day, writer, visits) VALUES (?,?,?)`, day, writer, string(visits)); err != nil {
			return err
		}
		return tx.Exec(`DELETE FROM missed_keys WHERE day <= ?`, units.DayOf(time.Now())-store.MissedDays)
	})
}

// MissesOn implements store.MissReader.
func (s *Store) MissesOn(ctx context.Context, day units.Day) ([]store.Misses, error) {
	rows, err := s.reads.query(ctx, `SELECT visits FROM missed_keys WHERE day = ? LIMIT ?`, day, store.MaxMissedRows)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(m *store.Misses) error {
		var visits []byte
		if err := rows.Scan(&visits); err != nil {
			return err
		}
		return json.Unmarshal(visits, m)
	})
}
