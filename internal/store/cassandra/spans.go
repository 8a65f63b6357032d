package cassandra

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"billet/internal/tracing"
)

// observer tells the host policy of each attempt on a node, and makes its span. gocql reports an attempt only once it has ended.
type observer struct{ policy *hostPolicy }

// ObserveQuery implements gocql.QueryObserver.
func (o observer) ObserveQuery(ctx context.Context, q gocql.ObservedQuery) {
	o.policy.ObserveQuery(ctx, q)
	if tracing.IsRecorded(ctx) {
		addSpan(ctx, q.Host, q.Start, q.End, q.Err, q.Statement)
	}
}

// ObserveBatch implements gocql.BatchObserver.
func (o observer) ObserveBatch(ctx context.Context, b gocql.ObservedBatch) {
	o.policy.ObserveBatch(ctx, b)
	if tracing.IsRecorded(ctx) {
		addSpan(ctx, b.Host, b.Start, b.End, b.Err, b.Statements...)
	}
}

var tableInStatement = regexp.MustCompile(`\b(?:FROM|INTO|UPDATE) (\w+)`)

// addSpan names the span as OpenTelemetry's conventions do, such as "INSERT links". Values are never in a statement's text.
func addSpan(ctx context.Context, node *gocql.HostInfo, start, end time.Time, err error, statements ...string) {
	name, _, _ := strings.Cut(strings.TrimSpace(statements[0]), " ")
	if table := tableInStatement.FindStringSubmatch(statements[0]); table != nil {
		name += " " + table[1]
	}
	details := []attribute.KeyValue{
		attribute.String("db.system.name", "cassandra"),
		attribute.String("db.query.text", strings.Join(slices.Compact(slices.Sorted(slices.Values(statements))), "; ")),
		attribute.String("network.peer.address", node.ConnectAddress().String()), attribute.Int("network.peer.port", node.Port()),
		attribute.String("cassandra.coordinator.id", node.HostID()), attribute.String("cassandra.coordinator.dc", node.DataCenter()),
	}
	if len(statements) > 1 {
		name, details = "BATCH", append(details, attribute.Int("db.operation.batch.size", len(statements)))
	}
	_, span := tracing.Step(ctx, name, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(start), trace.WithAttributes(details...))
	tracing.End(span, err, trace.WithTimestamp(end))
}
