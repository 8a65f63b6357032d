package search

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/stats"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	defaultPageSize = 50
	// maxExamined is the most entries that one request looks at, and so the largest page.
	maxExamined = 1000
)

// Page is part of a list. It may be short, or empty, and still have a next.
type Page struct {
	Links []stats.Counted
	Next  string // the next page's cursor; empty at the end
}

// List returns links newest first. No edit moves a link within a list, so paging
// neither repeats nor skips one.
func (x *Index) List(ctx context.Context, caller auth.Principal, f Filter, cursor string, limit int) (Page, error) {
	if limit == 0 {
		limit = defaultPageSize
	}
	if limit < 0 || limit > maxExamined {
		return Page{}, link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", maxExamined, limit)
	}
	start, err := parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	p, err := newPlan(x.Site, caller, f)
	if err != nil {
		return Page{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()

	links, next, err := x.readPage(ctx, p, start, limit)
	if err != nil {
		return Page{}, err
	}
	var page Page
	if next != nil {
		page.Next = formatCursor(*next)
	}
	page.Links, err = x.Stats.CountAll(ctx, links)
	return page, err
}

// WalkOwner calls visit with all of an owner's links, a page at a time. It reads
// the owner's list, so its cost does not depend on the size of the site.
func (x *Index) WalkOwner(ctx context.Context, owner string, visit func([]link.Link) error) error {
	everything := plan{scope: owner, terms: []string{termAll}}
	for start := new(topOfList()); start != nil; {
		page, next, err := x.readPage(ctx, everything, *start, store.WalkPage)
		if err != nil {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		start = next
	}
	return nil
}

// readPage returns up to limit matching links that come after a position, and
// the position after which the next page starts, which is nil at the end.
func (x *Index) readPage(ctx context.Context, p plan, position store.Position, limit int) (page []link.Link, next *store.Position, err error) {
	// One link more than the page holds shows whether there is a next. If many
	// entries do not match, each read is twice as large as the last.
	readSize := limit + 1
	for examined := 0; examined < maxExamined; {
		readSize = min(readSize, maxExamined-examined)
		entries, err := x.entries(ctx, p, position, readSize)
		if err != nil {
			return nil, nil, err
		}
		refs := make([]link.Ref, len(entries))
		for i, e := range entries {
			refs[i] = e.Ref
		}
		links, err := store.ReadLinks(ctx, x.Store, refs)
		if err != nil {
			return nil, nil, err
		}
		for i, l := range links {
			// The entry may be of a create that never finished, or of the key's previous link.
			isOwnEntry := store.EntryOf(l).Compare(entries[i].Position) == 0
			if isOwnEntry && p.matches(l) {
				if len(page) == limit {
					return page, &position, nil
				}
				page = append(page, l)
			}
			position = entries[i].Position
		}
		if len(entries) < readSize {
			return page, nil, nil
		}
		examined += readSize
		readSize *= 2
	}
	return page, &position, nil
}

// entries merges the newest entries before a position from all of a plan's lists.
func (x *Index) entries(ctx context.Context, p plan, before store.Position, limit int) ([]store.Entry, error) {
	var merged []store.Entry
	for _, text := range p.terms {
		entries, err := x.Store.IndexEntries(ctx, store.Term{Scope: p.scope, Text: text}, before, limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	for _, ref := range p.refs {
		l, err := store.ZeroIfNotFound(x.Store.Link(ctx, ref))
		if err != nil {
			return nil, err
		}
		entry := store.EntryOf(l)
		if l.Exists() && entry.Compare(before) < 0 {
			merged = append(merged, entry)
		}
	}
	slices.SortFunc(merged, func(a, b store.Entry) int { return b.Compare(a.Position) })
	merged = slices.CompactFunc(merged, func(a, b store.Entry) bool { return a.Compare(b.Position) == 0 })
	return merged[:min(limit, len(merged))], nil
}

// topOfList is an hour from now, because another creator's clock may be ahead of this one's.
func topOfList() store.Position { return store.Position{At: link.Now().Add(time.Hour)} }

// A cursor is a position's id followed by its time in milliseconds.
func formatCursor(p store.Position) string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(p.ID[:], uint64(p.At.UnixMilli())))
}

func parseCursor(cursor string) (store.Position, error) {
	top := topOfList()
	if cursor == "" {
		return top, nil
	}
	invalid := link.Refuse(link.Invalid, "cursor", "is not the next_cursor of a page")
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != len(top.ID)+8 {
		return top, invalid
	}
	ms := binary.BigEndian.Uint64(raw[len(top.ID):])
	if ms == 0 || ms > uint64(top.At.UnixMilli()) {
		return top, invalid
	}
	return store.Position{At: link.FromMillis(int64(ms)), ID: link.ID(raw)}, nil
}
