// Package stats owns each link's total of clicks, and the first release's overview of
// an owner or the site. Anything over a range of time is in package reports.
package stats

import (
	"context"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// maxCandidates is the most links that an overview reads to fill its top list.
const maxCandidates = 1000

// Counted is a link with its clicks, which leave out bots.
type Counted struct {
	link.Link
	Clicks int64
}

// Reader reads statistics. A method that takes links leaves permissions to whoever found them.
type Reader struct {
	Store  store.LinkReader
	Clicks *clicks.Reader
}

// Count returns l with all of its clicks, imported ones included.
func (r *Reader) Count(ctx context.Context, l link.Link) (Counted, error) {
	total, err := r.Clicks.Total(ctx, l.ID)
	return Counted{l, total.Clicks + l.ImportedClicks}, err
}

// CountAll is Count for many links.
func (r *Reader) CountAll(ctx context.Context, links []link.Link) ([]Counted, error) {
	snapshots, err := r.Clicks.Snapshots(ctx, link.IDsOf(links), clicks.WithoutDetail)
	if err != nil {
		return nil, err
	}
	counted := make([]Counted, len(links))
	for i, l := range links {
		counted[i] = Counted{l, snapshots[i].Total().Clicks + l.ImportedClicks}
	}
	return counted, nil
}

// Overview is an owner's visits, or the site's.
type Overview struct {
	link.Count
	Owner  string // empty for the site
	Series []clicks.Point
	Top    []Counted // with their clicks in the period, which may be too low
}

// Overview covers the last days, today included, and names up to limit links.
// An admin who names no owner gets the site's.
func (r *Reader) Overview(ctx context.Context, caller auth.Principal, owner string, days, limit int) (Overview, error) {
	scope, err := caller.Scope(owner)
	if err != nil {
		return Overview{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	totals, err := r.Clicks.Overview(ctx, scope, days)
	if err != nil {
		return Overview{}, err
	}
	top, err := r.topLinks(ctx, totals, limit)
	if err != nil {
		return Overview{}, err
	}
	return Overview{Count: totals.Count, Owner: scope, Series: totals.Series, Top: top}, nil
}

// topLinks reads the most clicked links until it has limit of them. A deleted
// link counts towards the totals, but is not named.
func (r *Reader) topLinks(ctx context.Context, totals clicks.Overview, limit int) (top []Counted, err error) {
	candidates := totals.TopLinks[:min(len(totals.TopLinks), maxCandidates)]
	for len(candidates) > 0 && len(top) < limit {
		refs := make([]link.Ref, min(len(candidates), limit-len(top)))
		for i := range refs {
			refs[i] = candidates[i].Ref
		}
		links, err := r.Store.LinksAt(ctx, refs)
		if err != nil {
			return nil, err
		}
		for i, l := range links {
			if l.ID == candidates[i].ID && !l.Deleted {
				top = append(top, Counted{l, candidates[i].Clicks})
			}
		}
		candidates = candidates[len(refs):]
	}
	return top, nil
}
