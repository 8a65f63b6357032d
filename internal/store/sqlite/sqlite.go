// Package sqlite owns the store that "billet serve" uses: one SQLite file, which
// also holds the ticket counter that new keys are made from.
//
// Reads run on pools of read-only connections. All writes go through one goroutine,
// which commits those that are waiting in one transaction (see write.go). The tables
// are defined in schema/sqlite.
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
	"time"

	_ "modernc.org/sqlite" // the database/sql driver

	"billet/schema"
)

const (
	// lockTimeout is how long a connection waits for a lock that another process holds.
	lockTimeout = 10 * time.Second

	readerPragmas = "&_pragma=query_only(1)"
	writerPragmas = "&_pragma=journal_mode(WAL)" +
		// A commit is on disk before it returns.
		"&_pragma=synchronous(FULL)" +
		// The page cache is 32 MiB.
		"&_pragma=cache_size(-32768)" +
		// What a purge erases must not linger in the file's free pages.
		"&_pragma=secure_delete(ON)"
)

// Store is a store.Store in one file.
type Store struct {
	path string

	// isGuest means that another process may be writing too, and should come first.
	isGuest    bool
	maxVisited int // maxVisitedLinks, which only tests lower

	// Visitors, and following changes, have connections of their own, and so never wait behind a search or each other.
	reads, redirectReads, changeReads readPool

	writePool    *sql.DB
	writeConn    *sql.Conn   // the only connection of writePool
	tx           transaction // on writeConn; only commitWrites uses it
	writes       chan pendingWrite
	chores       chan func() // need writeConn outside a transaction
	logCheckedAt time.Time

	closing chan struct{}
	stopped sync.WaitGroup
}

// readPool is some read-only connections.
type readPool struct {
	statementCache
	pool *sql.DB
}

func (p *readPool) open(dsn string, connections int) (err error) {
	if p.pool, err = sql.Open("sqlite", dsn+readerPragmas); err != nil {
		return err
	}
	p.db = p.pool
	p.pool.SetMaxOpenConns(connections)
	p.pool.SetMaxIdleConns(connections)
	return nil
}

func (s *Store) closeReadPools() (err error) {
	for _, p := range []*readPool{&s.reads, &s.redirectReads, &s.changeReads} {
		if p.pool != nil {
			err = errors.Join(err, p.close(), p.pool.Close())
		}
	}
	return err
}

// Open opens or creates the database at path, and migrates it.
func Open(ctx context.Context, path string) (*Store, error) { return open(ctx, path, false) }

// OpenAsGuest is Open for work beside a running Billet. It leaves that most of the write lock's time, and of the cores.
func OpenAsGuest(ctx context.Context, path string) (*Store, error) { return open(ctx, path, true) }

func open(ctx context.Context, path string, isGuest bool) (*Store, error) {
	dsn, err := dsnOf(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, isGuest: isGuest, maxVisited: maxVisitedLinks, writes: make(chan pendingWrite), chores: make(chan func()), closing: make(chan struct{})}
	if s.writePool, err = sql.Open("sqlite", dsn+writerPragmas); err != nil {
		return nil, err
	}
	// There are more general connections than expensive reads can hold, so that a write always finds one for its own reads.
	cores := max(2, runtime.GOMAXPROCS(0))
	general := 4 * cores
	if isGuest {
		general = 1
	}
	if err = errors.Join(s.reads.open(dsn, general), s.redirectReads.open(dsn, 2*cores), s.changeReads.open(dsn, 2)); err == nil {
		s.writeConn, err = s.writePool.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, explainFullDisk(err)), s.closeReadPools(), s.writePool.Close())
	}
	s.tx.db = s.writeConn
	s.stopped.Go(s.commitWrites)
	if err = s.write(ctx, migrate); err == nil {
		err = s.loadTickets(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	return s, nil
}

// dsnOf has the settings that every connection needs.
func dsnOf(path string) (string, error) {
	path, err := filepath.Abs(path)
	// On macOS, only fullfsync gets a commit past the drive's own cache.
	return fmt.Sprintf("%s?_pragma=busy_timeout(%d)&_pragma=fullfsync(ON)", &url.URL{Scheme: "file", Path: path}, lockTimeout.Milliseconds()), err
}

// Close finishes the writes under way and closes the file.
func (s *Store) Close() error {
	err := s.flushTickets()
	close(s.closing)
	s.stopped.Wait()
	return errors.Join(err, s.closeReadPools(), s.tx.close(), s.writeConn.Close(), s.writePool.Close())
}

// migrate applies the migrations that the file lacks. It refuses a file that a newer Billet has migrated.
func migrate(tx *transaction) error {
	var version int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	for _, migration := range schema.SQLite.After(version) {
		recordVersion := fmt.Sprintf("PRAGMA user_version = %d", migration.Version)
		for _, statement := range append(migration.Statements, recordVersion) {
			if err := tx.Exec(statement); err != nil {
				return fmt.Errorf("migration %d: %w", migration.Version, err)
			}
		}
	}
	return nil
}
