package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"billet/internal/link"
	"billet/internal/tracing"
)

// maxGroup is the most writes that share one transaction. It bounds how long a
// write waits for the others.
const maxGroup = 1024

// maxGuestPause is the longest that SQLite sleeps between two tries for a lock.
const maxGuestPause = 100 * time.Millisecond

// Writers implements store.Store. It is enough for one full group to commit while
// the next one queues.
func (s *Store) Writers() int { return 2 * maxGroup }

// pendingWrite is a call of Store.write that waits for its commit.
type pendingWrite struct {
	apply func(*transaction) error
	done  chan error
}

// write runs apply in a transaction, and returns once that is on disk.
//
// SQLite has one writer and pays an fsync for each commit, so all the writes that
// are waiting share one transaction (a group commit). If one of them fails, they
// all do. So apply must return an error only when SQLite itself fails.
func (s *Store) write(ctx context.Context, apply func(*transaction) error) (err error) {
	_, span := tracing.Step(ctx, "SQLite commit")
	defer func() { tracing.End(span, err) }()
	w := pendingWrite{apply: apply, done: make(chan error, 1)}
	select {
	case s.writes <- w:
		return <-w.done
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return errClosed
	}
}

var errClosed = errors.New("the store is closed")

// betweenTransactions runs a chore that SQLite does not allow inside a transaction.
func (s *Store) betweenTransactions(ctx context.Context, chore func() error) error {
	done := make(chan error, 1)
	select {
	case s.chores <- func() { done <- explainFullDisk(chore()) }:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return errClosed
	}
}

// execOnce runs a statement on the writing connection, without keeping it prepared.
func (s *Store) execOnce(statement string) error {
	_, err := s.writeConn.ExecContext(context.Background(), statement)
	return err
}

// commitWrites is the goroutine that does all writing, until the store closes.
func (s *Store) commitWrites() {
	for {
		select {
		case <-s.closing:
			return
		case chore := <-s.chores:
			chore()
		case first := <-s.writes:
			if time.Since(s.logCheckedAt) > logCheckInterval {
				s.boundLog()
			}
			began := time.Now()
			group, err := s.commitGroup(first)
			err = explainFullDisk(err)
			for _, w := range group {
				w.done <- err
			}
			// SQLite checkpoints only after a commit, so a log with no room for one would stay full.
			if errors.Is(err, link.ErrDiskFull) {
				_ = s.emptyLog(0) // if that needs room too, the next write tries again
			}
			// Another process can only poll for the write lock, and would seldom find it free without this pause.
			if s.isGuest {
				time.Sleep(min(time.Since(began), maxGuestPause))
			}
		}
	}
}

// commitGroup runs first in a transaction, along with the writes that are waiting
// or that arrive meanwhile. It returns all of them, and the outcome that they share.
func (s *Store) commitGroup(first pendingWrite) ([]pendingWrite, error) {
	if err := s.tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return []pendingWrite{first}, err
	}
	group, err := s.applyGroup(first)
	if err == nil {
		err = s.tx.tickets.save(&s.tx)
	}
	if err == nil {
		err = s.tx.Exec("COMMIT")
	}
	if err != nil {
		// After some errors SQLite has already rolled back, and then this fails.
		_ = s.tx.Exec("ROLLBACK")
	}
	return group, err
}

// applyGroup applies first and then each waiting write, until one fails, the group
// is full or none is waiting. It returns every write that it took.
func (s *Store) applyGroup(first pendingWrite) ([]pendingWrite, error) {
	var group []pendingWrite
	next := first
	for {
		group = append(group, next)
		if err := next.apply(&s.tx); err != nil {
			return group, err
		}
		if len(group) == maxGroup {
			return group, nil
		}
		select {
		case next = <-s.writes:
		default:
			return group, nil
		}
	}
}

// transaction runs statements on the writing connection, between BEGIN and COMMIT.
// Its methods take no context: many callers share the transaction, so no one
// caller's cancellation may interrupt it.
type transaction struct {
	statementCache
	tickets         ticketCounter
	eventsExpiredAt time.Time
	backlogRoom     int // how many more texts may wait for the trigram index
}

// Exec runs a statement that returns no rows.
func (tx *transaction) Exec(query string, values ...any) error {
	_, err := tx.exec(query, values)
	return err
}

// Change is like Exec, and reports whether any row was added, changed or deleted.
func (tx *transaction) Change(query string, values ...any) (changed bool, err error) {
	result, err := tx.exec(query, values)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// QueryRow runs a statement that returns one row at most.
func (tx *transaction) QueryRow(query string, values ...any) scanner {
	return tx.queryRow(context.Background(), query, values...)
}

func (tx *transaction) exec(query string, values []any) (sql.Result, error) {
	statement, err := tx.prepare(context.Background(), query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(values...)
}
