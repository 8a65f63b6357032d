package cassandra

import (
	"context"
	"errors"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/store"
	"billet/internal/units"
)

// VisitorKey implements store.ClickWriter.
func (s *Store) VisitorKey(ctx context.Context, day units.Day, proposal []byte) (key []byte, err error) {
	read := func(level gocql.Consistency) (found bool, err error) {
		err = s.readRow(ctx, level, cql(`SELECT key FROM visitor_keys WHERE day = ?`, day), &key)
		return err == nil, err
	}
	if _, err := read(gocql.LocalQuorum); !errors.Is(err, store.ErrNotFound) {
		return key, err
	}
	// The extra minutes are for a redirector whose clock is behind.
	life := max(0, time.Until((day+1).Start())) + 10*time.Minute
	applied, err := s.transact(ctx, cql(`INSERT INTO visitor_keys (day, key) VALUES (?,?) IF NOT EXISTS USING TTL ?`, day, proposal, int(life.Seconds())))
	if err != nil || applied {
		return proposal, err
	}
	err = waitForWinner(ctx, read)
	return key, err
}
