// Package tracing owns OpenTelemetry's traces: sending them, and making spans.
//
// A trace starts with Begin, at a request, an uncached redirect, a webhook's post or a part of a job. Step
// adds to a trace and never starts one, so the polling that every process does all day makes no spans.
//
// No span may hold a token, a password, a visitor's address or a target's path. So a span has
// a statement's text and never its values, and a refusal's code and never its message.
package tracing

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"billet/internal/link"
)

// MaxSteps is the most spans below one Begin. An import would have millions, which would crowd out every other trace.
const MaxSteps = 250

// root is a span that Begin made. It travels in the context.
type root struct {
	trace.Span
	tracer trace.Tracer
	steps  atomic.Int64
}

type rootKey struct{}

func (r *root) End(options ...trace.SpanEndOption) {
	if leftOut := r.steps.Load() - MaxSteps; leftOut > 0 {
		r.SetAttributes(attribute.Int64("billet.spans_left_out", leftOut))
	}
	r.Span.End(options...)
}

// Begin starts a trace, or joins the one that Join found.
func Begin(ctx context.Context, name string, kind trace.SpanKind) (context.Context, trace.Span) {
	tracer := otel.Tracer("billet")
	ctx, span := tracer.Start(ctx, name, trace.WithSpanKind(kind))
	if !span.IsRecording() {
		return ctx, span
	}
	r := &root{Span: span, tracer: tracer}
	return context.WithValue(ctx, rootKey{}, r), r
}

// IsRecorded reports whether ctx is part of a trace that will be sent.
func IsRecorded(ctx context.Context) bool { return ctx.Value(rootKey{}) != nil }

// Step starts a span if ctx is part of a trace. Otherwise it costs next to nothing.
func Step(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	r, isRecorded := ctx.Value(rootKey{}).(*root)
	if !isRecorded || r.steps.Add(1) > MaxSteps {
		return ctx, noop.Span{}
	}
	return r.tracer.Start(ctx, name, options...)
}

// End ends a span, as failed unless err is nil.
func End(span trace.Span, err error, options ...trace.SpanEndOption) {
	if refusal, isRefusal := errors.AsType[*link.Error](err); isRefusal {
		span.SetStatus(codes.Error, string(refusal.Code))
	} else if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End(options...)
}

// Join returns a context in which Begin goes on with the trace of a request's traceparent header.
func Join(ctx context.Context, header http.Header) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(header))
}

// PassOn puts the trace in the headers of a request to another of Billet's processes.
func PassOn(ctx context.Context, header http.Header) {
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
}

// Exemplar names the trace for a histogram's sample. It is nil unless that trace will be sent.
func Exemplar(ctx context.Context) prometheus.Labels {
	if !IsRecorded(ctx) {
		return nil
	}
	return prometheus.Labels{"trace_id": trace.SpanContextFromContext(ctx).TraceID().String()}
}

// Observe adds a sample to a histogram, with its Exemplar.
func Observe(ctx context.Context, histogram prometheus.Observer, seconds float64) {
	histogram.(prometheus.ExemplarObserver).ObserveWithExemplar(seconds, Exemplar(ctx))
}
