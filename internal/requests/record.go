// Package requests owns how an operator finds a request: its id, its span, and the one line that is logged
// if it is refused, fails, or changes many links. A creator's listener and the ticket service's have it; a redirector's does not.
//
// A line never has the request's URL or a refusal's message, since both can quote a secret.
package requests

import (
	"context"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"billet/internal/link"
)

// IDHeader carries a request's id, to Billet and back.
const IDHeader = "X-Request-Id"

// Record is what is known of one request. It travels in the context, and is safe for concurrent use.
type Record struct {
	ID string

	mu            sync.Mutex
	operation     string
	caller, owner string
	refusal       *link.Error // nil if there is none
	fault         error       // Billet's own failure, which the refusal stands for
	// These are nil unless the request works on many links.
	changed, refused map[string]int64 // by action, and by code
}

type recordKey struct{}

// Of returns the Record of a request. Outside one, what is put in the Record is lost.
func Of(ctx context.Context) *Record {
	if r, found := ctx.Value(recordKey{}).(*Record); found {
		return r
	}
	return new(Record)
}

// SetOperation names what was asked for. Without it, the name is the pattern of the request's route.
func (r *Record) SetOperation(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.operation = name
}

// SetCaller takes a token's id or a person's address, and the owner that they act for.
func (r *Record) SetCaller(id, owner string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.caller, r.owner = id, owner
}

// Refuse records an error, and returns what the caller is told of it, which has no driver's text.
func (r *Record) Refuse(err error) *link.Error {
	refusal, isFault := link.Refusal(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	// The first fault explains whatever follows it.
	if r.fault == nil {
		r.refusal = refusal
		if isFault {
			r.fault = err
		}
	}
	return refusal
}

// IsRefused reports whether Refuse was called.
func (r *Record) IsRefused() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refusal != nil
}

// WorksOnMany has the request's changes counted in one line, where each would have its own.
func (r *Record) WorksOnMany() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed, r.refused = map[string]int64{}, map[string]int64{}
	}
}

// CountChange reports false, and does nothing, unless the request works on many links.
func (r *Record) CountChange(action string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed != nil {
		r.changed[action]++
	}
	return r.changed != nil
}

// CountRefusal is Refuse for one of many links. It must follow WorksOnMany.
func (r *Record) CountRefusal(err error) *link.Error {
	refusal, isFault := link.Refusal(err)
	if isFault {
		r.Refuse(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refused != nil {
		r.refused[string(refusal.Code)]++
	}
	return refusal
}

// ownField matches the names of Billet's fields. A refusal may also name a field that the caller made up, which could be anything.
var ownField = regexp.MustCompile(`^[a-z_]{1,30}(\[\d{1,4}\]|\.[a-z_]{1,30}){0,4}$`)

// details are those of a line, beside the status, code and time. Its caller holds the lock.
func (r *Record) details() (details []slog.Attr) {
	if r.refusal != nil && ownField.MatchString(r.refusal.Field) {
		details = append(details, slog.String("field", r.refusal.Field))
	}
	details = append(details, groupOf("changed", r.changed), groupOf("refused", r.refused))
	if r.fault != nil {
		details = append(details, slog.String("error", r.fault.Error()))
	} else if r.refusal != nil && r.refusal.Reason != nil {
		details = append(details, slog.String("error", r.refusal.Reason.Error()))
	}
	return details
}

func groupOf(name string, counts map[string]int64) slog.Attr {
	var members []slog.Attr
	for _, member := range slices.Sorted(maps.Keys(counts)) {
		members = append(members, slog.Int64(member, counts[member]))
	}
	return slog.GroupAttrs(name, members...)
}

// WithIDs adds the ids of the request and of its trace to each line that is logged with a request's context.
func WithIDs(h slog.Handler) slog.Handler { return withIDs{h} }

type withIDs struct{ slog.Handler }

func (h withIDs) Handle(ctx context.Context, line slog.Record) error {
	if r, found := ctx.Value(recordKey{}).(*Record); found {
		line.AddAttrs(slog.String("request_id", r.ID))
	}
	if span := trace.SpanContextFromContext(ctx); span.IsSampled() {
		line.AddAttrs(slog.String("trace_id", span.TraceID().String()))
	}
	return h.Handler.Handle(ctx, line)
}

func (h withIDs) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withIDs{h.Handler.WithAttrs(attrs)}
}
func (h withIDs) WithGroup(name string) slog.Handler { return withIDs{h.Handler.WithGroup(name)} }
