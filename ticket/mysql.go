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
	DSNs []string `name:"mysql" env:"BILLET_MYSQL" secret:"" type:"lines" placeholder:"DSN" help:"A ticket server, as user:password@tcp(host:3306)/database. The first counts odd tickets, the second even ones."`
	CA   string   `name:"mysql-ca" env:"BILLET_MYSQL_CA" placeholder:"FILE" help:"Use TLS, and verify the servers' certificates against the authorities in this PEM file. For the system's authorities, end each DSN in ?tls=true instead."`
}

// MySQL is the Source that counts. It works while either server does.
type MySQL struct {
	counters []*counter
	rota     *rota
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
	// The caller reports a failure to start.
	m.rota = newRota(names, mysqlTimeout, slog.New(slog.DiscardHandler))
	errs := m.each(ctx, (*counter).verify)
	if setup, ok := errors.AsType[link.SetupError](errors.Join(errs...)); ok {
		return nil, errors.Join(setup, closeCounters(counters))
	}
	if !slices.Contains(errs, nil) {
		return nil, errors.Join(append(errs, closeCounters(counters))...)
	}
	m.rota.log = log
	for i, err := range errs {
		if err != nil {
			log.Warn("starting without a ticket source", "source", names[i], "error", err)
		}
	}

	m.register(promauto.With(reg))
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.stopped.Go(func() { m.maintain(ctx) })
	return m, nil
}

func (m *MySQL) register(metrics promauto.Factory) {
	m.issued = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_tickets_issued_total", Help: "Tickets leased out, by MySQL server.",
	}, []string{"server"})
	for i, c := range m.counters {
		m.issued.WithLabelValues(parity(c.offset))
		metrics.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "billet_mysql_up", Help: "Whether the last call to a MySQL server succeeded.",
			ConstLabels: prometheus.Labels{"server": parity(c.offset)},
		}, func() float64 {
			if m.rota.works(i) {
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

// Ready fails while no server answers.
func (m *MySQL) Ready() error {
	for i := range m.counters {
		if m.rota.works(i) {
			return nil
		}
	}
	return errors.New("no MySQL server answers")
}

// Lease implements Source.
func (m *MySQL) Lease(ctx context.Context, count int) (lease Lease, err error) {
	err = m.rota.first(ctx, func(ctx context.Context, i int) (err error) {
		if lease, err = m.counters[i].lease(ctx, count); err == nil {
			m.issued.WithLabelValues(parity(m.counters[i].offset)).Add(float64(count))
		}
		return err
	})
	return lease, err
}

// Raise implements Source. A server that misses it is raised by the next run of
// collisions that its own tickets cause.
func (m *MySQL) Raise(ctx context.Context, floor uint64) error {
	errs := m.each(ctx, func(c *counter, ctx context.Context) error { return c.raise(ctx, floor) })
	if slices.Contains(errs, nil) {
		return nil
	}
	return errors.Join(errs...)
}

// each calls every server at once.
func (m *MySQL) each(ctx context.Context, call func(*counter, context.Context) error) []error {
	errs := make([]error, len(m.counters))
	var calls sync.WaitGroup
	for i, c := range m.counters {
		calls.Go(func() {
			errs[i] = m.rota.try(ctx, i, func(ctx context.Context, _ int) error { return call(c, ctx) })
		})
	}
	calls.Wait()
	return errs
}

// maintain prunes, and notices a server that has failed, returned or been
// swapped even while nobody asks for tickets. The rota logs what it finds.
func (m *MySQL) maintain(ctx context.Context) {
	for backoff.Sleep(ctx, 2*time.Second) == nil {
		m.each(ctx, func(c *counter, ctx context.Context) error {
			if err := c.verify(ctx); err != nil {
				return err
			}
			// Two services that prune at once can deadlock; one of them is enough.
			if err := c.prune(ctx); errorNumber(err) != errDeadlock {
				return err
			}
			return nil
		})
	}
}
