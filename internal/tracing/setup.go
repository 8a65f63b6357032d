package tracing

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"
)

// lastExportTimeout is how long a collector that is away can hold up a stop.
const lastExportTimeout = 2 * time.Second

// Exporter sends this process's spans to a collector.
type Exporter struct{ provider *sdk.TracerProvider }

// StartExporter turns traces on if OpenTelemetry's environment variables ask for them, and otherwise returns nil.
func StartExporter(ctx context.Context, role, version string, log *slog.Logger, reg prometheus.Registerer) (*Exporter, error) {
	failures := promauto.With(reg).NewCounter(prometheus.CounterOpts{
		Name: "billet_trace_export_errors_total", Help: "Batches of spans that the collector did not take.",
	})
	if !isAskedFor(log) {
		return nil, nil
	}
	sometimes := rate.Sometimes{Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		failures.Inc()
		sometimes.Do(func() { log.Warn("cannot send traces", "error", err) })
	}))
	otel.SetLogger(logr.FromSlogHandler(messagesOnly{log.Handler()}))

	otlp, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	process, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithHost(),
		resource.WithAttributes(attribute.String("service.name", "billet-"+role), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		log.Warn("traces will lack some of their resource's attributes", "error", err)
	}
	// The batcher drops spans when its queue is full, so no request waits for the collector.
	e := &Exporter{sdk.NewTracerProvider(sdk.WithBatcher(otlp), sdk.WithResource(process))}
	otel.SetTracerProvider(e.provider)
	log.Info("sending traces")
	return e, nil
}

// isAskedFor reads the standard variables that the Go SDK leaves to its user.
func isAskedFor(log *slog.Logger) bool {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter := cmp.Or(strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")), "default")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "default" && setting("ENDPOINT") == "":
		return false
	case exporter != "default" && !strings.Contains(exporter, "otlp"), setting("PROTOCOL") == "grpc":
		// A platform may set these for every program, so they must not keep Billet from starting.
		log.Warn("traces are off, because Billet sends them only as OTLP over HTTP; see OTEL_TRACES_EXPORTER and OTEL_EXPORTER_OTLP_PROTOCOL")
		return false
	}
	return true
}

// Close sends the last spans. Losing them does not make a stop fail.
func (e *Exporter) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), lastExportTimeout)
	defer cancel()
	if err := e.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
	return nil
}

// messagesOnly drops the details of the SDK's complaints. Those about OTEL_EXPORTER_OTLP_HEADERS quote it, and it holds the collector's secret.
type messagesOnly struct{ slog.Handler }

func (h messagesOnly) Handle(ctx context.Context, r slog.Record) error {
	return h.Handler.Handle(ctx, slog.NewRecord(r.Time, r.Level, "OpenTelemetry: "+r.Message, r.PC))
}
