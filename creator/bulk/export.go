// Package bulk owns the work on many links at once: import, export, update and purge.
// The file formats are in internal/transfer.
package bulk

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/stats"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
)

const (
	// parallelWalks is on how many parts of the store an export or a purge works at once.
	parallelWalks = 4
	// maxExportParts is the most files into which an export can be split.
	maxExportParts = 100_000
)

// ExportStore is what an export needs.
type ExportStore interface {
	store.LinkWalker
	store.Claims
	store.RecordReader
	store.History
}

// Exporter writes links to a file.
type Exporter struct {
	Store     ExportStore
	Base      link.Base
	Index     *search.Index
	Stats     *stats.Reader
	Transfers *admission.Slots
}

// ExportOptions are a caller's choices.
type ExportOptions struct {
	Format transfer.Format
	Owner  string // empty for the caller's own links, or for an admin the site's
	Part   string // such as 3/16, for that share of the site's links; empty for all
}

// exportRun is one export.
type exportRun struct {
	*Exporter
	caller   auth.Principal
	format   transfer.Format
	isBackup bool

	writing sync.Mutex
	writer  *transfer.Writer
}

// Export writes an owner's links, or the site's for an admin who names no owner.
// The site's JSON Lines is a backup: it also has the deleted keys, domains, blocks,
// tokens and webhooks. After an error, what was written is not whole.
func (e *Exporter) Export(ctx context.Context, caller auth.Principal, o ExportOptions, out io.Writer) error {
	scope, err := caller.Scope(o.Owner)
	if err != nil {
		return err
	}
	if o.Format != transfer.JSONLines && o.Format != transfer.CSV {
		return link.Refuse(link.Invalid, "format", "must be jsonl or csv")
	}
	part, err := parsePart(o.Part, scope)
	if err != nil {
		return err
	}
	end, err := e.Transfers.Begin(caller.Owner)
	if err != nil {
		return err
	}
	defer end()

	r := &exportRun{
		Exporter: e, caller: caller, format: o.Format, isBackup: scope == "" && o.Format == transfer.JSONLines,
		writer: transfer.NewWriter(out, o.Format, e.Base),
	}
	if scope != "" {
		err = e.Index.WalkOwner(ctx, scope, func(page []link.Link) error { return r.writePage(ctx, page) })
	} else {
		err = r.writeSite(ctx, part)
	}
	if err != nil {
		return err
	}
	return r.writer.Finish()
}

var partShape = regexp.MustCompile(`^(\d{1,6})/(\d{1,6})$`)

func parsePart(text, scope string) (store.Part, error) {
	if text == "" {
		return store.Whole(), nil
	}
	if scope != "" {
		return store.Part{}, link.Refuse(link.Invalid, "part", "only an admin's export of every owner's links can be split")
	}
	if match := partShape.FindStringSubmatch(text); match != nil {
		number, _ := strconv.Atoi(match[1])
		parts, _ := strconv.Atoi(match[2])
		if 1 <= number && number <= parts && parts <= maxExportParts {
			return store.Part{Index: number - 1, Of: parts}, nil
		}
	}
	return store.Part{}, link.Refuse(link.Invalid, "part", "must be such as 3/16, for the third of 16 parts, of which there may be %d", maxExportParts)
}

// writeSite gives every part of a backup the domains, blocks and tokens, so that the parts can be imported in any order.
func (r *exportRun) writeSite(ctx context.Context, part store.Part) error {
	if r.isBackup {
		domains, domainsErr := readSorted(ctx, r.Store, store.Domains)
		blocks, blocksErr := readSorted(ctx, r.Store, store.Blocks)
		tokens, tokensErr := readSorted(ctx, r.Store, store.Tokens)
		if err := cmp.Or(domainsErr, blocksErr, tokensErr); err != nil {
			return err
		}
		if err := r.writer.Site(domains, blocks, tokens); err != nil {
			return err
		}
	}
	walks, walking := errgroup.WithContext(ctx)
	for _, piece := range part.Split(min(parallelWalks, r.Store.WalkParts())) {
		walks.Go(func() error {
			return r.Store.WalkLinks(walking, piece, "", func(page []link.Link, _ store.Checkpoint) error { return r.writePage(walking, page) })
		})
	}
	if err := walks.Wait(); err != nil || !r.isBackup {
		return err
	}
	hooks, err := readSorted(ctx, r.Store, store.Webhooks)
	if err != nil {
		return err
	}
	return r.writer.Webhooks(hooks)
}

func readSorted[T store.Record](ctx context.Context, s store.RecordReader, set store.Set[T]) ([]T, error) {
	records, err := set.All(ctx, s)
	slices.SortFunc(records, func(a, b T) int { return strings.Compare(a.Name(), b.Name()) })
	return records, err
}

// writePage may be called for several pages at once.
func (r *exportRun) writePage(ctx context.Context, page []link.Link) error {
	if err := r.caller.CheckStillValid(ctx); err != nil {
		return err
	}
	if !r.isBackup {
		page = slices.DeleteFunc(page, func(l link.Link) bool { return l.Deleted })
	}
	for _, l := range page {
		if err := l.CheckOptionsKnown(); err != nil {
			return err
		}
	}
	if r.format == transfer.JSONLines {
		return r.writeWithHistories(ctx, page)
	}
	counted, err := r.Stats.CountAll(ctx, page)
	if err != nil {
		return err
	}
	complete := make([]transfer.Link, len(page))
	for i, l := range counted {
		complete[i] = transfer.Link{Link: l.Link, Clicks: l.Clicks}
	}
	return r.write(complete)
}

func (r *exportRun) writeWithHistories(ctx context.Context, page []link.Link) error {
	reused, err := links.AreReused(ctx, r.Store, page)
	if err != nil {
		return err
	}
	snapshots, err := r.Stats.Clicks.Snapshots(ctx, link.IDsOf(page), clicks.WithDetail)
	if err != nil {
		return err
	}
	// Only a few histories are held at a time, because each can be large.
	for start := 0; start < len(page); start += store.ParallelReads {
		complete := make([]transfer.Link, min(store.ParallelReads, len(page)-start))
		var reads errgroup.Group
		for i := range complete {
			l, snapshot := page[start+i], snapshots[start+i]
			complete[i] = transfer.Link{Link: l, Reused: reused[start+i], Clicks: l.ImportedClicks + snapshot.Total().Clicks}
			if l.Change.Version > 0 {
				reads.Go(func() (err error) {
					complete[i].Revisions, err = revisionsOf(ctx, r.Store, l)
					return err
				})
			}
			if snapshot.Total().Visits() > 0 {
				reads.Go(func() (err error) {
					complete[i].History, err = r.Stats.Clicks.History(ctx, snapshot)
					return err
				})
			}
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		if err := r.write(complete); err != nil {
			return err
		}
	}
	return nil
}

func (r *exportRun) write(complete []transfer.Link) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	for _, l := range complete {
		if err := r.writer.Link(l); err != nil {
			return err
		}
	}
	return nil
}
