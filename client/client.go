// Package client is the Go client of Billet's API, and holds its wire types. It
// uses the standard library only.
//
// A call that meets a network error, a 429 or a passing 5xx is repeated, with
// backoff and no sooner than Retry-After, in a way that cannot do its work twice.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Client calls one Billet. It is safe for concurrent use.
type Client struct {
	api      string
	token    string
	http     *http.Client
	retryFor time.Duration
}

// Option adjusts a Client.
type Option func(*Client)

// WithHTTPClient replaces the HTTP client, whose default gives a request 90 seconds.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = h } }

// WithRetryFor bounds the time that one call spends waiting between its tries.
// The default is 30 seconds, and 0 turns retries off.
func WithRetryFor(d time.Duration) Option { return func(c *Client) { c.retryFor = d } }

// New returns a client of the API at server, such as http://127.0.0.1:8081.
func New(server, token string, options ...Option) (*Client, error) {
	if u, err := url.Parse(server); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("the server must be a URL such as http://127.0.0.1:8081, not %q", server)
	}
	c := &Client{api: strings.TrimRight(server, "/") + "/api/v1", token: token, retryFor: 30 * time.Second}
	c.http = &http.Client{
		Timeout:   90 * time.Second,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true},
		// Following a redirect would turn a write into a GET, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// call is one request to the API.
type call struct {
	method, path   string
	body, answer   any     // for encoding/json
	bytes          *[]byte // takes an answer that is not JSON
	idempotencyKey string
	ifVersion      int64
	// targets are the URLs in body, whose bytes encoding/json would replace in silence.
	targets []string
	// unrepeatable calls are tried again only if they are known to have done nothing.
	unrepeatable bool
	// removes makes "not found" a success after a try that may have worked.
	removes bool
}

func (c *Client) do(ctx context.Context, call call) error {
	for _, target := range call.targets {
		if !utf8.ValidString(target) {
			return fmt.Errorf("the URL %q is not valid UTF-8", target)
		}
	}
	return c.repeat(ctx, call, func() error { return c.try(ctx, call) })
}

func (c *Client) repeat(ctx context.Context, call call, try func() error) error {
	pacer := pacer{budget: c.retryFor}
	for mayHaveWorked := false; ; {
		err := try()
		problem, refused := errors.AsType[*Problem](err)
		if err == nil || refused && problem.Code == "not_found" && call.removes && mayHaveWorked {
			return nil
		}
		mayHaveWorked = mayHaveWorked || !didNothing(err)
		if !passing(err) || call.unrepeatable && mayHaveWorked || !pacer.wait(ctx, problem) {
			return errors.Join(err, ctx.Err())
		}
	}
}

func (c *Client) try(ctx context.Context, call call) error {
	var body bytes.Buffer
	if call.body != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(call.body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, call.method, c.api+call.path, &body)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	if call.idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", call.idempotencyKey)
	}
	if call.ifVersion != 0 {
		req.Header.Set("If-Match", fmt.Sprintf(`"%d"`, call.ifVersion))
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return networkError{err}
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return networkError{err}
	case resp.StatusCode >= 300:
		return c.problemOf(resp, answer)
	case call.bytes != nil:
		*call.bytes = answer
	case call.answer != nil && json.Unmarshal(answer, call.answer) != nil:
		return fmt.Errorf("%s did not answer as Billet's API does", c.api)
	}
	return nil
}

// problemOf also covers what a proxy or another server answers.
func (c *Client) problemOf(resp *http.Response, body []byte) *Problem {
	var p Problem
	if json.Unmarshal(body, &p) != nil || p.Code == "" {
		p = Problem{Title: http.StatusText(resp.StatusCode), Detail: fmt.Sprintf("%s answered %s, and not as Billet's API does", c.api, resp.Status)}
	}
	p.Status = resp.StatusCode
	header := resp.Header.Get("Retry-After")
	if seconds, err := strconv.Atoi(header); err == nil {
		p.RetryAfter = seconds
	} else if at, err := http.ParseTime(header); err == nil {
		p.RetryAfter = int(time.Until(at).Seconds()) + 1
	}
	return &p
}

type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// passing reports whether trying again may help.
func passing(err error) bool {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Status == http.StatusTooManyRequests || p.Status == http.StatusRequestTimeout ||
			http.StatusBadGateway <= p.Status && p.Status <= http.StatusGatewayTimeout
	}
	_, ok := errors.AsType[networkError](err)
	return ok
}

func didNothing(err error) bool {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Status == http.StatusTooManyRequests || p.Code == "overloaded"
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// pacer spaces out the tries of one call.
type pacer struct {
	budget time.Duration
	tries  int
}

// wait sleeps before the next try, or reports that there should be none.
func (p *pacer) wait(ctx context.Context, problem *Problem) bool {
	step := 50 * time.Millisecond << min(p.tries, 6)
	pause := step/2 + rand.N(step/2)
	if problem != nil && problem.RetryAfter > 0 {
		pause += time.Duration(min(problem.RetryAfter, 1<<20)) * time.Second
	}
	p.tries++
	if p.budget -= pause; p.budget < 0 {
		return false
	}
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}
