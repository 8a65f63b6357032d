package index

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// These bound one step of a walk, and so a request's memory. Both take about as long.
const (
	maxSummariesAtOnce = 4000
	maxLinksAtOnce     = 500
)

// walk goes back in time through a query's matches.
type walk struct {
	*Finder
	query   *store.Query
	sources []source
	// withClicks gives each match its Count.
	withClicks bool

	position store.Position // every entry down to this one has been dealt with
	ended    bool           // there is nothing older
	turn     int
	size     int // of the next step
	examined int
	// readAhead, unless it is nil, has the next step's entries.
	readAhead func() ([]Entry, error)
	matches   []link.Counted
}

// newWalk starts after a position, or at the top if that is zero. Its first step takes size entries.
func (f *Finder) newWalk(q *store.Query, sources []source, after store.Position, size int) *walk {
	// Another creator's clock may be ahead of this one's.
	top := store.Position{At: link.Now().Add(time.Hour)}
	if !q.To.IsZero() {
		// Stored times are whole milliseconds, so a finer one is rounded up.
		top = older(top, store.Position{At: q.To.Add(time.Millisecond - 1).Truncate(time.Millisecond)})
	}
	return &walk{Finder: f, query: q, sources: sources, withClicks: q.Clicked != nil, position: older(top, cmp.Or(after, top)), size: size}
}

func older(a, b store.Position) store.Position {
	if a.Compare(b) < 0 {
		return a
	}
	return b
}

// step returns the next few matches, newest first, or none. They may be only as
// much of their links as a summary has, and the next step overwrites them.
func (w *walk) step(ctx context.Context) ([]link.Counted, error) {
	from := w.sources[w.turn%len(w.sources)]
	size := min(w.size, maxLinksAtOnce)
	if from.hasSummaries() {
		size = min(w.size, maxSummariesAtOnce)
	}
	read := w.readAhead
	if read == nil {
		read = w.prepareRead(ctx, from, size)
	}
	entries, err := read()
	if err != nil {
		return nil, err
	}
	if w.ended = len(entries) < size; !w.ended {
		w.position = entries[size-1].Position
	}
	w.turn, w.examined = w.turn+1, w.examined+len(entries)
	// Most lists fill their page from the first step. If few entries match, the steps grow quickly.
	if w.turn%len(w.sources) == 0 {
		w.size = min(8*w.size, maxSummariesAtOnce)
	}
	// In a long walk, the server reads on while these entries are examined.
	if w.readAhead = nil; len(w.sources) == 1 && size == maxSummariesAtOnce && !w.ended {
		next := w.prepareRead(ctx, from, size)
		w.readAhead = next
		go func() { _, _ = next() }() // the next step gets the result
	}
	if err := w.examine(ctx, entries); err != nil || !w.withClicks {
		return w.matches, err
	}
	if err := w.addClicks(ctx, w.matches); err != nil || w.query.Clicked == nil {
		return w.matches, err
	}
	return slices.DeleteFunc(w.matches, func(l link.Counted) bool { return !w.query.MatchesClicks(l.Count) }), nil
}

// prepareRead returns a function that reads entries at its first call, and gives every call that result.
func (w *walk) prepareRead(ctx context.Context, from source, limit int) func() ([]Entry, error) {
	before := w.position
	return sync.OnceValues(func() ([]Entry, error) { return w.readEntries(ctx, from, before, limit) })
}

// readEntries merges the newest entries before a position from all of a source's lists. It returns
// fewer than limit only if there are no more.
func (w *walk) readEntries(ctx context.Context, from source, before store.Position, limit int) ([]Entry, error) {
	var merged []Entry
	for _, text := range from.terms {
		entries, err := w.Tables.Entries(ctx, termIn(w.query.Owner, text), before, w.query.From, limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	links, err := w.Tables.LinksAt(ctx, slices.DeleteFunc(slices.Clone(from.refs), func(ref link.Ref) bool { return ref.Key == "" }))
	for _, l := range links {
		if entry := EntryOf(&l); l.Exists() && entry.Compare(before) < 0 {
			merged = append(merged, entry)
		}
	}
	merged = NewestFirst(merged)
	return merged[:min(limit, len(merged))], err
}

// NewestFirst sorts entries, and drops repeats.
func NewestFirst(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return b.Compare(a.Position) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Compare(b.Position) == 0 })
}

// examine sets the matches. It reads only the links whose summaries say too little.
func (w *walk) examine(ctx context.Context, entries []Entry) error {
	q := w.query
	needsVisitsSpent := q.NotUsedUp || q.State != "" && q.State != link.Deleted
	var unknown []Entry
	var l link.Link
	w.matches = w.matches[:0]
	for _, entry := range entries {
		if entry.Summary != "" {
			entry.summarized(q.Owner, &l)
		}
		switch {
		case entry.IsGap():
		case entry.Summary == "" || l.MaxVisits > 0 && needsVisitsSpent:
			unknown = append(unknown, entry)
		case q.Matches(&l):
			w.matches = append(w.matches, link.Counted{Link: l})
		}
	}
	for some := range slices.Chunk(unknown, maxLinksAtOnce) {
		links, err := w.readMatches(ctx, q, some)
		if err != nil {
			return err
		}
		w.matches = append(w.matches, links...)
	}
	if len(unknown) > 0 && len(unknown) < len(entries) {
		slices.SortFunc(w.matches, func(a, b link.Counted) int { return store.PositionOf(&b.Link).Compare(store.PositionOf(&a.Link)) })
	}
	return nil
}

// readMatches returns the entries' whole links, if they match as they are now.
func (f *Finder) readMatches(ctx context.Context, q *store.Query, entries []Entry) (matches []link.Counted, err error) {
	refs := make([]link.Ref, len(entries))
	for i, e := range entries {
		refs[i] = e.Ref
	}
	links, err := f.Tables.LinksAt(ctx, refs)
	for i := range links {
		// The key may have another link by now.
		if l := &links[i]; l.ID == entries[i].ID && q.Matches(l) {
			matches = append(matches, link.Counted{Link: *l})
		}
	}
	return matches, err
}

func (f *Finder) addClicks(ctx context.Context, links []link.Counted) error {
	ids := make([]link.ID, len(links))
	for i := range links {
		ids[i] = links[i].ID
	}
	counts, err := f.Tables.Visits(ctx, ids)
	for i := range links {
		links[i].Count = counts[ids[i]]
		links[i].Clicks += links[i].ImportedClicks
	}
	return err
}
