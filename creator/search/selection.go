package search

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

// Selection is all the links that match a Filter, for work that must not miss one.
type Selection struct {
	index  *Index
	plan   plan
	filter Filter
}

// Select checks a filter, and reads nothing yet.
func (x *Index) Select(caller auth.Principal, f Filter) (Selection, error) {
	p, err := x.newPlan(caller, f, defaultPageSize)
	return Selection{x, p, f}, err
}

// Scope is the links' owner, or empty for the whole site.
func (s Selection) Scope() string { return s.plan.scope }

// Domain is that of the links as it is stored, if the filter named one.
func (s Selection) Domain() (domain string, named bool) { return s.plan.domain, s.plan.hasDomain }

// Links returns the links, unless finding them means going through more than limit. It learns
// that from the index alone, before it reads any link. To save memory, they come without their options.
func (s Selection) Links(ctx context.Context, limit int) (links []link.Link, withinLimit bool, err error) {
	for _, from := range s.plan.completeSources() {
		isShort, err := s.hasAtMost(ctx, from, limit)
		if err != nil {
			return nil, false, err
		}
		if isShort {
			err = s.walk(ctx, from, admission.Unpaced, func(page []link.Link) error {
				for _, l := range page {
					l.Options = link.Options{}
					links = append(links, l)
				}
				return nil
			})
			return links, true, err
		}
	}
	return nil, false, nil
}

func (s Selection) hasAtMost(ctx context.Context, from source, limit int) (bool, error) {
	w := s.index.newWalk(s.plan.scope, topOfList(), time.Time{})
	for left := limit + 1; left > 0; {
		size := min(left, maxEntriesAtOnce)
		entries, err := w.readEntries(ctx, from, w.position, size)
		if err != nil || len(entries) < size {
			return true, err
		}
		w.position, left = entries[size-1].Position, left-size
	}
	return false, nil
}

// Walk calls visit with the links, newest first, a page at a time. A page may be empty.
func (s Selection) Walk(ctx context.Context, pace admission.Pace, visit func([]link.Link) error) error {
	return s.walk(ctx, s.plan.sources[0], pace, visit)
}

// StillHas reports whether a link that Walk gave matches as it is now.
func (s Selection) StillHas(l link.Link) bool {
	return !l.Deleted && (s.plan.scope == "" || l.Owner == s.plan.scope) && s.plan.matches(l)
}

// walk calls visit with a source's matches, a page at a time.
func (s Selection) walk(ctx context.Context, from source, pace admission.Pace, visit func([]link.Link) error) error {
	from.maxEntries = s.index.maxScanned
	for position := s.filter.top(); ; {
		var w *walk
		var page []link.Link
		err := pace(ctx, func() (err error) {
			w = s.index.newWalk(s.plan.scope, position, s.filter.CreatedFrom)
			page, err = w.take(ctx, from, s.plan.matches, store.WalkPage)
			return err
		})
		if err != nil {
			return err
		}
		if err := visit(page); err != nil || w.ended {
			return err
		}
		position = w.position
	}
}

// WalkOwner calls visit with all of an owner's links, a page at a time. It reads
// the owner's list, so its cost does not depend on the size of the site.
func (x *Index) WalkOwner(ctx context.Context, owner string, pace admission.Pace, visit func([]link.Link) error) error {
	return Selection{index: x, plan: plan{scope: owner}}.walk(ctx, allLinks(x.maxScanned), pace, visit)
}
