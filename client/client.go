// Package client is the Go client of Billet's API, and owns the API's wire types.
// It uses only the standard library.
//
//	billet, err := client.New("http://127.0.0.1:8081", token)
//	if err != nil {
//		return err
//	}
//	shortURL, err := billet.Shorten(ctx, "https://example.com/a/long/path")
//
// # Errors
//
// When the server refuses a request, the error holds a [*Problem], which
// [errors.As] finds. Its Code is stable, so a program can act on it.
//
// # Retries
//
// A call is retried after a network error, or the status 408, 429, 502, 503 or
// 504. The pauses grow, and respect Retry-After; [WithRetryFor] limits their sum.
// [WithRetryNotice] tells of each. A retry never does a call's work twice.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Client calls one Billet. It is safe for concurrent use.
type Client struct {
	apiURL   string
	token    string
	http     *http.Client
	retryFor time.Duration
	// These are nil for none.
	beforeRetry func(time.Duration, error)
	addHeaders  func(context.Context, http.Header)
}

// Option is a setting for [New].
type Option func(*Client)

// WithHTTPClient replaces the HTTP client. The default one times a request out
// after 90 seconds. Imports and exports ignore the client's timeout.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = h } }

// WithRetryFor limits the total time that one call waits between its attempts.
// The default is 30 seconds, and 0 turns retries off.
func WithRetryFor(d time.Duration) Option { return func(c *Client) { c.retryFor = d } }

// WithRetryNotice has notice called before each pause between attempts, with its length and the error that
// caused it. For a rate limit, that is a [*Problem] with the Status 429. Concurrent calls may call it at once.
func WithRetryNotice(notice func(pause time.Duration, cause error)) Option {
	return func(c *Client) { c.beforeRetry = notice }
}

// WithHeaders has add called for each request, with the context of its call. It can set an
// X-Request-Id of your own, or pass an OpenTelemetry trace on:
//
//	client.WithHeaders(func(ctx context.Context, h http.Header) {
//		otel.GetTextMapPropagator().Inject(ctx, propagation.HeaderCarrier(h))
//	})
func WithHeaders(add func(context.Context, http.Header)) Option {
	return func(c *Client) { c.addHeaders = add }
}

// New returns a client of the API at server, such as http://127.0.0.1:8081. It
// sends no request, so a wrong address or token shows only at the first call.
func New(server, token string, options ...Option) (*Client, error) {
	if !isHTTPURL(server) {
		return nil, fmt.Errorf("the server must be a URL such as http://127.0.0.1:8081, not %q", server)
	}
	c := &Client{
		apiURL:   strings.TrimRight(server, "/") + "/api/v1",
		token:    token,
		http:     defaultHTTPClient(),
		retryFor: 30 * time.Second,
	}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

func isHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

func defaultHTTPClient() *http.Client {
	return &http.Client{
		Timeout: 90 * time.Second,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     time.Minute,
			ForceAttemptHTTP2:   true,
		},
		// Following a redirect would turn a write into a GET, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// call describes one request to the API.
type call struct {
	method         string
	path           string
	idempotencyKey string
	ifVersion      int64

	body any // is sent as JSON, unless nil
	// targets are the URLs in body. They are checked first, because encoding/json
	// silently replaces invalid UTF-8, and the link would lead somewhere else.
	targets []string

	response    any     // receives a JSON response, unless nil
	rawResponse *[]byte // receives any other response, unless nil

	// notIdempotent limits retries to attempts that are known to have done nothing.
	notIdempotent bool
	// isRemoval makes "not found" a success if an earlier attempt may have done the removing.
	isRemoval bool
}

// do makes a call, with retries.
func (c *Client) do(ctx context.Context, call call) error {
	if err := checkUTF8(call.targets); err != nil {
		return err
	}
	return c.retry(ctx, call, func() error { return c.attempt(ctx, call) })
}

func checkUTF8(targets []string) error {
	for _, target := range targets {
		if !utf8.ValidString(target) {
			return fmt.Errorf("the URL %q is not valid UTF-8", target)
		}
	}
	return nil
}

// attempt makes a call once.
func (c *Client) attempt(ctx context.Context, call call) error {
	req, err := c.newRequest(ctx, call)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return networkError{err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return networkError{err}
	}
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return c.problemOf(resp, body)
	case call.rawResponse != nil:
		*call.rawResponse = body
	case call.response != nil:
		if json.Unmarshal(body, call.response) != nil {
			return fmt.Errorf("%s did not answer as Billet's API does", c.apiURL)
		}
	}
	return nil
}

func (c *Client) newRequest(ctx context.Context, call call) (*http.Request, error) {
	var body bytes.Buffer
	if call.body != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(call.body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, call.method, c.apiURL+call.path, &body)
	if err != nil {
		return nil, err
	}
	c.setHeaders(req)
	req.Header.Set("Content-Type", "application/json")
	if call.idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", call.idempotencyKey)
	}
	if call.ifVersion != 0 {
		req.Header.Set("If-Match", fmt.Sprintf(`"%d"`, call.ifVersion))
	}
	return req, nil
}

func (c *Client) setHeaders(req *http.Request) {
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("User-Agent", "billet-client")
	if c.addHeaders != nil {
		c.addHeaders(req.Context(), req.Header)
	}
}

// stream makes a request that has no timeout, as imports and exports need. If it
// succeeds, the caller must close the response's body.
func (c *Client) stream(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	const maxErrorBody = 1 << 20
	req, err := http.NewRequestWithContext(ctx, method, c.apiURL+path, body)
	if err != nil {
		return nil, err
	}
	c.setHeaders(req)
	if body != nil {
		req.Header.Set("Content-Type", "application/octet-stream")
	}
	withoutTimeout := *c.http
	withoutTimeout.Timeout = 0
	resp, err := withoutTimeout.Do(req)
	if err != nil {
		return nil, networkError{err}
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	errorBody, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	return nil, errors.Join(c.problemOf(resp, errorBody), err, resp.Body.Close())
}

// problemOf reads an error response. One that is not Billet's, such as a proxy's
// error page, becomes a Problem with no Code.
func (c *Client) problemOf(resp *http.Response, body []byte) *Problem {
	var problem Problem
	if json.Unmarshal(body, &problem) != nil || problem.Code == "" {
		problem = Problem{
			Title:  http.StatusText(resp.StatusCode),
			Detail: fmt.Sprintf("%s answered %s, and not as Billet's API does", c.apiURL, resp.Status),
		}
	}
	problem.Status, problem.RequestID = resp.StatusCode, cmp.Or(problem.RequestID, resp.Header.Get("X-Request-Id"))
	// Retry-After is either a number of seconds or a date.
	retryAfter := resp.Header.Get("Retry-After")
	if seconds, err := strconv.Atoi(retryAfter); err == nil {
		problem.RetryAfter = seconds
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		problem.RetryAfter = int(time.Until(date).Seconds()) + 1
	}
	return &problem
}

// withQuery appends to a path the parameters that are not empty.
func withQuery(path string, params map[string]string) string {
	return withValues(path, nonEmpty(params))
}

func nonEmpty(params map[string]string) url.Values {
	values := url.Values{}
	for name, value := range params {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

func withValues(path string, values url.Values) string {
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// emptyIfZero formats a number for withQuery, so that 0 leaves the choice to the server.
func emptyIfZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
