package app

import (
	"context"
	"io"

	"billet/creator"
	"billet/creator/links"
	"billet/internal/certificates"
	"billet/internal/link"
	"billet/internal/requests"
	"billet/internal/store/cassandra"
	"billet/redirector"
	"billet/ticket"
)

// TicketPort is the ticket service's address.
type TicketPort struct {
	TicketListen string `env:"BILLET_TICKET_LISTEN" default:"127.0.0.1:8083" help:"Where the ticket service listens."`
}

// Ticket is the ticket service's process.
type Ticket struct {
	MySQL ticket.MySQLConfig `embed:""`
	TicketPort
	TLS     certificates.FileConfig `embed:""`
	Secret  ticket.SecretConfig     `embed:""`
	Process ProcessConfig           `embed:""`
}

func (c Ticket) check() error {
	if len(c.Secret.Secrets) == 0 && !IsLoopback(c.TicketListen) {
		return link.Misconfigured("--ticket-secret is required, because %s is not a loopback address", c.TicketListen)
	}
	return nil
}

// Start runs the role until ctx ends.
func (c Ticket) Start(ctx context.Context, stderr io.Writer) error {
	if err := c.check(); err != nil {
		return err
	}
	return run(ctx, c.Process, "ticket", stderr, func(p *process) error {
		if err := p.useCertificateFiles(c.TLS); err != nil {
			return err
		}
		source, err := p.openMySQL(ctx, c.MySQL)
		if err != nil {
			return err
		}
		p.readyChecks = append(p.readyChecks, source.Ready)
		service := p.withMetrics("ticket", "the ticket service", ticket.WithCounters(ticket.Handler(source, c.Secret), source, c.Secret))
		return p.listenSecured("--ticket-listen", c.TicketListen, p.newHTTPServer(requests.Handler(service, p.log, p.metrics)))
	})
}

// Creator is a creator's process.
type Creator struct {
	Cassandra cassandra.Config    `embed:""`
	Tickets   ticket.ClientConfig `embed:""`
	BaseURL
	APIPort
	TLS      certificates.FileConfig   `embed:""`
	Creator  creator.Config            `embed:""`
	NotFound redirector.NotFoundConfig `embed:""`
	Front    FrontConfig               `embed:""`
	Process  ProcessConfig             `embed:""`
}

func (c Creator) check() error {
	if c.Base.IsZero() {
		return link.Misconfigured("--base-url is required: it is what short URLs start with")
	}
	if c.Creator.AdminToken == "" {
		return link.Misconfigured("--admin-token is required, the same on every creator: without it, whoever reads the database could forge a session")
	}
	return c.Creator.Check()
}

// Start runs the role until ctx ends.
func (c Creator) Start(ctx context.Context, stderr io.Writer) (err error) {
	if err := c.check(); err != nil {
		return err
	}
	if c.Creator.NotFoundURL, err = c.NotFound.CheckedNotFoundURL(); err != nil {
		return err
	}
	return run(ctx, c.Process, "creator", stderr, func(p *process) error {
		if err := p.useCertificateFiles(c.TLS); err != nil {
			return err
		}
		var tickets links.Tickets
		if c.Creator.Keys != links.Hash {
			source, err := ticket.NewClient(c.Tickets, p.log)
			if err != nil {
				return err
			}
			p.closeOnStop(source)
			if tickets, err = p.startLeaser(ctx, source); err != nil {
				return err
			}
		}
		s, err := p.openCassandra(ctx, c.Cassandra)
		if err != nil {
			return err
		}
		go paceCollector(ctx, creatorMemory)
		creatorRole, handler, err := p.startCreator(ctx, c.Creator, c.Base, c.Front, c.APIListen, s, tickets)
		if err != nil {
			return err
		}
		p.readyChecks = append(p.readyChecks, creatorRole.Ready)
		p.hosts = &ownHosts{c.Base, creatorRole.Site.Snapshot}
		return p.listenSecured("--api-listen", c.APIListen, p.newHTTPServer(handler))
	})
}

// Redirector is a redirector's process.
type Redirector struct {
	Cassandra cassandra.Config `embed:""`
	BaseURL
	PublicPort
	PlainPort
	TLS        certificates.FileConfig `embed:""`
	Redirector redirector.Config       `embed:""`
	Front      FrontConfig             `embed:""`
	Process    ProcessConfig           `embed:""`
}

// Start runs the role until ctx ends.
func (c Redirector) Start(ctx context.Context, stderr io.Writer) error {
	if err := c.checkPlainPort(c.TLS.IsSet(), c.Base); err != nil {
		return err
	}
	return run(ctx, c.Process, "redirector", stderr, func(p *process) error {
		if err := p.useCertificateFiles(c.TLS); err != nil {
			return err
		}
		s, err := p.openCassandra(ctx, c.Cassandra)
		if err != nil {
			return err
		}
		go paceCollector(ctx, c.Redirector.Memory())
		r, err := p.startRedirector(ctx, c.Redirector, c.Base, c.Front, c.RedirectListen, s)
		if err != nil {
			return err
		}
		p.hosts = &ownHosts{c.Base, r.Site}
		if c.HTTPListen != "" {
			if _, err := p.listen("--http-listen", c.HTTPListen, p.newHTTPServer(sendToHTTPS(p.hosts))); err != nil {
				return err
			}
		}
		return p.listenSecured("--redirect-listen", c.RedirectListen, r.Server())
	})
}
