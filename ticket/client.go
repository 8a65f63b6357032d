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
	"billet/internal/requests"
	"billet/internal/tracing"
)

// ClientConfig names the ticket services that a creator leases from.
type ClientConfig struct {
	URLs []string `name:"ticket" env:"BILLET_TICKET" type:"lines" placeholder:"URL" help:"A ticket service, such as http://10.0.0.5:8083. Repeat it to fail over."`
	SecretConfig
}

// Client is the Source that calls ticket services. It works as long as one of them does.
type Client struct {
	cfg      ClientConfig
	http     *http.Client
	services *failover
}

// NewClient checks cfg. It makes no connection until the first call.
func NewClient(cfg ClientConfig, log *slog.Logger) (*Client, error) {
	if len(cfg.URLs) == 0 {
		return nil, link.Misconfigured("--ticket is required, unless --keys is hash")
	}
	for i, raw := range cfg.URLs {
		if !isServiceURL(raw) {
			return nil, link.Misconfigured("--ticket number %d must look like http://host:8083", i+1)
		}
	}
	// A service needs time to give up on one MySQL server and ask the other.
	const timeout = mysqlTimeout + 1500*time.Millisecond
	return &Client{cfg: cfg, http: &http.Client{Transport: &http.Transport{}}, services: newFailover("ticket service", cfg.URLs, timeout, log)}, nil
}

func isServiceURL(raw string) bool {
	u, err := url.Parse(raw)
	if err != nil {
		return false
	}
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Host != "" && u.User == nil
}

// Close drops the idle connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Lease implements Source.
func (c *Client) Lease(ctx context.Context, count int) (lease Lease, err error) {
	err = c.services.callAny(ctx, func(ctx context.Context, service int) error {
		body, err := c.call(ctx, http.MethodPost, c.cfg.URLs[service], fmt.Sprintf("/v1/lease?count=%d", count))
		if err != nil {
			return err
		}
		err = json.Unmarshal(body, &lease)
		if err != nil || lease.Count != count {
			return fmt.Errorf("the answer is not a lease: %.80q", body)
		}
		return nil
	})
	return lease, err
}

// Raise implements Source.
func (c *Client) Raise(ctx context.Context, floor uint64) error {
	return c.services.callAny(ctx, func(ctx context.Context, service int) error {
		_, err := c.call(ctx, http.MethodPost, c.cfg.URLs[service], fmt.Sprintf("/v1/raise?floor=%d", floor))
		return err
	})
}

func (c *Client) call(ctx context.Context, method, serviceURL, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(serviceURL, "/")+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header[secretHeader] = c.cfg.Secrets
	req.Header.Set(requests.IDHeader, requests.Of(ctx).ID)
	tracing.PassOn(ctx, req.Header)
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 4096))
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, link.Misconfigured("the ticket service at %s refused the --ticket-secret", serviceURL)
	case resp.StatusCode >= 300:
		return nil, fmt.Errorf("%s: %.80q", resp.Status, body)
	}
	return body, err
}
