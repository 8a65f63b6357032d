// Package receiver is a webhook's receiver on loopback. It checks each request with the Standard Webhooks project's verifier.
package receiver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"billet/client"
)

// Receiver keeps what it is sent.
type Receiver struct {
	*httptest.Server
	// FakeClock must be set if the sender's clock is not the real one. Then no timestamp
	// is checked, and no connection is left open, since that would stop such a clock.
	FakeClock bool

	mu         sync.Mutex
	verifier   *standardwebhooks.Webhook
	answer     func(client.Event) int
	retryAfter string
	accepted   []client.Event
	requests   int
	err        error
}

// Start listens until Close.
func Start() *Receiver {
	r := new(Receiver)
	r.Server = httptest.NewServer(r)
	return r
}

// Trust sets the secret. Until then every request gets a 503.
func (r *Receiver) Trust(secret string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.verifier, err = standardwebhooks.NewWebhook(secret)
	return err
}

// Answer sets what gives each request its status. With nil, that is 200.
func (r *Receiver) Answer(status func(client.Event) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = status
}

// RetryAfter sets that header of every answer.
func (r *Receiver) RetryAfter(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retryAfter = value
}

// Received returns the events that got a 200, the number of all requests, and what was wrong with any of them.
func (r *Receiver) Received() (accepted []client.Event, requests int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted), r.requests, r.err
}

// Count is the number of events that got a 200.
func (r *Receiver) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.accepted)
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if r.FakeClock {
		w.Header().Set("Connection", "close")
	}
	r.mu.Lock()
	verifier, answer := r.verifier, r.answer
	r.mu.Unlock()
	body, err := io.ReadAll(request.Body)
	// A sender that is killed leaves half a request.
	if verifier == nil || err != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	event, err := r.verify(verifier, body, request.Header)
	status := http.StatusOK
	if answer != nil {
		status = answer(event)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	if err != nil {
		r.err, status = err, http.StatusBadRequest
	}
	if status == http.StatusOK {
		r.accepted = append(r.accepted, event)
	}
	if r.retryAfter != "" {
		w.Header().Set("Retry-After", r.retryAfter)
	}
	w.WriteHeader(status)
}

func (r *Receiver) verify(verifier *standardwebhooks.Webhook, body []byte, header http.Header) (event client.Event, err error) {
	verify := verifier.Verify
	if r.FakeClock {
		verify = verifier.VerifyIgnoringTimestamp
	}
	if err := errors.Join(verify(body, header), json.Unmarshal(body, &event)); err != nil {
		return event, err
	}
	if id := header.Get(standardwebhooks.HeaderWebhookID); id != event.ID {
		return event, fmt.Errorf("the event %s came under the id %s", event.ID, id)
	}
	return event, nil
}
