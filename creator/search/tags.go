package search

import (
	"context"
	"maps"
	"slices"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/folding"
	"billet/internal/link"
)

// TagPage has the tags of some links, in alphabetical order. A later page has
// those of older links, and may name some again.
type TagPage struct {
	Names []string
	Progress
}

// Tags lists the tags that are in use, going back from a cursor. Tags that differ
// only by case are one tag, spelt as on the newest link.
func (x *Index) Tags(ctx context.Context, caller auth.Principal, owner, cursorText string) (TagPage, error) {
	// Reading tags costs less for each link than matching a text.
	return x.readTags(ctx, caller, owner, cursorText, 5*x.maxScanned, maxExamined)
}

// RecentTags is like Tags, but quick enough for every page of a list: it looks only at the newest links.
func (x *Index) RecentTags(ctx context.Context, caller auth.Principal, owner string) (TagPage, error) {
	const maxEntries, maxLinks = 500, 20
	return x.readTags(ctx, caller, owner, "", maxEntries, maxLinks)
}

// readTags looks through up to maxEntries summaries, and reads a link, up to
// maxLinks, only to confirm a tag that it has not seen yet.
func (x *Index) readTags(ctx context.Context, caller auth.Principal, owner, cursorText string, maxEntries, maxLinks int) (TagPage, error) {
	scope, err := caller.Scope(owner)
	if err != nil {
		return TagPage{}, err
	}
	start, err := parseCursor(cursorText)
	if err != nil {
		return TagPage{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()

	spellings := map[string]string{} // by folded name
	isNew := func(tag string) bool { return spellings[folding.Fold(tag)] == "" }
	w := x.newWalk(scope, start.all, time.Time{})
	err = w.run(ctx, allLinks(maxEntries), &goal{
		needed: maxLinks,
		wanted: func(l link.Link) bool { return slices.ContainsFunc(l.Tags, isNew) },
		found: func(l link.Link) {
			for _, tag := range l.Tags {
				if isNew(tag) {
					spellings[folding.Fold(tag)] = tag
				}
			}
		},
	})
	var page TagPage
	for _, folded := range slices.Sorted(maps.Keys(spellings)) {
		page.Names = append(page.Names, spellings[folded])
	}
	if !w.ended {
		page.Progress = Progress{Next: start.movedTo(w.position).String(), SearchedBackTo: w.position.At}
	}
	return page, err
}

// SameTag reports whether two tags are one, as they are if they differ only by case.
func SameTag(a, b string) bool { return folding.Fold(a) == folding.Fold(b) }
