package ticket

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/backoff"
	"billet/internal/link"
)

// mysqlTimeout bounds a call to one server.
const mysqlTimeout = 2 * time.Second

// MySQLConfig names the ticket servers.
type MySQLConfig struct {
	DSNs       []string `name:"mysql" env:"BILLET_MYSQL" secret:"" type:"lines" placeholder:"DSN" help:"A ticket server, as user:password@tcp(host:3306)/database. The first counts odd tickets, the second even ones."`
	CA         string   `name:"mysql-ca" env:"BILLET_MYSQL_CA" placeholder:"FILE" help:"Use TLS, and verify the servers' certificates against the authorities in this PEM file. For the system's authorities, end each DSN in ?tls=true instead."`
	ServerName string   `name:"mysql-server-name" env:"BILLET_MYSQL_SERVER_NAME" placeholder:"NAME" help:"Use TLS, and expect this name in every server's certificate (default: the host in its DSN)."`
}

// MySQL is the Source that takes tickets from the MySQL servers. It works as long as
// one of them does.
type MySQL struct {
	counters []*counter
	servers  *failover // indexed as counters is
	issued   *prometheus.CounterVec

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// OpenMySQL succeeds if a server answers and none is misconfigured. It returns
// a link.SetupError if trying again cannot help.
func OpenMySQL(ctx context.Context, cfg MySQLConfig, log *slog.Logger, reg prometheus.Registerer) (*MySQL, error) {
	counters, err := openCounters(cfg, log)
	if err != nil {
		return nil, err
	}
	m := &MySQL{counters: counters}
	var names []string
	for _, c := range counters {
		names = append(names, c.String())
	}
	// Logging is off for the first check, because the caller reports a failure to start.
	m.servers = newFailover("MySQL", names, mysqlTimeout, slog.New(slog.DiscardHandler))
	errs := m.callAll(ctx, func(ctx context.Context, c *counter) error { return c.verify(ctx) })
	if setupErr, ok := errors.AsType[link.SetupError](errors.Join(errs...)); ok {
		return nil, errors.Join(setupErr, closeCounters(counters))
	}
	if !anySucceeded(errs) {
		return nil, errors.Join(append(errs, closeCounters(counters))...)
	}
	m.servers.log = log
	for i, err := range errs {
		if err != nil {
			log.Warn("starting without a ticket source", "source", names[i], "error", err)
		}
	}

	m.registerMetrics(promauto.With(reg))
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.stopped.Go(func() { m.maintain(ctx) })
	return m, nil
}

func (m *MySQL) registerMetrics(metrics promauto.Factory) {
	m.issued = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_tickets_issued_total", Help: "Tickets leased out, by MySQL server.",
	}, []string{"server"})
	for i, c := range m.counters {
		m.issued.WithLabelValues(parity(c.offset))
		metrics.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "billet_mysql_up", Help: "Whether the last call to a MySQL server succeeded.",
			ConstLabels: prometheus.Labels{"server": parity(c.offset)},
		}, func() float64 {
			if m.servers.isUp(i) {
				return 1
			}
			return 0
		})
	}
}

// Close stops the pruning and closes the connections.
func (m *MySQL) Close() error {
	m.stop()
	m.stopped.Wait()
	return closeCounters(m.counters)
}

// Ready returns an error if the last call to every server failed.
func (m *MySQL) Ready() error {
	for i := range m.counters {
		if m.servers.isUp(i) {
			return nil
		}
	}
	return errors.New("no MySQL server answers")
}

// Lease implements Source.
func (m *MySQL) Lease(ctx context.Context, count int) (lease Lease, err error) {
	err = m.servers.callAny(ctx, func(ctx context.Context, server int) (err error) {
		c := m.counters[server]
		lease, err = c.lease(ctx, count)
		if err != nil {
			return err
		}
		m.issued.WithLabelValues(parity(c.offset)).Add(float64(count))
		return nil
	})
	return lease, err
}

// Raise implements Source. It succeeds if it reaches one server. If it misses the
// other, that server's tickets will collide with existing keys later, and a creator
// will then call Raise again.
func (m *MySQL) Raise(ctx context.Context, floor uint64) error {
	errs := m.callAll(ctx, func(ctx context.Context, c *counter) error { return c.raise(ctx, floor) })
	if anySucceeded(errs) {
		return nil
	}
	return errors.Join(errs...)
}

// callAll calls every server in parallel, and returns each one's error or nil.
func (m *MySQL) callAll(ctx context.Context, call func(context.Context, *counter) error) []error {
	errs := make([]error, len(m.counters))
	var calls sync.WaitGroup
	for i, c := range m.counters {
		calls.Go(func() {
			errs[i] = m.servers.callOne(ctx, i, func(ctx context.Context, _ int) error { return call(ctx, c) })
		})
	}
	calls.Wait()
	return errs
}

func anySucceeded(errs []error) bool { return slices.Contains(errs, nil) }

// maintain checks and prunes each server every two seconds. So a server that has
// failed, come back or been swapped is noticed even while nobody asks for tickets.
// The errors are not used here, because failover logs them.
func (m *MySQL) maintain(ctx context.Context) {
	for backoff.Sleep(ctx, 2*time.Second) == nil {
		m.callAll(ctx, func(ctx context.Context, c *counter) error {
			if err := c.verify(ctx); err != nil {
				return err
			}
			err := c.prune(ctx)
			if errorNumber(err) == errDeadlock {
				return nil // another ticket service is pruning too, and one is enough
			}
			return err
		})
	}
}
