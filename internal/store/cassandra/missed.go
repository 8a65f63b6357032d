package cassandra

import (
	"context"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/store"
	"billet/internal/units"
)

// PutMisses implements store.MissWriter.
func (s *Store) PutMisses(ctx context.Context, day units.Day, writer int64, m store.Misses) error {
	life := int(time.Until((day + store.MissedDays).Start()).Seconds())
	if life <= 0 {
		return nil // a TTL of 0 would keep it for ever
	}
	return s.writeBatch(ctx, []statement{cql(`INSERT INTO missed_keys (day, writer, visits) VALUES (?,?,?) USING TTL ?`, day, writer, map[string]int64(m), life)})
}

// MissesOn implements store.MissReader.
func (s *Store) MissesOn(ctx context.Context, day units.Day) ([]store.Misses, error) {
	query := cql(`SELECT visits FROM missed_keys WHERE day = ? LIMIT ?`, day, store.MaxMissedRows)
	return readAll(ctx, s, query, func(iter *gocql.Iter, m *store.Misses) bool { return iter.Scan(m) })
}
