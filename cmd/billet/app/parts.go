package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"

	"billet/creator"
	"billet/creator/links"
	"billet/internal/checkup"
	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/origins"
	"billet/internal/requests"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/redirector"
	"billet/ticket"
)

// The flags that a role shares with serve.
type (
	// PublicPort is the public listener's address.
	PublicPort struct {
		RedirectListen string `env:"BILLET_REDIRECT_LISTEN" default:"127.0.0.1:8080" help:"Where redirects and /-/healthz listen."`
	}
	// APIPort is the API's address.
	APIPort struct {
		APIListen string `name:"api-listen" env:"BILLET_API_LISTEN" default:"127.0.0.1:8081" help:"Where the API and the web UI listen."`
	}
	// BaseURL is what short URLs start with.
	BaseURL struct {
		Base link.Base `name:"base-url" env:"BILLET_BASE_URL" placeholder:"URL" help:"What short URLs start with, such as https://sho.rt or https://example.com/s/. A creator needs it, and a redirector if it has a prefix; serve defaults to its public listener."`
	}
)

// FrontConfig has the flags about what stands between a browser and Billet.
type FrontConfig struct {
	Proxies clientip.Config `embed:""`
	Origins origins.Config  `embed:""`
}

// front is for the listener at an address.
func (c FrontConfig) front(base link.Base, address string, log *slog.Logger) (redirector.Front, error) {
	proxies, proxiesErr := c.Proxies.Proxies(IsLoopback(address), log)
	allowed, originsErr := c.Origins.List()
	return redirector.Front{Base: base, Proxies: proxies, Origins: allowed}, cmp.Or(proxiesErr, originsErr)
}

func (p *process) openCassandra(ctx context.Context, cfg cassandra.Config) (s *cassandra.Store, err error) {
	err = retryUntilUp(ctx, p.log, "Cassandra", func() (err error) {
		s, err = cassandra.Open(ctx, cfg, p.log, p.metrics)
		return err
	})
	if err == nil {
		p.closeOnStop(s)
	}
	return s, err
}

func (p *process) openMySQL(ctx context.Context, cfg ticket.MySQLConfig) (m *ticket.MySQL, err error) {
	err = retryUntilUp(ctx, p.log, "MySQL", func() (err error) {
		m, err = ticket.OpenMySQL(ctx, cfg, p.log, p.metrics)
		return err
	})
	if err == nil {
		p.closeOnStop(m)
	}
	return m, err
}

// startLeaser takes the first tickets. A creator starts without them, because edits,
// blocks and custom keys need none.
func (p *process) startLeaser(ctx context.Context, source ticket.Source) (*ticket.Leaser, error) {
	leaser := ticket.NewLeaser(source, p.metrics)
	p.closeOnStop(leaser)
	err := leaser.Fill(ctx)
	if setup, ok := errors.AsType[link.SetupError](err); ok {
		return nil, setup
	}
	if err != nil {
		p.log.Warn("waiting for tickets; until then, creates that need a generated key get 503")
	}
	return leaser, nil
}

// lookAfter does for Cassandra what only creators do.
func (p *process) lookAfter(ring *cassandra.Store) {
	p.runUntilStop(func(watching context.Context) { ring.WatchCommitLog(watching, p.metrics) })
	p.runUntilStop(ring.ListClicksOfUpgrade)
	p.runUntilStop(func(finishing context.Context) { ring.FinishAbandonedChanges(finishing, p.metrics) })
}

func (p *process) startCreator(ctx context.Context, cfg creator.Config, base link.Base, frontFlags FrontConfig, address string, s store.Store, tickets links.Tickets) (*creator.Creator, http.Handler, error) {
	front, err := frontFlags.front(base, address, p.log)
	if err != nil {
		return nil, nil, err
	}
	if ring, onCassandra := s.(*cassandra.Store); onCassandra {
		p.lookAfter(ring)
	}
	var c *creator.Creator
	err = retryUntilUp(ctx, p.log, "the store", func() (err error) {
		c, err = creator.New(ctx, cfg, base, s, tickets, p.log, p.metrics)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	p.closeOnStop(c)
	p.checks = append(p.checks, func() checkup.Finding { return front.Proxies.Check(false) })
	p.drains = append(p.drains, c.Feed.Drain)
	apiHandler, webHandler := c.Handlers(front.Proxies, front.Origins, p.metrics)
	compatHandler := c.CompatHandler(cfg.Compat, front.Origins, p.metrics)
	routes := creatorRoutes(apiHandler, p.withMetrics("web", "the web UI", webHandler), cfg.Compat, compatHandler)
	return c, requests.Handler(routes, p.log, p.metrics), nil
}

// startRedirector adds no readiness check. In an outage of the store, one would
// take every warm cache out of the load balancer.
func (p *process) startRedirector(ctx context.Context, cfg redirector.Config, base link.Base, frontFlags FrontConfig, address string, s store.Store) (r *redirector.Redirector, err error) {
	front, err := frontFlags.front(base, address, p.log)
	if err != nil {
		return nil, err
	}
	err = retryUntilUp(ctx, p.log, "the store", func() (err error) {
		r, err = redirector.New(ctx, cfg, front, s, p.log, p.metrics)
		return err
	})
	if err == nil {
		p.closers = append(p.closers, r.Close)
		p.drains = append(p.drains, r.Drain)
		p.runUntilStop(func(watching context.Context) { r.WatchCountries(watching, p.metrics) })
		p.visitorsHost = base.Host()
		p.checks = append(p.checks, r.CheckCountries, func() checkup.Finding { return front.Proxies.Check(isHTTPS(base) && p.tls == nil) })
	}
	return r, err
}
