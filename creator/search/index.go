// Package search owns finding links: lists and searches, which read the store's index.
//
// An index entry is only a hint. On Cassandra it is written before its link and removed after an edit,
// so every entry is checked against the link before that is shown.
//
// A list starts at List in list.go. It turns a Filter into a plan (plan.go,
// query.go), and walks the lists that the plan names (walk.go).
package search

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/creator/site"
	"billet/internal/clicks"
	"billet/internal/store"
)

// Store is what the index needs.
type Store interface {
	store.Index
	store.LinkReader
}

// Index reads the lists that links belong in.
type Index struct {
	store  Store
	site   *site.View
	clicks *clicks.Reader
	// maxScanned is the most summaries that one request for a list looks through.
	maxScanned int

	cutShort prometheus.Counter
}

// NewIndex returns the index of a store.
func NewIndex(s Store, view *site.View, counts *clicks.Reader, reg prometheus.Registerer) *Index {
	metrics := promauto.With(reg)
	return &Index{
		store: s, site: view, clicks: counts, maxScanned: 20_000,
		cutShort: metrics.NewCounter(prometheus.CounterOpts{
			Name: "billet_searches_cut_short_total", Help: "Lists and searches that reached the bound of one request before their page was full.",
		}),
	}
}
