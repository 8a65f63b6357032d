package sqlite

import (
	"context"
	"errors"
)

// maxGroup bounds how long a write waits for the others in its transaction.
const maxGroup = 1024

// Writers implements store.Store: one group commits while the next gathers.
func (s *Store) Writers() int { return 2 * maxGroup }

type write struct {
	apply func(*transaction) error
	done  chan error
}

// write runs apply in a transaction, and returns once that is on disk. SQLite
// has one writer and pays an fsync for each commit, so the writes that wait
// share one. They also share a failure, so apply fails only if SQLite does.
func (s *Store) write(ctx context.Context, apply func(*transaction) error) error {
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
	if err := s.tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return group, err
	}
	s.tx.tickets = counter{}
	// Some errors roll back by themselves, and then this fails.
	rollBack := func() { _ = s.tx.Exec("ROLLBACK") }
	for i := 0; i < len(group); i++ {
		if err := group[i].apply(&s.tx); err != nil {
			rollBack()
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
	err := s.tx.tickets.save(&s.tx)
	if err == nil {
		err = s.tx.Exec("COMMIT")
	}
	if err != nil {
		rollBack()
	}
	return group, err
}
