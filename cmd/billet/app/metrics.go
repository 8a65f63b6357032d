package app

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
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
	return promhttp.InstrumentHandlerCounter(requests, promhttp.InstrumentHandlerDuration(latency, h))
}
