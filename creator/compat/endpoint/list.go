package endpoint

import (
	"cmp"
	"context"
	"sync"

	"billet/creator/search"
	"billet/internal/link"
	"billet/internal/store"
)

// MaxPage is the highest number that a page can have.
const MaxPage = 1_000_000_000

// Listing is a numbered page of links.
type Listing struct {
	store.Found
	// Total is the length of the list if it IsCounted. Otherwise that is too long to count, and it covers this page and one link more.
	Total     int64
	IsCounted bool
}

// List finds a page and the list's length, side by side.
func (s Services) List(ctx context.Context, call *Call, f search.Filter, p store.Paging) (listing Listing, err error) {
	selection, err := s.Index.Select(ctx, call.Caller, f)
	if err != nil {
		return listing, err
	}
	var countErr error
	var counting sync.WaitGroup
	counting.Go(func() { listing.Total, countErr = selection.Count(ctx) })
	found, err := selection.Find(ctx, p)
	counting.Wait()
	listing.Found, listing.IsCounted = found, countErr == nil
	if !link.HasCause(countErr, link.TooManyLinks) {
		return listing, cmp.Or(err, countErr)
	}
	if listing.Total = int64(p.Offset + len(found.Links)); found.Next != (store.Cursor{}) {
		listing.Total++
	}
	return listing, err
}

// Part returns up to limit items from an offset on.
func Part[Item any](items []Item, offset, limit int) []Item {
	items = items[min(offset, len(items)):]
	return items[:min(limit, len(items))]
}
