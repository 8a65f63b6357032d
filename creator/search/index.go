// Package search owns finding links: the terms under which a link is indexed,
// and the lists and searches that read them.
//
// An index entry is only a hint. It is written before its link and removed after an edit,
// so every entry is checked against the link before that is shown.
//
// A list starts at List in list.go. It turns a Filter into a plan (plan.go,
// query.go), and walks the lists that the plan names (walk.go).
package search

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/creator/site"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// Store is what the index needs.
type Store interface {
	store.Index
	store.LinkReader
}

// Index adds links to the lists that they belong in, and reads those lists.
type Index struct {
	store  Store
	site   *site.View
	clicks *clicks.Reader
	log    *slog.Logger
	// maxScanned is the most summaries that one request for a list looks through.
	maxScanned int

	cutShort prometheus.Counter
}

// NewIndex returns the index of a store.
func NewIndex(s Store, view *site.View, counts *clicks.Reader, log *slog.Logger, reg prometheus.Registerer) *Index {
	metrics := promauto.With(reg)
	return &Index{
		store: s, site: view, clicks: counts, log: log, maxScanned: 20_000,
		cutShort: metrics.NewCounter(prometheus.CounterOpts{
			Name: "billet_searches_cut_short_total", Help: "Lists and searches that reached the bound of one request before their page was full.",
		}),
	}
}

// Add indexes a link that is about to be written. Indexing comes first, so that
// a crash in between cannot leave a link that no list shows.
func (x *Index) Add(ctx context.Context, l link.Link) error {
	return x.store.AddToIndex(ctx, l, termsOf(l))
}

// Update indexes the terms that an edit is about to give a link.
func (x *Index) Update(ctx context.Context, before, after link.Link) error {
	if hasMoved(before, after) {
		return x.Add(ctx, after)
	}
	added := termsOnlyOf(after, before)
	if len(added) == 0 {
		return nil
	}
	return x.store.AddToIndex(ctx, after, added)
}

// Tidy removes the entries that a link had before a write, and has no more. A failure
// leaves only hints that every list passes over, so it is logged and not returned.
func (x *Index) Tidy(ctx context.Context, before, after link.Link) {
	var err error
	if after.Deleted || hasMoved(before, after) {
		err = RemoveAll(ctx, x.store, before)
	} else if stale := termsOnlyOf(before, after); len(stale) > 0 {
		err = x.store.RemoveFromIndex(ctx, after, stale)
	}
	if err != nil {
		x.log.Warn("cannot remove a link's old entries from the index", "link", before.String(), "error", err)
	}
}

// Relisted returns l with a new place in the lists, one millisecond on. A link needs that to enter a
// list of all links for a second time, because Cassandra's removal of its first entry there is final.
func Relisted(l link.Link) link.Link {
	l.ListedAt = store.EntryOf(l).At.Add(time.Millisecond)
	return l
}

func hasMoved(before, after link.Link) bool { return !store.EntryOf(before).IsOf(after) }

// RemoveAll takes a link that has ended out of every list.
func RemoveAll(ctx context.Context, s store.Index, l link.Link) error {
	return s.RemoveFromIndex(ctx, l.NextVersion(link.ID{}), termsOf(l))
}

// termsOnlyOf returns the terms that one version of a link has, and the other lacks.
func termsOnlyOf(one, other link.Link) []store.Term {
	shared := termsOf(other)
	return slices.DeleteFunc(termsOf(one), func(t store.Term) bool { return slices.Contains(shared, t) })
}
