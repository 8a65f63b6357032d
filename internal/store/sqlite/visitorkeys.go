package sqlite

import (
	"context"
	"time"

	"billet/internal/units"
)

// VisitorKey implements store.ClickWriter. It also deletes the keys of past days.
func (s *Store) VisitorKey(ctx context.Context, day units.Day, proposal []byte) (key []byte, err error) {
	err = s.write(ctx, func(tx *transaction) error {
		if err := tx.Exec(`DELETE FROM visitor_keys WHERE day < ?`, units.DayOf(time.Now())); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO visitor_keys (day, key) VALUES (?,?) ON CONFLICT DO NOTHING`, day, proposal); err != nil {
			return err
		}
		return tx.QueryRow(`SELECT key FROM visitor_keys WHERE day = ?`, day).Scan(&key)
	})
	if err != nil {
		return nil, err
	}
	return key, nil
}
