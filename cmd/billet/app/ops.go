package app

import (
	"errors"
	"io"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (p *process) newRegistry() *prometheus.Registry {
	reg := prometheus.NewRegistry()
	reg.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	build := Build()
	promauto.With(reg).NewGauge(prometheus.GaugeOpts{
		Name: "billet_build_info", Help: "Always 1; the labels name this build.",
		ConstLabels: prometheus.Labels{"version": build.Version, "commit": build.Commit},
	}).Set(1)
	promauto.With(reg).NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_ready", Help: "Whether /readyz succeeds."}, func() float64 {
		if p.ready() != nil {
			return 0
		}
		return 1
	})
	return reg
}

func (p *process) opsHandler(hasTraces bool) http.Handler {
	mux := http.NewServeMux()
	// Exemplars need the OpenMetrics format.
	mux.Handle("GET /metrics", promhttp.HandlerFor(p.metrics, promhttp.HandlerOpts{EnableOpenMetrics: hasTraces}))
	mux.Handle("GET /healthz", probe(func() error { return nil }))
	mux.Handle("GET /readyz", probe(p.ready))
	mux.HandleFunc("GET /checks", p.answerChecks)
	mux.HandleFunc("GET /domains/allowed", p.answerDomainAllowed)
	// pprof's cmdline is left out, because flags can hold secrets.
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}

func (p *process) ready() error {
	switch p.phase.Load() {
	case starting:
		return errors.New("starting")
	case stopping:
		return errors.New("stopping")
	}
	for _, check := range p.readyChecks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n") // fails only if the prober has left
	}
}
