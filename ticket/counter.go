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

// counter is one MySQL server. Its tickets are the AUTO_INCREMENT ids of the table
// tickets, and are either all odd or all even.
type counter struct {
	db       *sql.DB
	cfg      *mysql.Config
	offset   uint64      // 1 for odd, 2 for even
	verified atomic.Bool // the last check of its schema and offset passed
}

// openCounters checks the configuration. It makes no connection until the first query.
func openCounters(servers MySQLConfig, log *slog.Logger) ([]*counter, error) {
	if len(servers.DSNs) < 1 || len(servers.DSNs) > Step {
		return nil, link.Misconfigured("give --mysql once or twice: first the server of odd tickets, then that of even ones")
	}
	var counters []*counter
	for i, dsn := range servers.DSNs {
		c, err := openCounter(i+1, dsn, servers, log)
		if err != nil {
			return nil, err
		}
		counters = append(counters, c)
	}
	return counters, nil
}

// openCounter takes the position of its --mysql flag, from 1, as the counter's offset.
func openCounter(position int, dsn string, servers MySQLConfig, log *slog.Logger) (*counter, error) {
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil || cfg.DBName == "" {
		// The driver's own message is left out, because it could quote the password.
		return nil, link.Misconfigured("--mysql number %d must look like user:password@tcp(host:3306)/database", position)
	}
	if servers.CA != "" || servers.ServerName != "" {
		cfg.TLS, err = tlsconfig.Load("--mysql-ca", servers.CA)
		if err != nil {
			return nil, err
		}
		cfg.TLS.ServerName, cfg.AllowFallbackToPlaintext = servers.ServerName, false
	}
	if cfg.Params == nil {
		cfg.Params = map[string]string{}
	}
	cfg.Params["auto_increment_increment"] = strconv.Itoa(Step)
	cfg.Params["auto_increment_offset"] = strconv.Itoa(position)
	// Each INSERT must commit, because a ticket that is rolled back can be issued again.
	cfg.Params["autocommit"] = "1"
	cfg.Logger = slog.NewLogLogger(log.Handler(), slog.LevelDebug)
	db, err := openDB(cfg)
	if err != nil {
		return nil, link.Misconfigured("--mysql number %d: %v", position, err)
	}
	return &counter{db: db, cfg: cfg, offset: uint64(position)}, nil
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

// errorNumber returns MySQL's number for an error, or 0 if the server did not send it.
func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// explain turns an error that only the operator can fix into a link.SetupError. It
// returns any other error as it is.
func (c *counter) explain(err error) error {
	if certificateErr := tlsconfig.VerificationError(err); certificateErr != nil {
		return link.Misconfigured("the certificate of %s fails the check, so see --mysql-ca and --mysql-server-name: %v", c, certificateErr)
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

// schemaVersion returns 0 for a server that was never migrated. It fails if the
// server was first migrated with the other offset, as when the flags are swapped.
func (c *counter) schemaVersion(ctx context.Context) (int, error) {
	var offset uint64
	var version int
	err := c.db.QueryRowContext(ctx, "SELECT ticket_offset, schema_version FROM ticket_server").Scan(&offset, &version)
	number := errorNumber(err)
	switch {
	case number == errNoDatabase, number == errNoTable, errors.Is(err, sql.ErrNoRows):
		return 0, nil
	case err != nil:
		return 0, c.explain(err)
	case offset != c.offset:
		return 0, link.Misconfigured("%s counts %s tickets, but its place among the --mysql flags is that of %s ones", c, parity(offset), parity(c.offset))
	}
	return version, nil
}

// verify checks the server's schema and offset, and remembers whether they passed.
func (c *counter) verify(ctx context.Context) error {
	version, err := c.schemaVersion(ctx)
	if err == nil && version != schema.MySQL.Version() {
		err = link.Misconfigured("%s is %s", c, schema.MySQL.Mismatch(version))
	}
	c.verified.Store(err == nil)
	return err
}

// lease inserts count rows in one statement, and their ids are the tickets. Flickr's
// ticket servers REPLACE a single row instead, but that deadlocks on InnoDB.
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
	// A server or proxy may silently ignore the session's offset.
	if uint64(first)%Step != c.offset%Step {
		return Lease{}, fmt.Errorf("ticket %d is not %s", first, parity(c.offset))
	}
	return Lease{First: uint64(first), Count: count}, nil
}

// raise makes later tickets greater than floor. Inserting an explicit id moves the
// AUTO_INCREMENT counter up to that id, and never moves it down.
func (c *counter) raise(ctx context.Context, floor uint64) error {
	id := floor + (floor+c.offset)%Step // floor or floor+1, whichever has this server's parity
	_, err := c.db.ExecContext(ctx, "INSERT IGNORE INTO tickets (id) VALUES (?)", id)
	return err
}

// prune deletes every row but the highest, from which older MySQL versions rebuild
// the counter when they start.
func (c *counter) prune(ctx context.Context) error {
	const rowsPerDelete = 10_000
	var highest sql.Null[uint64] // null while the table is empty
	if err := c.db.QueryRowContext(ctx, "SELECT MAX(id) FROM tickets").Scan(&highest); err != nil {
		return err
	}
	for {
		result, err := c.db.ExecContext(ctx, "DELETE FROM tickets WHERE id < ? ORDER BY id LIMIT ?", highest.V, rowsPerDelete)
		if err != nil {
			return err
		}
		deleted, err := result.RowsAffected()
		if err != nil || deleted < rowsPerDelete {
			return err
		}
	}
}
