package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/alecthomas/kong"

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

	stderr io.Writer
}

// BeforeApply is called by kong.
func (r *remote) BeforeApply(k *kong.Context) error {
	r.stderr = k.Stderr
	return nil
}

// tellOfPause says why a command stands still. Nobody notices a pause of under a second.
func (r remote) tellOfPause(pause time.Duration, cause error) {
	if pause < time.Second {
		return
	}
	reason := "the server did not answer"
	if problem, isProblem := errors.AsType[*client.Problem](cause); isProblem {
		reason = problem.Detail
	}
	fmt.Fprintf(r.stderr, "billet: %s; waiting %.0f s\n", printable(reason), pause.Seconds())
}

// defaultServer is where billet serve's API listens by default.
const defaultServer = "http://127.0.0.1:8081"

// client returns a client of the API. What the flags leave out comes from the data
// folder of a billet serve on this machine.
func (r remote) client() (*client.Client, error) {
	server, token := r.Server, strings.TrimSpace(r.Token)
	options := []client.Option{client.WithRetryFor(r.RetryFor), client.WithRetryNotice(r.tellOfPause)}
	if server != "" && token != "" {
		return client.New(server, token, options...)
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
	api, err := client.New(server, token, options...)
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
	// errors.Join puts each error on its own line.
	text := strings.ReplaceAll(err.Error(), "\n", "; ")
	problem, isProblem := errors.AsType[*client.Problem](err)
	if isProblem && problem.RetryAfter > 0 {
		text = fmt.Sprintf("%s; try again in %d s, or wait with --retry-for", problem.Detail, problem.RetryAfter)
	}
	if isProblem && problem.RequestID != "" {
		text += " (request " + problem.RequestID + ")"
	}
	return text
}
