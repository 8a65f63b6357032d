package search

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

const defaultPageSize = 50

// Page is part of a list. It may be short, or empty, and still have a next.
type Page struct {
	Links []link.Counted
	Progress
}

// Progress says how far a request got.
type Progress struct {
	Next string // the cursor with which to go on; empty at the end
	// SearchedBackTo is zero unless the request stopped at its bound. It has then
	// looked through the links created since this time.
	SearchedBackTo time.Time
}

// List returns links newest first. No edit moves a link within a list (but see store.NewChange), so paging
// neither repeats nor skips one.
//
// There is one exception to that order. A search that stops at its bound adds older
// links that match a whole term, and later pages then leave those out.
func (x *Index) List(ctx context.Context, caller auth.Principal, f Filter, cursorText string, limit int) (Page, error) {
	if limit == 0 {
		limit = defaultPageSize
	}
	if limit < 0 || limit > maxExamined {
		return Page{}, link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", maxExamined, limit)
	}
	start, err := parseCursor(cursorText)
	if err != nil {
		return Page{}, err
	}
	if !f.CreatedTo.IsZero() {
		start = start.movedTo(f.top())
	}
	p, err := x.newPlan(caller, f, limit)
	if err != nil {
		return Page{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()

	links, progress, err := x.readPage(ctx, p, start, f.CreatedFrom, limit)
	if err != nil {
		return Page{}, err
	}
	counted, err := x.clicks.CountAll(ctx, links)
	return Page{counted, progress}, err
}

func (x *Index) readPage(ctx context.Context, p plan, start cursor, notOlder time.Time, limit int) ([]link.Link, Progress, error) {
	isNewMatch := func(l link.Link) bool {
		wasShown := store.EntryOf(l).Compare(start.whole) >= 0 && p.whole.match(l)
		return !wasShown && p.matches(l)
	}
	var links []link.Link
	w := x.newWalk(p.scope, start.all, notOlder)
	for _, from := range p.sources {
		// One link more than the page holds shows whether there is a next.
		found, err := w.take(ctx, from, isNewMatch, limit+1-len(links))
		if err != nil {
			return nil, Progress{}, err
		}
		links = append(links, found...)
		if len(links) > limit {
			next := start.movedTo(store.EntryOf(links[limit-1]).Position)
			return links[:limit], Progress{Next: next.String()}, nil
		}
		if w.ended {
			return links, Progress{}, nil
		}
	}

	x.cutShort.Inc()
	next := start.movedTo(w.position)
	w = x.newWalk(p.scope, next.whole, notOlder)
	found, err := w.take(ctx, p.whole.source, func(l link.Link) bool { return p.whole.match(l) && p.matches(l) }, limit-len(links))
	next.whole = w.position
	return append(links, found...), Progress{Next: next.String(), SearchedBackTo: next.all.At}, err
}
