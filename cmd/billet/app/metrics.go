package app

import (
	"math"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"billet/internal/store/sqlite"
	"billet/internal/tracing"
)

// withMetrics counts and times h as billet_NAME_requests_total and billet_NAME_request_duration_seconds.
func (p *process) withMetrics(name, what string, h http.Handler) http.Handler {
	metrics := promauto.With(p.metrics)
	requests := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_" + name + "_requests_total", Help: "Requests to " + what + ", by status.",
	}, []string{"code"})
	// Prometheus sees no increase in a series' first sample, so the first errors would go unnoticed.
	for _, code := range []string{"200", "500", "503"} {
		requests.WithLabelValues(code)
	}
	latency := metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "billet_" + name + "_request_duration_seconds", Help: "Time taken by " + what + " to answer.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 16),
	}, nil)
	latency.WithLabelValues()
	return promhttp.InstrumentHandlerCounter(requests, promhttp.InstrumentHandlerDuration(latency, h, promhttp.WithExemplarFromContext(tracing.Exemplar)))
}

// watchDisk exports what SQLite takes of its disk, and what is left.
func (p *process) watchDisk(s *sqlite.Store) {
	gauge := func(name, help string, pick func(sqlite.Usage) int64) {
		promauto.With(p.metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			usage, err := s.Usage()
			if err != nil {
				return math.NaN()
			}
			return float64(pick(usage))
		})
	}
	gauge("billet_sqlite_database_bytes", "Size of the SQLite database.", func(u sqlite.Usage) int64 { return u.Database })
	gauge("billet_sqlite_log_bytes", "Size of SQLite's write-ahead log.", func(u sqlite.Usage) int64 { return u.Log })
	gauge("billet_disk_free_bytes", "Free space on the disk of the data folder.", func(u sqlite.Usage) int64 { return u.Free })
}
