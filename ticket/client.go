package ticket

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"billet/internal/link"
)

// ClientConfig names the ticket services that a creator leases from.
type ClientConfig struct {
	URLs []string `name:"ticket" env:"BILLET_TICKET" type:"lines" placeholder:"URL" help:"A ticket service, such as http://10.0.0.5:8083. Repeat it to fail over."`
	SecretConfig
}

// Client is the Source that calls ticket services. It works while any of them does.
type Client struct {
	cfg  ClientConfig
	http *http.Client
	rota *rota
}

// NewClient connects to nothing yet.
func NewClient(cfg ClientConfig, log *slog.Logger) (*Client, error) {
	if len(cfg.URLs) == 0 {
		return nil, link.Misconfigured("--ticket is required, unless --keys is hash")
	}
	for i, raw := range cfg.URLs {
		if u, err := url.Parse(raw); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
			return nil, link.Misconfigured("--ticket number %d must look like http://host:8083", i+1)
		}
	}
	// A service needs time to give up on one MySQL server and ask the other.
	const timeout = mysqlTimeout + 1500*time.Millisecond
	return &Client{cfg: cfg, http: &http.Client{Transport: &http.Transport{}}, rota: newRota(cfg.URLs, timeout, log)}, nil
}

// Close drops the idle connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Lease implements Source.
func (c *Client) Lease(ctx context.Context, count int) (lease Lease, err error) {
	err = c.rota.first(ctx, func(ctx context.Context, i int) error {
		body, err := c.post(ctx, c.cfg.URLs[i], fmt.Sprintf("/v1/lease?count=%d", count))
		if err == nil && (json.Unmarshal(body, &lease) != nil || lease.Count != count) {
			err = fmt.Errorf("the answer is not a lease: %.80q", body)
		}
		return err
	})
	return lease, err
}

// Raise implements Source.
func (c *Client) Raise(ctx context.Context, floor uint64) error {
	return c.rota.first(ctx, func(ctx context.Context, i int) error {
		_, err := c.post(ctx, c.cfg.URLs[i], fmt.Sprintf("/v1/raise?floor=%d", floor))
		return err
	})
}

func (c *Client) post(ctx context.Context, service, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(service, "/")+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header[secretHeader] = c.cfg.Secrets
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 4096))
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, link.Misconfigured("the ticket service at %s refused the --ticket-secret", service)
	case resp.StatusCode >= 300:
		return nil, fmt.Errorf("%s: %.80q", resp.Status, body)
	}
	return body, err
}
