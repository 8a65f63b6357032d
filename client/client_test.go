package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/client"
)

// response is what a fakeServer does with one request.
type response struct {
	status     int
	body       string
	retryAfter string
	lost       bool // the request arrives, but its response does not
}

// fakeServer gives its responses in order, and then repeats the last.
type fakeServer struct {
	responses []response
	requests  []*http.Request
	arrivals  []time.Time
}

func (s *fakeServer) RoundTrip(req *http.Request) (*http.Response, error) {
	next := s.responses[min(len(s.requests), len(s.responses)-1)]
	s.requests = append(s.requests, req)
	s.arrivals = append(s.arrivals, time.Now())
	if next.lost {
		return nil, io.ErrUnexpectedEOF
	}
	recorder := httptest.NewRecorder()
	if next.retryAfter != "" {
		recorder.Header().Set("Retry-After", next.retryAfter)
	}
	recorder.WriteHeader(next.status)
	_, err := recorder.WriteString(next.body)
	return recorder.Result(), err
}

// newClient returns a client of a fakeServer. A test that retries runs under
// synctest, so that the pauses take no real time.
func newClient(t *testing.T, responses ...response) (*client.Client, *fakeServer) {
	t.Helper()
	server := &fakeServer{responses: responses}
	api, err := client.New("http://billet.test/", "token", client.WithHTTPClient(&http.Client{Transport: server}))
	if err != nil {
		t.Fatal(err)
	}
	return api, server
}

func TestARetryKeepsItsIdempotencyKeyAndObeysRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, server := newClient(t,
			response{lost: true},
			response{status: 502, body: "<html>"},
			response{status: 429, body: `{"code":"rate_limited"}`, retryAfter: "7"},
			response{status: 201, body: `{"key":"a"}`})
		link, err := api.Create(t.Context(), client.CreateRequest{URL: "example.com", Reuse: new(false)})
		if link.Key != "a" || len(server.requests) != 4 {
			t.Fatalf("got %+v, %v after %d requests", link, err, len(server.requests))
		}
		firstKey := server.requests[0].Header.Get("Idempotency-Key")
		if firstKey == "" {
			t.Error("the first attempt had no idempotency key")
		}
		for _, req := range server.requests {
			if key := req.Header.Get("Idempotency-Key"); key != firstKey {
				t.Errorf("a retry had the key %q, not %q", key, firstKey)
			}
		}
		if waited := server.arrivals[3].Sub(server.arrivals[2]); waited < 7*time.Second {
			t.Errorf("waited %v, though told 7 s", waited)
		}
	})
}

func TestARefusalIsReturnedAtOnceAsAProblem(t *testing.T) {
	api, server := newClient(t, response{status: 409, body: `{"code":"key_taken","field":"key","detail":"key: taken"}`})
	_, err := api.Shorten(t.Context(), "example.com")
	problem, ok := errors.AsType[*client.Problem](err)
	if !ok || problem.Status != 409 || problem.Field != "key" || err.Error() != "key: taken" {
		t.Errorf("got %v, with the problem %#v", err, problem)
	}
	if len(server.requests) != 1 {
		t.Errorf("made %d requests, want 1", len(server.requests))
	}
}

func TestAURLThatJSONWouldAlterIsNotSent(t *testing.T) {
	api, server := newClient(t, response{status: 201, body: "{}"})
	_, err := api.Shorten(t.Context(), "example.com/caf\xe9")
	if err == nil || len(server.requests) > 0 {
		t.Errorf("got %v after %d requests", err, len(server.requests))
	}
}

func TestRetriesEndWhenTheirTimeIsUsedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, _ := newClient(t, response{status: 503, body: "down"})
		start := time.Now()
		_, err := api.Shorten(t.Context(), "example.com")
		if err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("got %v, want the 503", err)
		}
		if took := time.Since(start); took < 25*time.Second || took > 30*time.Second {
			t.Errorf("gave up after %v, want just under 30 s", took)
		}
	})
}

func TestRetriesEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, _ := newClient(t, response{status: 503, body: "down"})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := api.Shorten(ctx, "example.com"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestATokenIsNotAskedForAgainAfterAnAttemptThatMayHaveWorked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, server := newClient(t,
			response{status: 503, body: `{"code":"overloaded"}`},
			response{lost: true},
			response{status: 201, body: "{}"})
		_, err := api.CreateToken(t.Context(), client.TokenRequest{})
		if err == nil || len(server.requests) != 2 {
			t.Errorf("got %v after %d requests", err, len(server.requests))
		}
	})
}

func TestARemovalWhoseResponseWasLostStillSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, _ := newClient(t, response{lost: true}, response{status: 404, body: `{"code":"not_found"}`})
		if err := api.RemoveBlock(t.Context(), "1"); err != nil {
			t.Errorf("after a lost response: %v", err)
		}
		if err := api.RemoveBlock(t.Context(), "1"); err == nil {
			t.Error("removing what was not there succeeded")
		}
	})
}

func TestABatchIsSentAgainUntilItsTemporaryFailuresAreGone(t *testing.T) {
	const (
		createdA    = `{"status":201,"link":{"key":"a"}}`
		reusedA     = `{"status":200,"link":{"key":"a"}}`
		createdC    = `{"status":201,"link":{"key":"c"}}`
		invalid     = `{"status":422,"error":{"status":422}}`
		rateLimited = `{"status":429,"error":{"status":429,"retry_after":5}}`
	)
	batchOf := func(results ...string) response {
		return response{status: 200, body: `{"results":[` + strings.Join(results, ",") + `]}`}
	}
	synctest.Test(t, func(t *testing.T) {
		api, server := newClient(t, batchOf(createdA, invalid, rateLimited), batchOf(reusedA, invalid, createdC))
		results, err := api.CreateBatch(t.Context(), make([]client.CreateRequest, 3))
		if err != nil || len(server.requests) != 2 {
			t.Fatalf("got %v after %d requests", err, len(server.requests))
		}
		if waited := server.arrivals[1].Sub(server.arrivals[0]); waited < 5*time.Second {
			t.Errorf("waited %v, though told 5 s", waited)
		}
		got := [3]int{results[0].Status, results[1].Status, results[2].Status}
		if want := [3]int{201, 422, 201}; got != want {
			t.Errorf("got the statuses %v, want %v", got, want)
		}
	})
}

func TestLinksGoesOnPastAnEmptyPage(t *testing.T) {
	api, server := newClient(t,
		response{status: 200, body: `{"links":[],"next_cursor":"n"}`},
		response{status: 200, body: `{"links":[{"key":"a"}]}`})
	var keys []string
	for link, err := range api.Links(t.Context(), client.Query{Tag: "a&b"}) {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, link.Key)
	}
	if len(keys) != 1 || keys[0] != "a" {
		t.Fatalf("got the keys %q, want only a", keys)
	}
	if got := server.requests[1].URL.String(); got != "http://billet.test/api/v1/links?cursor=n&tag=a%26b" {
		t.Errorf("the second page came from %s", got)
	}
}

func TestACallerIsToldOfEachPauseAndOfTheRequestsID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fakeServer{responses: []response{
			{status: 429, body: `{"code":"rate_limited"}`, retryAfter: "7"},
			{status: 200, body: `{"results":[{"status":429,"error":{"status":429,"code":"rate_limited","retry_after":3}}]}`},
			{status: 200, body: `{"results":[{"status":409,"error":{"status":409,"code":"key_taken","request_id":"r3"}}]}`},
		}}
		var pauses []time.Duration
		api, err := client.New("http://billet.test/", "token", client.WithHTTPClient(&http.Client{Transport: server}),
			client.WithRetryNotice(func(pause time.Duration, cause error) {
				if problem, ok := errors.AsType[*client.Problem](cause); ok && problem.Status == http.StatusTooManyRequests {
					pauses = append(pauses, pause.Truncate(time.Second))
				}
			}))
		if err != nil {
			t.Fatal(err)
		}
		results, err := api.CreateBatch(t.Context(), []client.CreateRequest{{URL: "example.com"}})
		if err != nil || results[0].Error.RequestID != "r3" || !slices.Equal(pauses, []time.Duration{7 * time.Second, 3 * time.Second}) {
			t.Errorf("got %+v, %v, after the pauses %v", results, err, pauses)
		}
	})
}
