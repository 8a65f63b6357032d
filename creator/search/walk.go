package search

import (
	"context"
	"slices"
	"sync"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	// maxExamined is the most entries that one request takes from lists without
	// summaries, where each costs a read of its link. It is also the largest page.
	maxExamined = 1000
	// maxEntriesAtOnce and maxLinksAtOnce bound a request's memory.
	maxEntriesAtOnce = 2000
	maxLinksAtOnce   = 500
	// maxWalkTime ends a request with what it has found, well before it would time
	// out. It takes a slow store, or thousands of links that have no summary.
	maxWalkTime = 5 * time.Second
)

// walk goes back in time through the index, for one request.
type walk struct {
	*Index
	scope    string
	notOlder time.Time // the walk ends at entries from before this; zero for none
	stopAt   time.Time

	position store.Position // every entry down to this one has been dealt with
	ended    bool           // there is nothing older
}

func (x *Index) newWalk(scope string, from store.Position, notOlder time.Time) *walk {
	return &walk{Index: x, scope: scope, notOlder: notOlder, position: from, stopAt: time.Now().Add(maxWalkTime)}
}

// goal is what a walk is looking for.
type goal struct {
	wanted condition
	needed int // how many more links
	found  func(link.Link)
}

// take returns up to limit links of a source that are wanted.
func (w *walk) take(ctx context.Context, from source, wanted condition, limit int) (links []link.Link, err error) {
	err = w.run(ctx, from, &goal{wanted, limit, func(l link.Link) { links = append(links, l) }})
	return links, err
}

// run goes on until the goal needs no more, the source ends, or the request reaches a bound.
func (w *walk) run(ctx context.Context, from source, g *goal) error {
	ctx, stopReadingAhead := context.WithCancel(ctx)
	defer stopReadingAhead()
	// Most lists fill their page from the first read. If few entries match, the reads grow quickly.
	size, left := min(g.needed, from.maxEntries), from.maxEntries
	read := w.prepareRead(ctx, from, w.position, size)
	for size > 0 && g.needed > 0 {
		entries, err := read()
		if err != nil {
			return err
		}
		sourceEnds := len(entries) < size
		left -= size
		size = min(8*size, left, maxEntriesAtOnce)
		if !sourceEnds && size > 0 {
			read = w.prepareRead(ctx, from, entries[len(entries)-1].Position, size)
			// In a long search, the store reads on while these entries are examined.
			if len(entries) > maxExamined {
				readAhead := read
				go func() { _, _ = readAhead() }() // the loop's next turn gets the result
			}
		}
		for len(entries) > 0 && g.needed > 0 {
			if entries, err = w.examineSome(ctx, entries, g); err != nil || time.Now().After(w.stopAt) {
				return err
			}
		}
		if sourceEnds {
			w.ended = g.needed > 0
			return nil
		}
	}
	return nil
}

// prepareRead returns a function that reads entries at its first call, and gives every call that result.
func (w *walk) prepareRead(ctx context.Context, from source, before store.Position, limit int) func() ([]store.Entry, error) {
	return sync.OnceValues(func() ([]store.Entry, error) { return w.readEntries(ctx, from, before, limit) })
}

// examineSome deals with the first few entries, and returns the rest. It reads only
// the links that are wanted by their summaries, and those that have none.
func (w *walk) examineSome(ctx context.Context, entries []store.Entry, g *goal) (rest []store.Entry, err error) {
	var candidates []store.Entry
	var last store.Position
	likely := 0
	for len(entries) > 0 && len(candidates) < maxLinksAtOnce && likely < max(g.needed, store.ParallelReads) {
		entry := entries[0]
		entries, last = entries[1:], entry.Position
		summarized, known := entry.Summarized()
		switch {
		case !known:
			candidates = append(candidates, entry)
		case !summarized.Deleted && g.wanted(summarized):
			candidates = append(candidates, entry)
			likely++
		}
	}
	refs := make([]link.Ref, len(candidates))
	for i, e := range candidates {
		refs[i] = e.Ref
	}
	links, err := w.store.LinksAt(ctx, refs)
	if err != nil {
		return nil, err
	}
	for i, l := range links {
		inScope := w.scope == "" || l.Owner == w.scope
		if !candidates[i].IsOf(l) || !inScope || l.Deleted || !g.wanted(l) {
			continue
		}
		g.found(l)
		g.needed--
		if g.needed == 0 {
			last = candidates[i].Position
			break
		}
	}
	w.position = last
	return entries, nil
}

// readEntries merges the newest entries before a position from all of a source's lists. It returns
// fewer than limit only if there are no more.
func (w *walk) readEntries(ctx context.Context, from source, before store.Position, limit int) ([]store.Entry, error) {
	var merged []store.Entry
	for _, text := range from.terms {
		entries, err := w.store.IndexEntries(ctx, store.Term{Scope: w.scope, Text: text}, before, limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	for _, ref := range from.refs {
		l, err := store.ZeroIfNotFound(w.store.Link(ctx, ref))
		if err != nil {
			return nil, err
		}
		if entry := store.EntryOf(l); l.Exists() && entry.Compare(before) < 0 {
			merged = append(merged, entry)
		}
	}
	slices.SortFunc(merged, func(a, b store.Entry) int { return b.Compare(a.Position) })
	merged = slices.CompactFunc(merged, func(a, b store.Entry) bool { return a.Compare(b.Position) == 0 })
	merged = slices.DeleteFunc(merged, func(e store.Entry) bool { return e.At.Before(w.notOlder) })
	return merged[:min(limit, len(merged))], nil
}
