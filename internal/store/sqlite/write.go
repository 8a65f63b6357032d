package sqlite

import (
	"context"
	"database/sql"
	"errors"
)

// maxGroup bounds how long a write waits for the others in its transaction.
const maxGroup = 256

type write struct {
	apply func(*sql.Tx) error
	done  chan error
}

// write runs apply in a transaction, and returns once that is on disk. SQLite
// has one writer and pays an fsync for each commit, so the writes that wait
// share one. They also share a failure, so apply fails only if SQLite does.
func (s *Store) write(ctx context.Context, apply func(*sql.Tx) error) error {
	w := write{apply, make(chan error, 1)}
	select {
	case s.writes <- w:
		return <-w.done
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return errors.New("the store is closed")
	}
}

func (s *Store) commitWrites() {
	for {
		select {
		case <-s.closing:
			return
		case first := <-s.writes:
			group, err := s.commitGroup(first)
			for _, w := range group {
				w.done <- err
			}
		}
	}
}

func (s *Store) commitGroup(first write) ([]write, error) {
	group := []write{first}
	tx, err := s.writer.Begin()
	if err != nil {
		return group, err
	}
	for i := 0; i < len(group); i++ {
		if err := group[i].apply(tx); err != nil {
			_ = tx.Rollback() // some errors roll back by themselves, and then this fails
			return group, err
		}
		if len(group) < maxGroup {
			select {
			case w := <-s.writes:
				group = append(group, w)
			default:
			}
		}
	}
	return group, tx.Commit()
}
