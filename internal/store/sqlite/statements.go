package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// statements runs queries, and compiles each text only once: compiling costs
// SQLite more than most of them do. There are few texts, so all are kept.
type statements struct {
	on interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	prepared sync.Map // from a text to its *sql.Stmt
}

func (s *statements) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if held, ok := s.prepared.Load(query); ok {
		return held.(*sql.Stmt), nil
	}
	fresh, err := s.on.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	held, lost := s.prepared.LoadOrStore(query, fresh)
	if lost {
		err = fresh.Close()
	}
	return held.(*sql.Stmt), err
}

func (s *statements) close() (err error) {
	for _, held := range s.prepared.Range {
		err = errors.Join(err, held.(*sql.Stmt).Close())
	}
	return err
}

func (s *statements) query(ctx context.Context, query string, values ...any) (*sql.Rows, error) {
	prepared, err := s.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return prepared.QueryContext(ctx, values...)
}

// scanner reads one row into its columns.
type scanner func(columns ...any) error

// row is for a look-up by key, which is over sooner than a goroutine could be
// started to watch ctx.
func (s *statements) row(ctx context.Context, query string, values ...any) scanner {
	prepared, err := s.prepare(ctx, query)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return func(...any) error { return err }
	}
	return prepared.QueryRowContext(context.WithoutCancel(ctx), values...).Scan
}

// transaction is the writing connection while it is in one. Its writes share a
// commit, so no caller's context may cut it short.
type transaction struct {
	statements
	tickets counter
}

func (tx *transaction) Exec(query string, values ...any) error {
	_, err := tx.run(query, values)
	return err
}

func (tx *transaction) run(query string, values []any) (sql.Result, error) {
	prepared, err := tx.prepare(context.Background(), query)
	if err != nil {
		return nil, err
	}
	return prepared.Exec(values...)
}

func (tx *transaction) Row(query string, values ...any) scanner {
	return tx.row(context.Background(), query, values...)
}

// Insert is Exec, and says whether a row was added.
func (tx *transaction) Insert(query string, values ...any) (added bool, err error) {
	result, err := tx.run(query, values)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
