package app

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"

	"billet/creator"
	"billet/creator/api"
	"billet/internal/link"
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
	Creator    creator.Config     `embed:""`
	Redirector redirector.Config  `embed:""`
	Cassandra  cassandra.Config   `embed:""`
	MySQL      ticket.MySQLConfig `embed:""`
	Process    ProcessConfig      `embed:""`
}

// Addresses says where a Serve can be reached.
type Addresses struct {
	Base, Public, API, Ops string
}

// Start runs every role until ctx ends. It calls ready once they all listen.
func (c Serve) Start(ctx context.Context, stderr io.Writer, ready func(Addresses)) error {
	if err := c.check(); err != nil {
		return err
	}
	return run(ctx, c.Process, "serve", stderr, func(p *process) (err error) {
		if c.Creator.AdminToken == "" {
			if c.Creator.AdminToken, err = c.Data.ensureAdminToken(); err != nil {
				return err
			}
		}
		s, tickets, err := c.openStore(ctx, p)
		if err != nil {
			return err
		}
		public, err := p.bind("--redirect-listen", c.RedirectListen)
		if err != nil {
			return err
		}
		if c.Base.IsZero() {
			if c.Base, err = link.ParseBase(urlOf(public.Addr())); err != nil {
				return err
			}
		}
		r, err := p.startRedirector(ctx, c.Redirector, c.Base, s)
		if err != nil {
			return err
		}
		_, handler, err := p.startCreator(ctx, c.Creator, c.Base, s, tickets)
		if err != nil {
			return err
		}
		apiAddress, err := c.listen(p, public, r, handler)
		if err != nil {
			return err
		}
		at := Addresses{Base: c.Base.String(), Public: urlOf(public.Addr()), API: urlOf(apiAddress), Ops: p.opsURL}
		p.greet = func() { ready(at) }
		return c.Data.recordAPI(at.API)
	})
}

func (c Serve) sharesPort() bool { return c.APIListen == c.RedirectListen }

func (c Serve) check() error {
	switch onCassandra, onMySQL := c.Cassandra.Hosts != "", len(c.MySQL.DSNs) > 0; {
	case onMySQL && !onCassandra:
		return link.Misconfigured("--mysql needs --cassandra; with neither, Billet runs on SQLite")
	case onCassandra && !onMySQL && c.Creator.Keys != creator.Hash:
		return link.Misconfigured("--cassandra needs --mysql, unless --keys is hash")
	case c.sharesPort() && strings.HasPrefix(c.Base.Prefix(""), api.Prefix):
		return link.Misconfigured("on a shared port, %s belongs to the API and cannot start --base-url's path", api.Prefix)
	}
	return c.Creator.Check()
}

func (c Serve) openStore(ctx context.Context, p *process) (store.Store, creator.Tickets, error) {
	if c.Cassandra.Hosts == "" {
		path, err := c.Data.file("billet.db")
		if err != nil {
			return nil, nil, err
		}
		s, err := sqlite.Open(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		p.own(s)
		return s, s, nil
	}
	s, err := p.openCassandra(ctx, c.Cassandra)
	if err != nil || c.Creator.Keys == creator.Hash {
		return s, nil, err
	}
	source, err := p.openMySQL(ctx, c.MySQL)
	if err != nil {
		return nil, nil, err
	}
	leaser, err := p.lease(ctx, source)
	return s, leaser, err
}

// listen serves both roles, and returns the API's address.
func (c Serve) listen(p *process, public net.Listener, r *redirector.Redirector, apiHandler http.Handler) (net.Addr, error) {
	if !c.sharesPort() {
		p.serve("--redirect-listen", public, r.Server())
		return p.listen("--api-listen", c.APIListen, p.newHTTPServer(apiHandler))
	}
	// A ServeMux would rewrite the paths of short URLs.
	p.serve("--redirect-listen", public, p.newHTTPServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		// "api" can be a key, and a trailing slash does not hide a key.
		if rest, ok := strings.CutPrefix(req.URL.Path, api.Prefix); ok && rest != "" {
			apiHandler.ServeHTTP(w, req)
		} else {
			r.ServeHTTP(w, req)
		}
	})))
	return public.Addr(), nil
}
