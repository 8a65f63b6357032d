// Package bulk owns the work on many links at once: import, export and purge.
// The file formats are in internal/transfer.
package bulk

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/stats"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
)

// ExportStore is what an export needs.
type ExportStore interface {
	store.LinkWalker
	store.Claims
	store.RecordReader
}

// Exporter writes links to a file.
type Exporter struct {
	Store     ExportStore
	Base      link.Base
	Index     *search.Index
	Stats     *stats.Reader
	Transfers *admission.Transfers
}

// Export writes an owner's links, or the site's for an admin who names no owner.
// The site's JSON Lines is a backup: it also has the deleted keys, domains, blocks
// and tokens. After an error, what was written is not whole.
func (e *Exporter) Export(ctx context.Context, caller auth.Principal, owner string, format transfer.Format, out io.Writer) error {
	scope, err := caller.Scope(owner)
	if err != nil {
		return err
	}
	if format != transfer.JSONLines && format != transfer.CSV {
		return link.Refuse(link.Invalid, "format", "must be jsonl or csv")
	}
	end, err := e.Transfers.Begin(caller.Owner)
	if err != nil {
		return err
	}
	defer end()

	w := transfer.NewWriter(out, format, e.Base)
	isBackup := scope == "" && format == transfer.JSONLines
	if isBackup {
		if err := e.writeSite(ctx, w); err != nil {
			return err
		}
	}
	err = e.walk(ctx, scope, func(page []link.Link) error {
		if err := caller.CheckStillValid(ctx); err != nil {
			return err
		}
		if !isBackup {
			page = slices.DeleteFunc(page, func(l link.Link) bool { return l.Deleted })
		}
		return e.writeLinks(ctx, w, page, format)
	})
	if err != nil {
		return err
	}
	return w.Finish()
}

func (e *Exporter) walk(ctx context.Context, scope string, visit func(page []link.Link) error) error {
	if scope != "" {
		return e.Index.WalkOwner(ctx, scope, visit)
	}
	return e.Store.WalkLinks(ctx, func(page []link.Link, _ float64) error { return visit(page) })
}

func (e *Exporter) writeSite(ctx context.Context, w *transfer.Writer) error {
	domains, domainsErr := readSorted(ctx, e.Store, store.Domains)
	blocks, blocksErr := readSorted(ctx, e.Store, store.Blocks)
	tokens, tokensErr := readSorted(ctx, e.Store, store.Tokens)
	if err := cmp.Or(domainsErr, blocksErr, tokensErr); err != nil {
		return err
	}
	return w.Site(domains, blocks, tokens)
}

func readSorted[T store.Record](ctx context.Context, s store.RecordReader, set store.Set[T]) ([]T, error) {
	records, err := set.All(ctx, s)
	slices.SortFunc(records, func(a, b T) int { return strings.Compare(a.Name(), b.Name()) })
	return records, err
}

// writeLinks works on a few links at a time, because each one's click history can be large.
func (e *Exporter) writeLinks(ctx context.Context, w *transfer.Writer, page []link.Link, format transfer.Format) error {
	for chunk := range slices.Chunk(page, 2*store.ParallelReads) {
		complete := make([]transfer.Link, len(chunk))
		var reads errgroup.Group
		reads.SetLimit(store.ParallelReads)
		for i, l := range chunk {
			reads.Go(func() (err error) {
				complete[i], err = e.withClicks(ctx, l, format)
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for _, l := range complete {
			if err := w.Link(l); err != nil {
				return err
			}
		}
	}
	return nil
}

// withClicks adds what the format holds beside the link's row: the click total,
// and for JSON Lines also the history and whether the link is reused.
func (e *Exporter) withClicks(ctx context.Context, l link.Link, format transfer.Format) (out transfer.Link, err error) {
	if err := l.CheckOptionsKnown(); err != nil {
		return out, err
	}
	if format == transfer.CSV {
		counted, err := e.Stats.Count(ctx, l)
		return transfer.Link{Link: l, Clicks: counted.Clicks}, err
	}
	out = transfer.Link{Link: l, Clicks: l.ImportedClicks}
	if out.History, err = e.Stats.Clicks.History(ctx, l.ID); err != nil {
		return out, err
	}
	for _, day := range out.History {
		out.Clicks += day.Count().Clicks
	}
	out.Reused, err = links.IsReused(ctx, e.Store, l)
	return out, err
}
