package requests_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"billet/internal/link"
	"billet/internal/requests"
)

// server runs each request's work as the test says.
type server struct {
	log     strings.Builder
	metrics *prometheus.Registry
	handler http.Handler
	work    func(*requests.Record)
}

func newServer() *server {
	s := &server{metrics: prometheus.NewRegistry()}
	work := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { s.work(requests.Of(r.Context())) })
	s.handler = requests.Handler(work, slog.New(requests.WithIDs(slog.NewTextHandler(&s.log, nil))), s.metrics)
	return s
}

// serve returns what was logged.
func (s *server) serve(ctx context.Context, work func(*requests.Record)) string {
	before := s.log.Len()
	s.work = work
	s.handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	return s.log.String()[before:]
}

func refusing(caller string) func(*requests.Record) {
	return func(r *requests.Record) {
		r.SetCaller(caller, "shop")
		r.Refuse(link.Refuse(link.KeyTaken, "key", "is taken"))
	}
}

func TestAFloodIsSampledAndCountedAndHidesNoOtherTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer()
		for range 1000 {
			s.serve(t.Context(), refusing("flood"))
		}
		if line := s.serve(t.Context(), refusing("other")); strings.Count(s.log.String(), "\n") != 61 || !strings.Contains(line, "lines_left_out=940") {
			t.Errorf("the last line is %q, of %d", line, strings.Count(s.log.String(), "\n"))
		}
		for caller := range 1000 {
			s.serve(t.Context(), refusing(fmt.Sprint(caller)))
		}
		if lines := strings.Count(s.log.String(), "\n"); lines != 600 {
			t.Errorf("many callers have %d lines", lines)
		}
		want := "# HELP billet_log_lines_left_out_total Refusals and failures that were not logged, because there were too many.\n# TYPE billet_log_lines_left_out_total counter\n" +
			"billet_log_lines_left_out_total{kind=\"failure\"} 0\nbillet_log_lines_left_out_total{kind=\"refusal\"} 1401\n"
		if err := testutil.GatherAndCompare(s.metrics, strings.NewReader(want)); err != nil {
			t.Error(err)
		}

		failure := s.serve(t.Context(), func(r *requests.Record) { r.Refuse(errors.New("no quorum")) })
		change := s.serve(t.Context(), func(r *requests.Record) { r.WorksOnMany(); r.CountChange("link_created") })
		time.Sleep(time.Minute)
		if again := s.serve(t.Context(), refusing("flood")); !strings.Contains(failure, `level=ERROR msg="request failed"`) || !strings.Contains(failure, `error="no quorum"`) || change == "" || again == "" {
			t.Errorf("got %q, %q and %q", failure, change, again)
		}
	})
}

func TestACallerWhoLeavesIsNoFailure(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	leave()
	if line := newServer().serve(ctx, func(r *requests.Record) { r.Refuse(ctx.Err()) }); !strings.Contains(line, "level=INFO") || !strings.Contains(line, "code=caller_left") {
		t.Errorf("got %q", line)
	}
}

func TestAPanicIsLoggedUnderItsRequestAndEndsTheAnswer(t *testing.T) {
	s := newServer()
	defer func() {
		err, _ := recover().(error)
		if line := s.log.String(); !errors.Is(err, http.ErrAbortHandler) || !strings.Contains(line, "status=500") || !strings.Contains(line, "panic: oops") || !strings.Contains(line, "request_id=") {
			t.Errorf("got %v and %q", err, line)
		}
	}()
	s.serve(t.Context(), func(*requests.Record) { panic("oops") })
}
