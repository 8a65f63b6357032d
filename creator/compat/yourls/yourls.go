// Package yourls translates the API of YOURLS.
package yourls

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

// spokenVersion is the release of YOURLS whose answers these are. Later ones changed types and
// statuses in ways that break older clients, while newer clients still read these.
const spokenVersion = "1.8.2"

type api struct {
	endpoint.Services
	actions []endpoint.Operation
}

// New returns the API.
func New(services endpoint.Services) endpoint.API {
	a := &api{Services: services}
	a.actions = []endpoint.Operation{
		{Name: shortenAction, Kind: endpoint.Write, Handle: formatted(a.shorten)},
		{Name: expandAction, Handle: formatted(a.expand)},
		{Name: linkStatsAction, Handle: formatted(a.linkStats)},
		{Name: "stats", Kind: endpoint.LargeRead, Handle: formatted(a.stats)},
		{Name: "db-stats", Kind: endpoint.LargeRead, Handle: formatted(a.totals)},
		{Name: "version", Handle: formatted(version)},
		{Name: "unknown", Handle: formatted(a.refuseAction)},
	}
	return a
}

// The actions whose errors have a shape of their own.
const (
	shortenAction   = "shorturl"
	expandAction    = "expand"
	linkStatsAction = "url-stats"
)

func (a *api) Operations() []endpoint.Operation { return a.actions }

func (a *api) Route(call *endpoint.Call) (endpoint.Operation, error) {
	switch call.Request.Method {
	case http.MethodGet:
	case http.MethodPost:
		if err := call.ReadForm(); err != nil {
			return endpoint.Operation{}, err
		}
	default:
		return endpoint.Operation{}, link.Refuse(endpoint.WrongMethod, "", "this path takes GET or POST")
	}
	// This is checked first, so that no link is made for a caller who cannot be told of it.
	if err := checkCallback(call); err != nil {
		return endpoint.Operation{}, err
	}
	i := slices.IndexFunc(a.actions, func(op endpoint.Operation) bool { return op.Name == call.Params.Get("action") })
	if i < 0 {
		// A wrong token is refused before a wrong action, which is how some clients test their settings.
		i = len(a.actions) - 1
	}
	return a.actions[i], nil
}

// Token also takes a token as the password, for the clients that cannot send a signature.
func (a *api) Token(call *endpoint.Call) (string, error) {
	if call.Params.Get("timestamp") != "" {
		return "", link.Refuse(link.Unauthorized, "timestamp",
			"a time-limited signature cannot be checked, since Billet keeps only a hash of each token; send the token itself as signature")
	}
	return strings.TrimSpace(cmp.Or(call.Params.Get("signature"), call.Params.Get("password"))), nil
}

func (a *api) refuseAction(context.Context, *endpoint.Call) (result, error) {
	var names []string
	for _, op := range a.actions[:len(a.actions)-1] {
		names = append(names, op.Name)
	}
	return result{}, link.Refuse(link.Invalid, "", `Unknown or missing "action" parameter; there are %s`, strings.Join(names, ", "))
}

func version(context.Context, *endpoint.Call) (result, error) {
	return result{Version: spokenVersion, simple: spokenVersion}, nil
}
