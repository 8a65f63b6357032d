package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"billet/internal/store"
)

// statementCache runs queries as prepared statements, because compiling a query
// costs SQLite more than running most of these does. There are few distinct
// queries, so none is ever evicted.
type statementCache struct {
	db       preparer
	prepared sync.Map // from a query's text to its *sql.Stmt
}

// preparer is a *sql.DB or a *sql.Conn.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

func (c *statementCache) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if cached, ok := c.prepared.Load(query); ok {
		return cached.(*sql.Stmt), nil
	}
	statement, err := c.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if cached, ok := c.prepared.LoadOrStore(query, statement); ok {
		// Another goroutine prepared the same query meanwhile.
		return cached.(*sql.Stmt), statement.Close()
	}
	return statement, nil
}

func (c *statementCache) close() (err error) {
	for _, cached := range c.prepared.Range {
		err = errors.Join(err, cached.(*sql.Stmt).Close())
	}
	return err
}

func (c *statementCache) query(ctx context.Context, query string, values ...any) (*sql.Rows, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, values...)
}

// queryRow is for a look-up by key. It checks ctx only before it starts, because
// the look-up takes less time than starting a goroutine to watch ctx would.
func (c *statementCache) queryRow(ctx context.Context, query string, values ...any) scanner {
	statement, prepareErr := c.prepare(ctx, query)
	if err := errors.Join(prepareErr, ctx.Err()); err != nil {
		return failedRow{err}
	}
	return statement.QueryRowContext(context.WithoutCancel(ctx), values...)
}

// scanner is one row of a result, such as a *sql.Row or the current row of a *sql.Rows.
type scanner interface {
	Scan(columns ...any) error
}

// failedRow is the scanner of a query that could not start. Like a *sql.Row, it
// returns the error from Scan.
type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

// collect returns a value for each row, filled in by scan, and closes rows.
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

// translateNoRows turns sql.ErrNoRows into store.ErrNotFound.
func translateNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return store.ErrNotFound
	}
	return err
}

// readEach looks up each key in turn. Where there is no row, it gives the zero value.
func readEach[K, V any](ctx context.Context, keys []K, read func(context.Context, K) (V, error)) ([]V, error) {
	values := make([]V, len(keys))
	for i, key := range keys {
		var err error
		if values[i], err = store.ZeroIfNotFound(read(ctx, key)); err != nil {
			return nil, err
		}
	}
	return values, nil
}
