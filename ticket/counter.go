package ticket

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"billet/internal/link"
	"billet/internal/tlsconfig"
	"billet/schema"
)

// MySQL's error numbers.
const (
	errDatabaseDenied = 1044
	errAccessDenied   = 1045
	errNoDatabase     = 1049
	errTableDenied    = 1142
	errNoTable        = 1146
	errDeadlock       = 1213
	errNeedsTLS       = 3159
)

// counter is one MySQL server, which counts either odd or even.
type counter struct {
	db       *sql.DB
	cfg      *mysql.Config
	offset   uint64 // 1 for odd, 2 for even
	verified atomic.Bool
}

// openCounters connects to nothing yet.
func openCounters(servers MySQLConfig, log *slog.Logger) ([]*counter, error) {
	if len(servers.DSNs) < 1 || len(servers.DSNs) > Step {
		return nil, link.Misconfigured("give --mysql once or twice: first the server of odd tickets, then that of even ones")
	}
	var counters []*counter
	for i, dsn := range servers.DSNs {
		// The driver's message could quote the password.
		cfg, err := mysql.ParseDSN(dsn)
		if err != nil || cfg.DBName == "" {
			return nil, link.Misconfigured("--mysql number %d must look like user:password@tcp(host:3306)/database", i+1)
		}
		if servers.CA != "" {
			if cfg.TLS, err = tlsconfig.Load("--mysql-ca", servers.CA); err != nil {
				return nil, err
			}
			cfg.AllowFallbackToPlaintext = false
		}
		if cfg.Params == nil {
			cfg.Params = map[string]string{}
		}
		cfg.Params["auto_increment_increment"] = strconv.Itoa(Step)
		cfg.Params["auto_increment_offset"] = strconv.Itoa(i + 1)
		// A ticket that is rolled back can be issued again.
		cfg.Params["autocommit"] = "1"
		cfg.Logger = slog.NewLogLogger(log.Handler(), slog.LevelDebug)
		c := &counter{cfg: cfg, offset: uint64(i + 1)}
		if c.db, err = openDB(cfg); err != nil {
			return nil, link.Misconfigured("--mysql number %d: %v", i+1, err)
		}
		counters = append(counters, c)
	}
	return counters, nil
}

func openDB(cfg *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(8)
	db.SetConnMaxLifetime(5 * time.Minute)
	return db, nil
}

func closeCounters(counters []*counter) error {
	var errs []error
	for _, c := range counters {
		errs = append(errs, c.db.Close())
	}
	return errors.Join(errs...)
}

func (c *counter) String() string { return "MySQL at " + c.cfg.Addr }

func parity(offset uint64) string {
	if offset%Step == 1 {
		return "odd"
	}
	return "even"
}

func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// explain turns what the operator must mend into a link.SetupError.
func (c *counter) explain(err error) error {
	if why := tlsconfig.VerificationError(err); why != nil {
		return link.Misconfigured("the certificate of %s fails the check, so see --mysql-ca: %v", c, why)
	}
	if errors.Is(err, mysql.ErrNoTLS) {
		return link.Misconfigured("%s does not offer TLS", c)
	}
	switch errorNumber(err) {
	case errNeedsTLS:
		return link.Misconfigured("%s wants TLS, so set --mysql-ca", c)
	case errAccessDenied:
		return link.Misconfigured("%s refused the password of user %q", c, c.cfg.User)
	case errDatabaseDenied, errTableDenied:
		return link.Misconfigured("%s does not grant user %q what Billet needs on database %q", c, c.cfg.User, c.cfg.DBName)
	}
	return err
}

// version returns the schema version, 0 if there is none, after checking that
// the server counts as it did when it was first migrated.
func (c *counter) version(ctx context.Context) (int, error) {
	var offset uint64
	var version int
	err := c.db.QueryRowContext(ctx, "SELECT ticket_offset, schema_version FROM ticket_server").Scan(&offset, &version)
	switch number := errorNumber(err); {
	case number == errNoDatabase, number == errNoTable, errors.Is(err, sql.ErrNoRows):
		return 0, nil
	case err != nil:
		return 0, c.explain(err)
	case offset != c.offset:
		return 0, link.Misconfigured("%s counts %s tickets, but its place among the --mysql flags is that of %s ones", c, parity(offset), parity(c.offset))
	}
	return version, nil
}

func (c *counter) verify(ctx context.Context) error {
	version, err := c.version(ctx)
	if needed := schema.MySQL.Version(); err == nil && version < needed {
		err = link.Misconfigured("%s is at schema version %d and this billet needs %d, so run billet migrate", c, version, needed)
	}
	c.verified.Store(err == nil)
	return err
}

// lease is one multi-row INSERT. Flickr's REPLACE of a single row deadlocks on InnoDB.
func (c *counter) lease(ctx context.Context, count int) (Lease, error) {
	if !c.verified.Load() {
		if err := c.verify(ctx); err != nil {
			return Lease{}, err
		}
	}
	result, err := c.db.ExecContext(ctx, "INSERT INTO tickets (id) VALUES (NULL)"+strings.Repeat(",(NULL)", count-1))
	if err != nil {
		return Lease{}, err
	}
	first, err := result.LastInsertId()
	if err != nil {
		return Lease{}, err
	}
	// A server or proxy may ignore the session's offset without a word.
	if uint64(first)%Step != c.offset%Step {
		return Lease{}, fmt.Errorf("ticket %d is not %s", first, parity(c.offset))
	}
	return Lease{First: uint64(first), Count: count}, nil
}

// raise relies on an explicit id moving the counter up, and never down.
func (c *counter) raise(ctx context.Context, floor uint64) error {
	_, err := c.db.ExecContext(ctx, "INSERT IGNORE INTO tickets (id) VALUES (?)", floor+(floor+c.offset)%Step)
	return err
}

// prune deletes every row but the top one.
func (c *counter) prune(ctx context.Context) error {
	const chunk = 10_000
	var top sql.Null[uint64]
	if err := c.db.QueryRowContext(ctx, "SELECT MAX(id) FROM tickets").Scan(&top); err != nil {
		return err
	}
	for {
		result, err := c.db.ExecContext(ctx, "DELETE FROM tickets WHERE id < ? ORDER BY id LIMIT ?", top.V, chunk)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted < chunk {
			return err
		}
	}
}
