package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"billet/creator"
	"billet/creator/api"
	"billet/creator/links"
	"billet/creator/site"
	"billet/creator/upgrade"
	"billet/creator/web"
	"billet/internal/certificates"
	"billet/internal/link"
	"billet/internal/shlinkhealth"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/internal/store/sqlite"
	"billet/redirector"
	"billet/ticket"
)

// Serve is the process that has every role.
type Serve struct {
	Data DataDir `embed:""`
	BaseURL
	PublicPort
	APIPort
	PlainPort
	Chosen     ChosenListeners         `kong:"-"`
	TLS        certificates.FileConfig `embed:""`
	ACME       certificates.ACMEConfig `embed:""`
	Creator    creator.Config          `embed:""`
	Redirector redirector.Config       `embed:""`
	Front      FrontConfig             `embed:""`
	Cassandra  cassandra.Config        `embed:""`
	MySQL      ticket.MySQLConfig      `embed:""`
	Process    ProcessConfig           `embed:""`
}

// Addresses says where a Serve can be reached.
type Addresses struct {
	Base, Public, API, Ops string
	// If this run made the admin token, Invited is true and UI is an address that
	// signs one visitor in, for a short while.
	UI      string
	Invited bool
}

// Start runs every role until ctx ends. It calls ready once they all listen.
func (c Serve) Start(ctx context.Context, stderr io.Writer, ready func(Addresses)) error {
	if c.ACME.IsSet() {
		c = c.withStandardPorts()
	}
	if err := c.check(); err != nil {
		return err
	}
	return run(ctx, c.Process, "serve", stderr, func(p *process) (err error) {
		if err := p.useCertificateFiles(c.TLS); err != nil {
			return err
		}
		s, tickets, err := c.openStore(ctx, p)
		if err != nil {
			return err
		}
		// The ports come before the token, since only the run that makes it prints an invitation.
		listeners, err := c.bind(p)
		if err != nil {
			return err
		}
		var madeToken bool
		if c.Creator.AdminToken == "" {
			if c.Creator.AdminToken, madeToken, err = c.Data.ensureAdminToken(); err != nil {
				return err
			}
		}
		if c.Base.IsZero() {
			if c.Base, err = c.defaultBase(listeners); err != nil {
				return err
			}
		}
		if c.Creator.Public && c.Redirector.ReportURL == "" {
			c.Redirector.ReportURL = c.findReportURL(p, listeners)
		}
		c.Redirector.NoShlink = !c.Creator.Compat.Serves(shlinkhealth.Path)
		go paceCollector(ctx, c.Redirector.Memory()+creatorMemory)
		r, err := p.startRedirector(ctx, c.Redirector, c.Base, c.Front, c.RedirectListen, s)
		if err != nil {
			return err
		}
		c.Creator.RedirectorLimits = site.RedirectorLimits{NoCountries: !c.Redirector.KnowsCountries(), NoCounting: c.Redirector.NoClicks}
		if c.Creator.NotFoundURL, err = c.Redirector.CheckedNotFoundURL(); err != nil {
			return err
		}
		creatorRole, handler, err := p.startCreator(ctx, c.Creator, c.Base, c.Front, c.APIListen, s, tickets)
		if err != nil {
			return err
		}
		p.hosts = &ownHosts{c.Base, r.Site}
		if err := c.serve(p, listeners, r, handler); err != nil {
			return err
		}
		at := Addresses{Base: c.Base.String(), Ops: p.opsURL, Invited: madeToken}
		at.Public, at.API, at.UI = c.origins(listeners)
		if madeToken {
			at.UI += web.InvitationPath(creatorRole.Sessions.Invite())
		} else {
			at.UI += web.Prefix
		}
		p.onReady = func() { ready(at) }
		return c.recordAPI(p, listeners.forCommands())
	})
}

// recordAPI tells the command line where the API is, unless another serve on the folder has done so and still runs.
func (c Serve) recordAPI(p *process, url string) error {
	lock, err := c.Data.lock()
	if errors.Is(err, errInUse) {
		p.log.Warn("another billet serve is using the data folder, and commands will go on calling that one", "data", c.Data.Path)
		return nil
	}
	if err != nil {
		return err
	}
	p.closeOnStop(lock)
	return c.Data.recordAPI(url)
}

// findReportURL is empty if it cannot be known how visitors reach the web UI.
func (c Serve) findReportURL(p *process, l serveListeners) string {
	_, _, ui := c.origins(l)
	switch {
	case c.Creator.SSO.UIURL != "":
		ui = c.Creator.SSO.UIRoot()
	case c.sharesPort():
		ui = strings.TrimSuffix(c.Base.String(), c.Base.Prefix(""))
	case IsLoopback(link.Split(ui).Host) && !IsLoopback(c.Base.Host()):
		p.log.Warn("preview pages cannot lead to the form for reporting links, because its address is not known; set --ui-url")
		return ""
	}
	return ui + web.ReportPath
}

// defaultBase is the address of the public listener.
func (c Serve) defaultBase(l serveListeners) (link.Base, error) {
	url := urlOf(l.public.Addr())
	if c.TLS.IsSet() {
		url = strings.Replace(url, "http://", "https://", 1)
	}
	return link.ParseBase(url)
}

func (c Serve) check() error {
	onCassandra, onMySQL := c.Cassandra.Hosts != "", len(c.MySQL.DSNs) > 0
	switch {
	case onMySQL && !onCassandra:
		return link.Misconfigured("--mysql needs --cassandra; with neither, Billet runs on SQLite")
	case onCassandra && !onMySQL && c.Creator.Keys != links.Hash:
		return link.Misconfigured("--cassandra needs --mysql, unless --keys is hash")
	case c.sharesPort() && strings.HasPrefix(c.Base.Prefix(""), api.Prefix):
		return link.Misconfigured("on a shared port, %s belongs to the API and cannot start --base-url's path", api.Prefix)
	}
	return cmp.Or(c.checkHTTPS(), c.Creator.Check())
}

func (c Serve) openStore(ctx context.Context, p *process) (store.Store, links.Tickets, error) {
	if c.Cassandra.Hosts == "" {
		path, err := c.Data.pathForWriting(databaseFile)
		if err != nil {
			return nil, nil, err
		}
		s, err := sqlite.Open(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		p.closeOnStop(s)
		p.watchDisk(s)
		return s, s, upgrade.Run(ctx, s, p.log)
	}
	s, err := p.openCassandra(ctx, c.Cassandra)
	if err != nil || c.Creator.Keys == links.Hash {
		return s, nil, err
	}
	source, err := p.openMySQL(ctx, c.MySQL)
	if err != nil {
		return nil, nil, err
	}
	leaser, err := p.startLeaser(ctx, source)
	return s, leaser, err
}

// frontPaths are those that lead to the web UI on a shared port. The public tries
// a short URL without its key, which under a prefix is not "/".
func (c Serve) frontPaths() []string {
	switch {
	case c.Redirector.HomeURL != "":
		return nil
	case c.Creator.Public:
		return []string{"/", c.Base.Prefix(""), strings.TrimSuffix(c.Base.Prefix(""), "/")}
	}
	return []string{"/"}
}
