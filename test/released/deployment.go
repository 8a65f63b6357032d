package released

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"billet/client"
	"billet/test/testbed"
)

const (
	// DefaultHost is the host of the short URLs in every recording.
	DefaultHost = "sho.rt"
	// CountryHeader names a visitor's country.
	CountryHeader = "X-Country"

	ticketSecret = "a secret for the tests"
)

// Deployment is a running Billet: one process on SQLite, or one of each role on a cluster.
type Deployment struct {
	AdminToken string
	// Creator and Redirector are the same process on SQLite, and Ticket is nil.
	Creator, Redirector, Ticket *testbed.Billet
}

func siteFlags() []string {
	return []string{"--base-url", "https://" + DefaultHost, "--trusted-proxy", "127.0.0.1/32"}
}

func creatorFlags() []string { return []string{"--allow-scheme", "mailto"} }

func redirectorFlags() []string {
	return []string{"--click-flush", "100ms", "--country-header", CountryHeader}
}

// StartSingle starts billet serve on a data folder, which may be empty.
func StartSingle(bed *testbed.Bed, binary, data string, moreFlags ...string) (*Deployment, error) {
	serve, err := bed.BilletFrom(binary, "serve", slices.Concat([]string{"--data", data}, siteFlags(), creatorFlags(), redirectorFlags(), moreFlags)...)
	if err != nil {
		return nil, err
	}
	if err := serve.Start(); err != nil {
		return nil, err
	}
	token, err := adminTokenIn(data)
	if err != nil {
		return nil, err
	}
	return &Deployment{AdminToken: token, Creator: serve, Redirector: serve}, nil
}

// StartCluster runs billet migrate, and starts one process of each role.
func StartCluster(bed *testbed.Bed, binary string, databases Databases, adminToken string, moreCreatorFlags ...string) (*Deployment, error) {
	if _, err := bed.Output(binary, slices.Concat([]string{"migrate"}, databases.cassandraFlags(), databases.mysqlFlags())...); err != nil {
		return nil, err
	}
	secret := []string{"--ticket-secret", ticketSecret}
	ticket, err := bed.BilletFrom(binary, "ticket", slices.Concat(databases.mysqlFlags(), secret)...)
	if err != nil {
		return nil, err
	}
	creator, err := bed.BilletFrom(binary, "creator", slices.Concat(databases.cassandraFlags(), siteFlags(), creatorFlags(), moreCreatorFlags, secret,
		[]string{"--ticket", ticket.Ticket, "--admin-token", adminToken})...)
	if err != nil {
		return nil, err
	}
	redirector, err := bed.BilletFrom(binary, "redirector", slices.Concat(databases.cassandraFlags(), siteFlags(), redirectorFlags())...)
	if err != nil {
		return nil, err
	}
	d := &Deployment{AdminToken: adminToken, Creator: creator, Redirector: redirector, Ticket: ticket}
	for _, process := range []*testbed.Billet{ticket, creator, redirector} {
		if err := process.Start(); err != nil {
			return nil, errors.Join(err, d.Stop())
		}
	}
	return d, nil
}

// Stop stops every process cleanly.
func (d *Deployment) Stop() error {
	var failures []error
	for _, process := range d.byRole() {
		if process.Running() {
			failures = append(failures, process.Stop())
		}
	}
	return errors.Join(failures...)
}

func (d *Deployment) byRole() map[string]*testbed.Billet {
	if d.Ticket == nil {
		return map[string]*testbed.Billet{"serve": d.Creator}
	}
	return map[string]*testbed.Billet{"ticket": d.Ticket, "creator": d.Creator, "redirector": d.Redirector}
}

// Admin is a Go client that holds the first admin's token.
func (d *Deployment) Admin() (*client.Client, error) { return client.New(d.Creator.API, d.AdminToken) }

// Request is an HTTP request to a Deployment.
type Request struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

func (r Request) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s%s %s", r.Method, r.Headers["Host"], r.Path, r.Body))
}

// Response is a whole HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send gives a request under /api/ or /-/ to the creator, and any other to the redirector.
func (d *Deployment) Send(ctx context.Context, request Request) (Response, error) {
	if strings.HasPrefix(request.Path, "/api/") || strings.HasPrefix(request.Path, "/-/") {
		return send(ctx, d.Creator.API, request)
	}
	return send(ctx, d.Redirector.Public, request)
}

func send(ctx context.Context, server string, request Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, request.Method, server+request.Path, strings.NewReader(request.Body))
	if err != nil {
		return Response{}, err
	}
	for name, value := range request.Headers {
		req.Header.Set(name, value)
	}
	req.Host = request.Headers["Host"]
	// A transport follows no redirect, so no request leaves the servers under test.
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return Response{Status: resp.StatusCode, Header: resp.Header, Body: body}, err
}
