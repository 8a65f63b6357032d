package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"billet/client"
	"billet/cmd/billet/app"
)

// remote is the flags of every command that calls the API.
type remote struct {
	Server   string        `env:"BILLET_SERVER" placeholder:"URL" help:"The API (default: that of the serve under --data, or http://127.0.0.1:8081)."`
	Token    string        `env:"BILLET_TOKEN" secret:"" placeholder:"SECRET" help:"Your token (default: that of the serve under --data)."`
	Data     app.DataDir   `embed:""`
	RetryFor time.Duration `env:"BILLET_RETRY_FOR" default:"3s" help:"How long to keep trying while the server is away or busy."`
	JSON     bool          `name:"json" help:"Print JSON, one object a line."`
}

func (r remote) client() (*client.Client, error) {
	server, token := r.Server, strings.TrimSpace(r.Token)
	if server != "" && token != "" {
		return client.New(server, token, client.WithRetryFor(r.RetryFor))
	}
	local, err := r.Data.API()
	if err != nil {
		return nil, err
	}
	server = cmp.Or(server, local, "http://127.0.0.1:8081")
	// The local admin's token is never sent to another machine.
	if u, err := url.Parse(server); token == "" && err == nil && (server == local || app.IsLoopback(u.Host)) {
		if token, err = r.Data.AdminToken(); err != nil {
			return nil, err
		}
	}
	c, err := client.New(server, token, client.WithRetryFor(r.RetryFor))
	if err == nil && token == "" {
		return nil, fmt.Errorf("no token for %s: pass --token or set BILLET_TOKEN, or name the folder of a local billet serve with --data", server)
	}
	return c, err
}

// explain words an error for the person who ran the command.
func explain(err error) string {
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && dial.Addr != nil {
		return fmt.Sprintf("nothing answers at %s; is billet serve running? --server names another API", dial.Addr)
	}
	if p, ok := errors.AsType[*client.Problem](err); ok && p.RetryAfter > 0 {
		return fmt.Sprintf("%s; try again in %d s, or wait with --retry-for", p.Detail, p.RetryAfter)
	}
	return strings.ReplaceAll(err.Error(), "\n", "; ")
}
