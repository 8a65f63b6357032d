package search

import (
	"context"
	"slices"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// gatherPageSize is how many links Gather holds with their options at once.
	gatherPageSize = 500
	// maxCutShort is how often one Gather may reach the bound of a list's request before it stops.
	maxCutShort = 5
)

// Gathering asks for the newest links of a list, however many pages of List those would take.
type Gathering struct {
	Filter
	// Keep, unless it is nil, is one more condition. It may look only at what a store.Summary has.
	Keep   func(link.Link) bool
	Cursor string // where to start; empty for the top of the list
	Most   int
}

// Gather returns links newest first, and without their options, to save memory. The
// cursor with which to go on is empty if there are no more.
func (x *Index) Gather(ctx context.Context, caller auth.Principal, g Gathering) (links []link.Link, next string, err error) {
	p, err := x.newPlan(caller, g.Filter, gatherPageSize)
	if err != nil {
		return nil, "", err
	}
	if g.Keep != nil {
		p.conditions = append(p.conditions, g.Keep)
	}
	next = g.Cursor
	for cutShort := 0; len(links) < g.Most && cutShort < maxCutShort; {
		start, err := parseCursor(next)
		if err != nil {
			return nil, "", err
		}
		page, progress, err := x.readPage(ctx, p, start.movedTo(g.top()), g.CreatedFrom, min(gatherPageSize, g.Most-len(links)))
		if err != nil {
			return nil, "", err
		}
		for _, l := range page {
			l.Options = link.Options{}
			links = append(links, l)
		}
		if next = progress.Next; next == "" {
			break
		}
		if !progress.SearchedBackTo.IsZero() {
			cutShort++
		}
	}
	// A search that reached its bound has added some older links early.
	slices.SortFunc(links, func(a, b link.Link) int { return store.EntryOf(b).Compare(store.EntryOf(a).Position) })
	return links, next, nil
}

// CursorAfter continues a list with the links that are older than l.
func CursorAfter(l link.Link) string {
	position := store.EntryOf(l).Position
	return cursor{all: position, whole: position}.String()
}

// HasTag reports whether l has the tag, in any case.
func HasTag(l link.Link, tag string) bool { return hasTag(tag)(l) }
