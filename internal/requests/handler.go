package requests

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"billet/internal/tracing"
)

// plainID matches the ids that Billet takes from a caller, such as a UUID.
var plainID = regexp.MustCompile(`^[A-Za-z0-9._:-]{1,64}$`)

type handler struct {
	next               http.Handler
	log                *slog.Logger
	refusals, failures *sampler
}

// Handler gives each request to next an id, a Record and a span, and logs its line.
func Handler(next http.Handler, log *slog.Logger, reg prometheus.Registerer) http.Handler {
	return &handler{next: next, log: log, refusals: newSampler("refusal", reg), failures: newSampler("failure", reg)}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	record := &Record{ID: r.Header.Get(IDHeader)}
	if !plainID.MatchString(record.ID) {
		record.ID = strings.ToLower(rand.Text()[:16])
	}
	w.Header().Set(IDHeader, record.ID)
	ctx, span := tracing.Begin(tracing.Join(r.Context(), r.Header), "request", trace.SpanKindServer)
	r = r.WithContext(context.WithValue(ctx, recordKey{}, record))
	answer := &statusWriter{ResponseWriter: w}
	defer func() {
		// net/http would log a panic with the caller's address, and without the id.
		panicked := recover()
		if err, _ := panicked.(error); panicked != nil && !errors.Is(err, http.ErrAbortHandler) {
			record.Refuse(fmt.Errorf("panic: %v\n%s", panicked, debug.Stack()))
			answer.status = http.StatusInternalServerError
		}
		h.finish(r, record, span, cmp.Or(answer.status, http.StatusOK), time.Since(began))
		if panicked != nil {
			panic(http.ErrAbortHandler)
		}
	}()
	h.next.ServeHTTP(answer, r)
}

func (h *handler) finish(r *http.Request, record *Record, span trace.Span, status int, took time.Duration) {
	record.mu.Lock()
	defer record.mu.Unlock()
	operation := cmp.Or(record.operation, r.Pattern, "unknown")
	code := record.code(status, r.Context().Err() != nil)
	// A 501 is a correct answer of the other shorteners' APIs.
	failed := record.fault != nil || status >= 500 && status != http.StatusNotImplemented && code != callerLeft

	if span.IsRecording() {
		span.SetName(operation)
		span.SetAttributes(attribute.Int("http.response.status_code", status), attribute.String("billet.request_id", record.ID),
			attribute.String("billet.caller", record.caller), attribute.String("billet.owner", record.owner), attribute.String("billet.code", code))
		if failed {
			span.SetStatus(codes.Error, code)
		}
		span.End()
	}

	level, message, sampler := slog.LevelInfo, "request refused", h.refusals
	switch {
	case failed:
		level, message, sampler = slog.LevelError, "request failed", h.failures
	case code == "" && len(record.changed)+len(record.refused) == 0:
		return
	case code == "":
		message = "request for many links"
	}
	line := []slog.Attr{slog.String("operation", operation), slog.String("caller", record.caller), slog.String("owner", record.owner), slog.Int("status", status)}
	if code != "" {
		line = append(line, slog.String("code", code))
	}
	line = append(append(line, slog.Float64("took_ms", float64(took.Microseconds())/1000)), record.details()...)
	// A change is always logged.
	if len(record.changed) == 0 {
		admitted, leftOut := sampler.admit(record.caller, code)
		if !admitted {
			return
		}
		if leftOut > 0 {
			line = append(line, slog.Int("lines_left_out", leftOut))
		}
	}
	h.log.LogAttrs(r.Context(), level, message, line...)
}

// callerLeft is the code of a request whose caller stopped waiting, and so got no answer.
const callerLeft = "caller_left"

// code is empty for a request that succeeded.
func (r *Record) code(status int, isCancelled bool) string {
	switch {
	case r.refusal != nil && r.fault == nil && isCancelled && r.refusal.RetryAfter > 0:
		return callerLeft // what it waited for was broken off
	case r.refusal != nil:
		return string(r.refusal.Code)
	case status >= 400:
		return strings.ToLower(strings.ReplaceAll(http.StatusText(status), " ", "_"))
	}
	return ""
}

// statusWriter notes the status of an answer. It is zero if that was left to net/http.
type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap is for http.ResponseController.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
