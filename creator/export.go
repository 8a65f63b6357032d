package creator

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
)

// Export writes an owner's links, or the site's for an admin who names no owner.
// The site's JSON Lines also has its deleted keys, domains, blocks and tokens.
// After an error, what was written is not whole.
func (s *Service) Export(ctx context.Context, caller link.Token, owner string, format transfer.Format, out io.Writer) error {
	scope, err := scopeOf(caller, owner)
	if err != nil {
		return err
	}
	if format != transfer.JSONLines && format != transfer.CSV {
		return link.Refuse(link.Invalid, "format", "must be jsonl or csv")
	}
	leave, err := s.transfers.enter(caller.Owner)
	if err != nil {
		return err
	}
	defer leave()

	w, backup := transfer.NewWriter(out, format, s.base), scope == "" && format == transfer.JSONLines
	write := func(page []link.Link) error {
		page = slices.DeleteFunc(page, func(l link.Link) bool { return l.Deleted && !backup })
		return cmp.Or(s.stillValid(ctx, caller), s.exportLinks(ctx, w, page, format))
	}
	if backup {
		err = s.exportSite(ctx, w)
	}
	if err == nil && scope == "" {
		err = s.store.WalkLinks(ctx, func(page []link.Link, _ float64) error { return write(page) })
	} else if err == nil {
		err = s.walkOwner(ctx, scope, write)
	}
	if err != nil {
		return err
	}
	return w.Finish()
}

// walkOwner goes by the index, so that an owner's export costs what their links do, not the site's.
func (s *Service) walkOwner(ctx context.Context, owner string, visit func([]link.Link) error) error {
	for cursor := ""; ; {
		at, err := parseCursor(cursor)
		if err != nil {
			return err
		}
		page, next, err := s.page(ctx, plan{scope: owner, terms: []string{termAll}}, at, store.WalkPage)
		if err == nil {
			err = visit(page)
		}
		if cursor = next; err != nil || next == "" {
			return err
		}
	}
}

func (s *Service) exportSite(ctx context.Context, w *transfer.Writer) error {
	domains, domainsErr := sortedSet(ctx, s.store, store.Domains)
	blocks, blocksErr := sortedSet(ctx, s.store, store.Blocks)
	tokens, tokensErr := sortedSet(ctx, s.store, store.Tokens)
	if err := cmp.Or(domainsErr, blocksErr, tokensErr); err != nil {
		return err
	}
	return w.Site(domains, blocks, tokens)
}

func sortedSet[T store.Record](ctx context.Context, s store.Reader, set store.Set[T]) ([]T, error) {
	records, err := set.All(ctx, s)
	slices.SortFunc(records, func(a, b T) int { return strings.Compare(a.Name(), b.Name()) })
	return records, err
}

// exportLinks holds the histories of only a few links at once.
func (s *Service) exportLinks(ctx context.Context, w *transfer.Writer, page []link.Link, format transfer.Format) error {
	for some := range slices.Chunk(page, 2*parallelReads) {
		out := make([]transfer.Link, len(some))
		var reads errgroup.Group
		reads.SetLimit(parallelReads)
		for i, l := range some {
			reads.Go(func() (err error) {
				out[i], err = s.exported(ctx, l, format)
				return err
			})
		}
		err := reads.Wait()
		for i := 0; i < len(out) && err == nil; i++ {
			err = w.Link(out[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) exported(ctx context.Context, l link.Link, format transfer.Format) (out transfer.Link, err error) {
	if out.Link, out.Clicks = l, l.ImportedClicks; format == transfer.CSV {
		counted, err := s.counted(ctx, l)
		out.Clicks = counted.Clicks
		return out, err
	}
	if out.History, err = s.clicks.History(ctx, l.ID); err != nil {
		return out, err
	}
	for _, day := range out.History {
		out.Clicks += day.Count().Clicks
	}
	if l.Generated() {
		var claim link.Claim
		claim, err = absent(s.store.Claim(ctx, reuseName(l.Owner, l.RequestDigest)))
		out.Reused = claim.LinkID == l.ID
	}
	return out, err
}
