package creator

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	defaultPageSize = 50
	// maxExamined bounds the entries that one request looks at, and so a page.
	maxExamined   = 1000
	parallelReads = 16
)

// Page is part of a list. It may be short, or empty, and still have a next.
type Page struct {
	Links []Counted
	Next  string // empty at the end
}

// List returns links newest first. A link keeps its place through edits, so
// paging neither repeats nor skips one.
func (s *Service) List(ctx context.Context, caller link.Token, f Filter, cursor string, limit int) (Page, error) {
	if limit == 0 {
		limit = defaultPageSize
	}
	if limit < 0 || limit > maxExamined {
		return Page{}, link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", maxExamined, limit)
	}
	at, err := parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	p, err := s.plan(caller, f)
	if err != nil {
		return Page{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()

	links, next, err := s.page(ctx, p, at, limit)
	if err != nil {
		return Page{}, err
	}
	counted, err := s.allCounted(ctx, links)
	return Page{counted, next}, err
}

func (s *Service) page(ctx context.Context, p plan, at store.Position, limit int) (page []link.Link, next string, err error) {
	// One link more than the page shows whether there is a next.
	for left, want := maxExamined, limit+1; left > 0; left, want = left-want, 2*want {
		want = min(want, left)
		entries, err := s.entries(ctx, p, at, want)
		if err != nil {
			return nil, "", err
		}
		links, err := s.linksOf(ctx, entries)
		if err != nil {
			return nil, "", err
		}
		for i, l := range links {
			if store.EntryOf(l).Compare(entries[i].Position) == 0 && p.matches(l) {
				if len(page) == limit {
					return page, formatCursor(at), nil
				}
				page = append(page, l)
			}
			at = entries[i].Position
		}
		if len(entries) < want {
			return page, "", nil
		}
	}
	return page, formatCursor(at), nil
}

// entries merges the newest entries before a position from all of a plan's lists.
func (s *Service) entries(ctx context.Context, p plan, before store.Position, limit int) ([]store.Entry, error) {
	var merged []store.Entry
	for _, text := range p.terms {
		entries, err := s.store.IndexEntries(ctx, store.Term{Scope: p.scope, Text: text}, before, limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	for _, ref := range p.direct {
		l, err := absent(s.store.Link(ctx, ref))
		if err != nil {
			return nil, err
		}
		if e := store.EntryOf(l); l.Version > 0 && e.Compare(before) < 0 {
			merged = append(merged, e)
		}
	}
	slices.SortFunc(merged, func(a, b store.Entry) int { return b.Compare(a.Position) })
	merged = slices.CompactFunc(merged, func(a, b store.Entry) bool { return a.Compare(b.Position) == 0 })
	return merged[:min(limit, len(merged))], nil
}

// linksOf reads the row that each entry points at, or the zero Link if there is none.
func (s *Service) linksOf(ctx context.Context, entries []store.Entry) ([]link.Link, error) {
	links := make([]link.Link, len(entries))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, e := range entries {
		reads.Go(func() (err error) {
			links[i], err = absent(s.store.Link(ctx, e.Ref))
			return err
		})
	}
	return links, reads.Wait()
}

func formatCursor(p store.Position) string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(p.ID[:], uint64(p.At.UnixMilli())))
}

func parseCursor(cursor string) (store.Position, error) {
	// The top of a list lies ahead of this clock, as another creator's may.
	top := store.Position{At: link.Now().Add(time.Hour)}
	if cursor == "" {
		return top, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err == nil && len(raw) == len(top.ID)+8 {
		if ms := binary.BigEndian.Uint64(raw[len(top.ID):]); ms > 0 && ms <= uint64(top.At.UnixMilli()) {
			return store.Position{At: link.FromMillis(int64(ms)), ID: link.ID(raw)}, nil
		}
	}
	return top, link.Refuse(link.Invalid, "cursor", "is not the next_cursor of a page")
}
