package events

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	"billet/internal/account"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"billet/client"
)

const (
	// postTimeout is how long a receiver has to answer.
	postTimeout = 15 * time.Second
	// parallelPosts is how many requests one webhook has under way at most.
	parallelPosts = 8
	// maxRetryAfter is the longest wait that a receiver can ask for.
	maxRetryAfter = time.Hour
)

// poster sends events to one webhook, on connections of its own.
type poster struct {
	url    string
	signer *standardwebhooks.Webhook
	http   *http.Client
}

func newPoster(hook account.Webhook, allowed AllowedNetworks) (*poster, error) {
	signer, err := standardwebhooks.NewWebhook(hook.Secret)
	return &poster{url: hook.URL, signer: signer, http: &http.Client{
		Timeout: postTimeout,
		// It uses no proxy, since AllowedNetworks would then judge the proxy's address.
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Control: allowed.control}).DialContext, TLSHandshakeTimeout: postTimeout,
			MaxIdleConnsPerHost: parallelPosts, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10, DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, err
}

func (p *poster) close() { p.http.CloseIdleConnections() }

// outcome is what came of one request.
type outcome struct {
	client.Delivery
	retryAfter time.Duration // that the receiver asked for
}

func (p *poster) post(ctx context.Context, event client.Event) outcome {
	request, err := p.newRequest(ctx, event)
	if err != nil {
		return outcome{Delivery: client.Delivery{Error: "the request could not be made"}}
	}
	response, err := p.http.Do(request)
	if err != nil {
		return outcome{Delivery: client.Delivery{Error: describe(err)}}
	}
	defer response.Body.Close()
	// Reading a short answer keeps the connection. What it says is never shown to anyone.
	_, _ = io.CopyN(io.Discard, response.Body, 16<<10)
	status := response.StatusCode
	result := outcome{client.Delivery{Delivered: status/100 == 2, Status: status}, parseRetryAfter(response.Header.Get("Retry-After"))}
	if status/100 == 3 {
		result.Error = fmt.Sprintf("the receiver answered %d, and redirects are not followed", status)
	} else if !result.Delivered {
		result.Error = fmt.Sprintf("the receiver answered %d", status)
	}
	return result
}

// parseRetryAfter reads a number of seconds or a date. Anything else asks for no wait.
func parseRetryAfter(text string) time.Duration {
	if date, err := http.ParseTime(text); err == nil {
		return min(time.Until(date), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(text, 10, 32) // the largest if it is too large
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}

// asksToSlowDown reports whether the failure is about the receiver's load, and not about this one event.
func (o outcome) asksToSlowDown() bool {
	return slices.Contains([]int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusGatewayTimeout}, o.Status) ||
		o.Status == http.StatusServiceUnavailable && o.retryAfter > 0
}

func (p *poster) newRequest(ctx context.Context, event client.Event) (*http.Request, error) {
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := p.signer.Sign(event.ID, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "billet-webhooks")
	request.Header.Set(standardwebhooks.HeaderWebhookID, event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// describe words a failure for the webhook's owner. The error's own text could show the operator's addresses.
func describe(err error) string {
	_, noSuchHost := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errNotPublic):
		return errNotPublic.Error()
	case noSuchHost:
		return "its host was not found"
	case badCertificate:
		return "its certificate is not valid"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver does not speak HTTPS"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case isNetwork && network.Timeout():
		return fmt.Sprintf("the receiver did not answer within %.0f seconds", postTimeout.Seconds())
	}
	return "the connection failed"
}
