package redirector

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics holds each counter ready, since finding one by label costs more than a look-up.
type metrics struct {
	statuses                         []int
	answers                          []prometheus.Counter // by place in statuses
	hits, misses, knownMisses, stale prometheus.Counter
	loads                            prometheus.Histogram
}

func newMetrics(reg prometheus.Registerer, c *cache) metrics {
	factory := promauto.With(reg)
	answers := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_redirect_requests_total", Help: "Requests for short URLs, by the status of the answer.",
	}, []string{"code"})
	lookups := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_cache_lookups_total", Help: "Look-ups in the link cache: hit, miss, known_missing, or stale (served although the store could not confirm it).",
	}, []string{"result"})
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_cache_links", Help: "Links in the cache."},
		func() float64 { return float64(c.links.EstimatedSize()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "billet_cache_bytes", Help: "Estimated memory of the cached links."},
		func() float64 { return float64(c.links.WeightedSize()) })
	m := metrics{
		statuses: []int{302, 301, 307, 308, 404, 410, 200, 405, 503},
		hits:     lookups.WithLabelValues("hit"), misses: lookups.WithLabelValues("miss"),
		knownMisses: lookups.WithLabelValues("known_missing"), stale: lookups.WithLabelValues("stale"),
		loads: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "billet_cache_load_duration_seconds", Help: "Time taken to read a link from the store.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
		}),
	}
	for _, status := range m.statuses {
		m.answers = append(m.answers, answers.WithLabelValues(strconv.Itoa(status)))
	}
	return m
}

func (m *metrics) answered(status int) {
	if i := slices.Index(m.statuses, status); i >= 0 {
		m.answers[i].Inc()
	}
}
