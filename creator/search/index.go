// Package search owns finding links: the terms under which a link is indexed,
// and the lists and searches that read them.
//
// An index entry is only a hint. It is written before its link and never removed,
// so every entry is checked against the link when it is read.
package search

import (
	"context"
	"slices"

	"billet/creator/site"
	"billet/creator/stats"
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
	Store Store
	Site  *site.View
	Stats *stats.Reader
}

// Add indexes a link that is about to be written. Indexing comes first, so that
// a crash in between cannot leave a link that no list shows.
func (x *Index) Add(ctx context.Context, l link.Link) error {
	return x.Store.AddToIndex(ctx, store.EntryOf(l), termsOf(l))
}

// Update indexes the terms that an edit is about to give a link.
func (x *Index) Update(ctx context.Context, before, after link.Link) error {
	indexed := termsOf(before)
	added := slices.DeleteFunc(termsOf(after), func(t store.Term) bool { return slices.Contains(indexed, t) })
	if len(added) == 0 {
		return nil
	}
	return x.Store.AddToIndex(ctx, store.EntryOf(after), added)
}
