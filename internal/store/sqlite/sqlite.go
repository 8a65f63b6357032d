// Package sqlite owns the embedded store and its ticket sequence.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"sync"

	_ "modernc.org/sqlite" // the database/sql driver

	"billet/internal/link"
	"billet/internal/store"
	"billet/schema"
)

// Store is a store.Store in one file.
type Store struct {
	readers *sql.DB
	reads   statements
	writer  *sql.DB
	conn    *sql.Conn // the writer's only one
	tx      transaction
	writes  chan write
	closing chan struct{}
	stopped sync.WaitGroup
}

// Open opens or creates the database at path, and migrates it.
func Open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dsn := (&url.URL{Scheme: "file", Path: path}).String() + "?_pragma=busy_timeout(10000)"
	s := &Store{writes: make(chan write), closing: make(chan struct{})}
	// secure_delete keeps what a purge erased from lingering in the file. A log of
	// 64 MB, rather than 4, halves the bytes that a run of creates writes.
	if s.writer, err = sql.Open("sqlite", dsn+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=cache_size(-32768)&_pragma=secure_delete(ON)&_pragma=wal_autocheckpoint(16000)"); err != nil {
		return nil, err
	}
	if s.readers, err = sql.Open("sqlite", dsn+"&_pragma=query_only(1)"); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	if s.conn, err = s.writer.Conn(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.readers.Close(), s.writer.Close())
	}
	s.reads.on, s.tx.on = s.readers, s.conn
	readers := max(4, runtime.GOMAXPROCS(0))
	s.readers.SetMaxOpenConns(readers)
	s.readers.SetMaxIdleConns(readers)
	s.stopped.Go(s.commitWrites)
	if err := s.write(ctx, migrate); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	return s, nil
}

// Close finishes the writes under way and closes the file.
func (s *Store) Close() error {
	close(s.closing)
	s.stopped.Wait()
	return errors.Join(s.reads.close(), s.readers.Close(), s.tx.close(), s.conn.Close(), s.writer.Close())
}

func migrate(tx *transaction) error {
	var version int
	if err := tx.Row("PRAGMA user_version")(&version); err != nil {
		return err
	}
	if known := schema.SQLite.Version(); version > known {
		return link.Misconfigured("the data is at schema version %d and this billet knows only %d, so run a newer billet", version, known)
	}
	for _, m := range schema.SQLite.After(version) {
		for _, statement := range append(m.Statements, fmt.Sprintf("PRAGMA user_version = %d", m.Version)) {
			if err := tx.Exec(statement); err != nil {
				return fmt.Errorf("migration %d: %w", m.Version, err)
			}
		}
	}
	return nil
}

// collect reads the rows of a query, one value each.
func collect[T any](rows *sql.Rows, scan func(*T) error) ([]T, error) {
	defer rows.Close()
	var values []T
	for rows.Next() {
		var v T
		if err := scan(&v); err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, rows.Err()
}

func notFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return store.ErrNotFound
	}
	return err
}
