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

// remote holds the flags of every command that calls the API.
type remote struct {
	Server   string        `env:"BILLET_SERVER" placeholder:"URL" help:"The API (default: that of the serve under --data, or http://127.0.0.1:8081)."`
	Token    string        `env:"BILLET_TOKEN" secret:"" type:"line" placeholder:"SECRET" help:"Your token (default: that of the serve under --data)."`
	Data     app.DataDir   `embed:""`
	RetryFor time.Duration `env:"BILLET_RETRY_FOR" default:"3s" help:"How long to keep trying while the server is away or busy."`
	JSON     bool          `name:"json" help:"Print JSON, one object a line."`
}

// defaultServer is where billet serve's API listens by default.
const defaultServer = "http://127.0.0.1:8081"

// client returns a client of the API. What the flags leave out comes from the data
// folder of a billet serve on this machine.
func (r remote) client() (*client.Client, error) {
	server, token := r.Server, strings.TrimSpace(r.Token)
	if server != "" && token != "" {
		return client.New(server, token, client.WithRetryFor(r.RetryFor))
	}
	localServer, err := r.Data.API()
	if err != nil {
		return nil, err
	}
	server = cmp.Or(server, localServer, defaultServer)
	// The local admin's token must never be sent to another machine.
	if token == "" && isOnThisMachine(server, localServer) {
		token, err = r.Data.AdminToken()
		if err != nil {
			return nil, err
		}
	}
	api, err := client.New(server, token, client.WithRetryFor(r.RetryFor))
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, fmt.Errorf("no token for %s: pass --token or set BILLET_TOKEN, or name the folder of a local billet serve with --data", server)
	}
	return api, nil
}

// isOnThisMachine reports whether server is a loopback address, or the one that the local billet serve recorded.
func isOnThisMachine(server, localServer string) bool {
	parsed, err := url.Parse(server)
	return err == nil && (server == localServer || app.IsLoopback(parsed.Host))
}

// explain turns an error into one line for the person who ran the command, with advice where there is any.
func explain(err error) string {
	opErr, isOpErr := errors.AsType[*net.OpError](err)
	if isOpErr && opErr.Op == "dial" && opErr.Addr != nil {
		return fmt.Sprintf("nothing answers at %s; is billet serve running? --server names another API", opErr.Addr)
	}
	problem, isProblem := errors.AsType[*client.Problem](err)
	if isProblem && problem.RetryAfter > 0 {
		return fmt.Sprintf("%s; try again in %d s, or wait with --retry-for", problem.Detail, problem.RetryAfter)
	}
	// errors.Join puts each error on its own line.
	return strings.ReplaceAll(err.Error(), "\n", "; ")
}
