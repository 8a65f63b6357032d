package ticket

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"billet/internal/tracing"
)

// avoidFor is how long a server that failed is tried last.
const avoidFor = 5 * time.Second

// failover spreads calls round robin over interchangeable servers, and moves on to
// the next when one fails. Client uses it for ticket services, and MySQL for MySQL
// servers. A server is known by its index in names.
type failover struct {
	kind    string        // of the servers, which names their spans
	names   []string      // for logs and errors
	timeout time.Duration // for one call to one server
	log     *slog.Logger

	rotation   atomic.Uint32  // goes up with each call, and picks its first server
	avoidUntil []atomic.Int64 // in Unix nanoseconds; 0 if the server's last call succeeded
}

// serverCall does something on the server with the given index.
type serverCall func(ctx context.Context, server int) error

func newFailover(kind string, names []string, timeout time.Duration, log *slog.Logger) *failover {
	return &failover{kind: kind, names: names, timeout: timeout, log: log, avoidUntil: make([]atomic.Int64, len(names))}
}

// callAny tries one server after another until a call succeeds.
func (f *failover) callAny(ctx context.Context, call serverCall) error {
	var errs []error
	for _, server := range f.serversForNextCall() {
		err := f.callOne(ctx, server, call)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// serversForNextCall returns every server, with those that failed recently last.
func (f *failover) serversForNextCall() []int {
	first := int(f.rotation.Add(1) % uint32(len(f.names)))
	now := time.Now().UnixNano()
	var healthy, avoided []int
	for i := range f.names {
		server := (first + i) % len(f.names)
		if f.avoidUntil[server].Load() > now {
			avoided = append(avoided, server)
		} else {
			healthy = append(healthy, server)
		}
	}
	return append(healthy, avoided...)
}

// callOne calls one server. It logs only when that server stops or starts working.
func (f *failover) callOne(ctx context.Context, server int, call serverCall) error {
	ctx, span := tracing.Step(ctx, f.kind, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attribute.String("billet.source", f.names[server])))
	callCtx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	err := call(callCtx, server)
	tracing.End(span, err)
	if err == nil {
		wasDown := f.avoidUntil[server].Swap(0) != 0
		if wasDown {
			f.log.InfoContext(ctx, "ticket source is back", "source", f.names[server])
		}
		return nil
	}
	// If the caller gave up, the failure says nothing about the server.
	if ctx.Err() == nil {
		wasUp := f.avoidUntil[server].Swap(time.Now().Add(avoidFor).UnixNano()) == 0
		if wasUp {
			f.log.WarnContext(ctx, "ticket source failed", "source", f.names[server], "error", err)
		}
	}
	return fmt.Errorf("%s: %w", f.names[server], err)
}

// isUp reports whether the last call to a server succeeded.
func (f *failover) isUp(server int) bool { return f.avoidUntil[server].Load() == 0 }
