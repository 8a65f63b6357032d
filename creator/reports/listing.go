package reports

import (
	"cmp"
	"context"
	"slices"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/search"
	"billet/internal/folding"
	"billet/internal/link"
)

// This file makes lists that have numbered pages, a total, or an order of their own. The index
// knows only "newest first" and no sizes, so these read their links, up to MaxLinks as a report does.

// ListQuery asks for a part of a list.
type ListQuery struct {
	search.Filter
	// Keep, unless it is nil, is one more condition. It may look only at what a store.Summary has.
	Keep func(link.Link) bool
	// Order is nil for newest first. Any other needs the whole list.
	Order func(a, b link.Counted) int
	// Cursor is the Next of an earlier Listing. Offset counts from there.
	Cursor        string
	Offset, Limit int
	// CountTo is how many links to read, if the page needs fewer, only to learn the list's length.
	CountTo int
}

// Listing is a part of a list.
type Listing struct {
	Links []link.Counted // with their options, and all the clicks that they ever had
	// Found is the length of the list if it is Complete, and otherwise as much of it as was seen.
	Found    int
	Complete bool
	Next     string // the cursor of what follows, in a list that is newest first; empty at the end
}

// List returns the links from Offset on. It refuses those that lie past MaxLinks.
func (r *Reporter) List(ctx context.Context, caller auth.Principal, q ListQuery) (Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*admission.WorkTimeout)
	defer cancel()
	if q.Order != nil {
		all, err := r.AllLinks(ctx, caller, q.Filter, q.Keep)
		if err != nil {
			return Listing{}, err
		}
		slices.SortStableFunc(all, q.Order)
		page, err := r.withOptions(ctx, Part(all, q.Offset, q.Limit))
		return Listing{Links: page, Found: len(all), Complete: true}, err
	}

	// One link past the page shows that there is another page.
	most := min(max(q.Offset+q.Limit+1, q.CountTo), r.MaxLinks)
	found, next, err := r.Index.Gather(ctx, caller, search.Gathering{Filter: q.Filter, Keep: q.Keep, Cursor: q.Cursor, Most: most})
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Found: len(found), Complete: next == "", Next: next}
	if !listing.Complete && q.Offset+q.Limit >= r.MaxLinks {
		return Listing{}, link.Refuse(link.OverLimit, "page", "must end before link %d of a longer list; narrow the list by its dates", r.MaxLinks)
	}
	if end := q.Offset + q.Limit; end < len(found) {
		listing.Next = search.CursorAfter(found[end-1])
	}
	counted, err := r.Clicks.CountAll(ctx, Part(found, q.Offset, q.Limit))
	if err != nil {
		return Listing{}, err
	}
	listing.Links, err = r.withOptions(ctx, counted)
	return listing, err
}

// Part returns up to limit items from an offset on.
func Part[Item any](items []Item, offset, limit int) []Item {
	items = items[min(offset, len(items)):]
	return items[:min(limit, len(items))]
}

// AllLinks returns a whole list, newest first and without options, or refuses. Keep is as in ListQuery.
func (r *Reporter) AllLinks(ctx context.Context, caller auth.Principal, f search.Filter, keep func(link.Link) bool) ([]link.Counted, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*admission.WorkTimeout)
	defer cancel()
	found, next, err := r.Index.Gather(ctx, caller, search.Gathering{Filter: f, Keep: keep, Most: r.MaxLinks})
	if err != nil {
		return nil, err
	}
	if next != "" {
		return nil, link.Refuse(link.OverLimit, "", "there are too many links to go through: one request counts or sorts at most %d", r.MaxLinks)
	}
	return r.Clicks.CountAll(ctx, found)
}

// Count returns l with all the visits that it ever had. It leaves permissions to whoever found l.
func (r *Reporter) Count(ctx context.Context, l link.Link) (link.Counted, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	return r.Clicks.Count(ctx, l)
}

// withOptions reads the links of a page again. It leaves out one that has since been deleted or handed over.
func (r *Reporter) withOptions(ctx context.Context, page []link.Counted) ([]link.Counted, error) {
	refs := make([]link.Ref, len(page))
	for i, l := range page {
		refs[i] = l.Ref
	}
	current, err := r.Store.LinksAt(ctx, refs)
	if err != nil {
		return nil, err
	}
	var whole []link.Counted
	for i, l := range current {
		if l.ID == page[i].ID && l.Owner == page[i].Owner && !l.Deleted {
			whole = append(whole, link.Counted{Link: l, Count: page[i].Count})
		}
	}
	return whole, nil
}

// CountedTag is a tag, and the sum of its links.
type CountedTag struct {
	Name  string
	Links int
	link.Count
}

// Tags adds up the links of each tag, or refuses. The tags are in alphabetical order, each spelt as on its newest link.
func (r *Reporter) Tags(ctx context.Context, caller auth.Principal) ([]CountedTag, error) {
	tagged, err := r.AllLinks(ctx, caller, search.Filter{}, func(l link.Link) bool { return len(l.Tags) > 0 })
	if err != nil {
		return nil, err
	}
	var tags []CountedTag
	places := map[string]int{} // in tags, by folded name
	for _, l := range tagged {
		// A link may have one tag in two spellings.
		counted := map[string]bool{}
		for _, name := range l.Tags {
			folded := folding.Fold(name)
			if _, seen := places[folded]; !seen {
				places[folded], tags = len(tags), append(tags, CountedTag{Name: name})
			}
			if !counted[folded] {
				tags[places[folded]].Links++
				tags[places[folded]].Add(l.Count)
			}
			counted[folded] = true
		}
	}
	slices.SortFunc(tags, func(a, b CountedTag) int { return cmp.Compare(folding.Fold(a.Name), folding.Fold(b.Name)) })
	return tags, nil
}
