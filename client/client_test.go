package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/client"
)

// script answers each request with its next line, as "status body". A line
// "lost" stands for an answer that never arrived.
type script struct {
	lines    []string
	requests []*http.Request
	times    []time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	line := s.lines[min(len(s.requests), len(s.lines)-1)]
	s.requests, s.times = append(s.requests, r), append(s.times, time.Now())
	if line == "lost" {
		return nil, io.ErrUnexpectedEOF
	}
	w := httptest.NewRecorder()
	var status int
	if _, err := fmt.Sscan(line, &status); err != nil {
		return nil, err
	}
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "7")
	}
	w.WriteHeader(status)
	_, err := w.WriteString(line[3:])
	return w.Result(), err
}

func play(t *testing.T, lines []string, test func(*testing.T, *client.Client, *script)) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{lines: lines}
		c, err := client.New("http://billet.test/", "token", client.WithHTTPClient(&http.Client{Transport: s}))
		if err != nil {
			t.Fatal(err)
		}
		test(t, c, s)
	})
}

func TestARetryKeepsItsIdempotencyKeyAndObeysRetryAfter(t *testing.T) {
	play(t, []string{"lost", "502 <html>", `429 {"code":"rate_limited"}`, `201 {"key":"a"}`}, func(t *testing.T, c *client.Client, s *script) {
		l, err := c.Create(t.Context(), client.CreateRequest{URL: "example.com", Reuse: new(false)})
		if l.Key != "a" || len(s.requests) != 4 {
			t.Fatalf("got %+v, %v after %d requests", l, err, len(s.requests))
		}
		for _, r := range s.requests {
			if key := r.Header.Get("Idempotency-Key"); key == "" || key != s.requests[0].Header.Get("Idempotency-Key") {
				t.Errorf("a try had the key %q", key)
			}
		}
		if waited := s.times[3].Sub(s.times[2]); waited < 7*time.Second {
			t.Errorf("waited %v, though told 7 s", waited)
		}
	})
}

func TestARefusalIsReturnedAtOnceAsAProblem(t *testing.T) {
	play(t, []string{`409 {"code":"key_taken","field":"key","detail":"key: taken"}`}, func(t *testing.T, c *client.Client, s *script) {
		_, err := c.Shorten(t.Context(), "example.com")
		if p, ok := errors.AsType[*client.Problem](err); !ok || p.Status != 409 || p.Field != "key" || err.Error() != "key: taken" || len(s.requests) != 1 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
	})
}

func TestAURLThatJSONWouldAlterIsNotSent(t *testing.T) {
	play(t, []string{"201 {}"}, func(t *testing.T, c *client.Client, s *script) {
		if _, err := c.Shorten(t.Context(), "example.com/caf\xe9"); err == nil || len(s.requests) > 0 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
	})
}

func TestRetriesEndWithTheirBudgetOrTheContext(t *testing.T) {
	play(t, []string{"503 down"}, func(t *testing.T, c *client.Client, _ *script) {
		start := time.Now()
		_, err := c.Shorten(t.Context(), "example.com")
		if took := time.Since(start); err == nil || !strings.Contains(err.Error(), "503") || took < 25*time.Second || took > 30*time.Second {
			t.Errorf("got %v after %v", err, took)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.Shorten(ctx, "example.com"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestATokenIsNotAskedForAgainAfterATryThatMayHaveWorked(t *testing.T) {
	play(t, []string{`503 {"code":"overloaded"}`, "lost", "201 {}"}, func(t *testing.T, c *client.Client, s *script) {
		if _, err := c.CreateToken(t.Context(), client.TokenRequest{}); err == nil || len(s.requests) != 2 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
	})
}

func TestARemovalThatFindsItsOwnWorkSucceeds(t *testing.T) {
	play(t, []string{"lost", `404 {"code":"not_found"}`}, func(t *testing.T, c *client.Client, _ *script) {
		if err := c.RemoveBlock(t.Context(), "1"); err != nil {
			t.Errorf("after a lost answer: %v", err)
		}
		if err := c.RemoveBlock(t.Context(), "1"); err == nil {
			t.Error("removing what was never there succeeded")
		}
	})
}

func TestABatchIsSentAgainUntilItsPassingFailuresAreGone(t *testing.T) {
	const bad, busy = `{"status":422,"error":{"status":422}}`, `{"status":429,"error":{"status":429,"retry_after":5}}`
	play(t, []string{
		`200 {"results":[{"status":201,"link":{"key":"a"}},` + bad + `,` + busy + `]}`,
		`200 {"results":[{"status":200,"link":{"key":"a"}},` + bad + `,{"status":201,"link":{"key":"c"}}]}`,
	}, func(t *testing.T, c *client.Client, s *script) {
		results, err := c.CreateBatch(t.Context(), make([]client.CreateRequest, 3))
		if err != nil || len(s.requests) != 2 || s.times[1].Sub(s.times[0]) < 5*time.Second {
			t.Fatalf("got %v after requests at %v", err, s.times)
		}
		if got := [3]int{results[0].Status, results[1].Status, results[2].Status}; got != [3]int{201, 422, 201} {
			t.Errorf("got %v", got)
		}
	})
}

func TestLinksGoesOnPastAnEmptyPage(t *testing.T) {
	play(t, []string{`200 {"links":[],"next_cursor":"n"}`, `200 {"links":[{"key":"a"}]}`}, func(t *testing.T, c *client.Client, s *script) {
		var keys string
		for l, err := range c.Links(t.Context(), client.Query{Tag: "a&b"}) {
			if keys += l.Key; err != nil {
				t.Fatal(err)
			}
		}
		if got := s.requests[1].URL.String(); keys != "a" || got != "http://billet.test/api/v1/links?cursor=n&tag=a%26b" {
			t.Errorf("got %q, the last from %s", keys, got)
		}
	})
}
