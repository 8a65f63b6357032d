package index

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"billet/internal/folding"
	"billet/internal/link"
	"billet/internal/store"
)

// Tables is what a Finder reads.
type Tables interface {
	store.LinkReader
	// Entries returns a list's newest entries that come strictly before a position, and are
	// not older than a time. It returns fewer than limit only if there are no more. Some may be a Gap.
	Entries(ctx context.Context, term Term, before store.Position, notOlder time.Time, limit int) ([]Entry, error)
	// EstimateEntries errs on the low side, and may stop once it has found enough.
	EstimateEntries(ctx context.Context, term Term, before, notOlder time.Time, enough int) (int, error)
	// Visits returns those of the links that have any, without their imported clicks.
	Visits(ctx context.Context, ids []link.ID) (map[link.ID]link.Count, error)
}

// Limits bound the work of one request.
type Limits struct {
	// Whole is the most entries for an answer that needs every match.
	Whole int
	// Quick is as many as take no noticeable time.
	Quick int
	// PageTime ends a page that may stop early.
	PageTime time.Duration
}

// DefaultLimits are those of the manual.
func DefaultLimits() Limits {
	return Limits{Whole: 2_000_000, Quick: 20_000, PageTime: 5 * time.Second}
}

// Finder is a store.LinkFinder.
type Finder struct {
	Tables Tables
	Limits Limits
}

// FindLinks implements store.LinkFinder.
func (f *Finder) FindLinks(ctx context.Context, q store.Query, p store.Paging) (found store.Found, err error) {
	var page []Entry
	if p.Order == store.ByTime && !p.Ascending {
		page, found.Progress, err = f.newest(ctx, &q, p)
	} else {
		page, found.Next, err = f.ranked(ctx, &q, p)
	}
	if err != nil {
		return found, err
	}
	if found.Links, err = f.readMatches(ctx, &q, page); err != nil {
		return found, err
	}
	return found, f.addClicks(ctx, found.Links)
}

// outOfTime returns a function that tells when a page has taken too long.
func (w *walk) outOfTime() func() bool {
	end := time.Now().Add(w.Limits.PageTime)
	return func() bool { return time.Now().After(end) }
}

// eachMatchUntil is eachMatch for a walk that need not reach the end of its list. It takes at least one step.
func (w *walk) eachMatchUntil(ctx context.Context, mustStop func() bool, visit func([]link.Counted) (more bool, err error)) error {
	ctx, stopReadingAhead := context.WithCancel(ctx)
	defer func() { stopReadingAhead(); w.readAhead = nil }()
	for {
		some, err := w.step(ctx)
		if err != nil {
			return err
		}
		if more, err := visit(some); err != nil || !more || w.ended || mustStop() {
			return err
		}
	}
}

// newestPage gathers a page that is newest first, but for any guesses at its end.
type newestPage struct {
	store.Paging
	guesses source
	entries []Entry // one more than the page holds shows that there is a next
}

func (p *newestPage) hasNext() bool { return len(p.entries) > p.Limit }

func (p *newestPage) gather(some []link.Counted) (more bool, _ error) {
	for i := 0; i < len(some) && !p.hasNext(); i++ {
		switch l := &some[i].Link; {
		case p.After.Guessed != store.Position{} && store.PositionOf(l).Compare(p.After.Guessed) >= 0 && p.guesses.has(l):
			// An earlier page has shown it.
		case p.Offset > 0:
			p.Offset--
		default:
			p.entries = append(p.entries, EntryOf(l))
		}
	}
	return !p.hasNext(), nil
}

func (f *Finder) newest(ctx context.Context, q *store.Query, p store.Paging) (_ []Entry, progress store.Progress, err error) {
	page := &newestPage{Paging: p, guesses: sourceOfGuesses(p.Guesses, q)}
	w := f.newWalk(q, sourcesOf(q), p.After.Position, p.Offset+p.Limit+1)
	if p.MayStop {
		err = w.search(ctx, page)
	} else {
		err = w.eachMatchUntil(ctx, w.isFarPastLimit, page.gather)
	}
	progress.Next.Guessed = page.After.Guessed
	switch {
	case err != nil || w.ended && !page.hasNext():
		return page.entries, store.Progress{}, err
	case page.hasNext():
		progress.Next.Position = page.entries[p.Limit-1].Position
		return page.entries[:p.Limit], progress, nil
	case !p.MayStop:
		return nil, store.Progress{}, w.errTooLong()
	}
	progress.Next.Position, progress.SearchedBackTo = w.position, w.position.At
	return page.entries, progress, nil
}

// search takes a quick look, and then tries the guesses, so that a whole word need not wait
// for everything in between. Only if those add nothing does it go on until its time is up.
func (w *walk) search(ctx context.Context, page *newestPage) error {
	outOfTime := w.outOfTime()
	err := w.eachMatchUntil(ctx, func() bool { return w.examined >= w.Limits.Quick || outOfTime() }, page.gather)
	if err != nil || w.ended || page.hasNext() {
		return err
	}
	guessed, shownTo, err := w.guess(ctx, w.query, page.guesses, older(w.position, cmp.Or(page.After.Guessed, w.position)), page.Limit-len(page.entries))
	if len(guessed) > 0 {
		page.entries, page.After.Guessed = append(page.entries, guessed...), shownTo
	}
	if err != nil || len(guessed) > 0 || outOfTime() {
		return err
	}
	return w.eachMatchUntil(ctx, outOfTime, page.gather)
}

// guess returns up to limit matches from one step through the guesses' lists, and how far back those have now been shown.
func (f *Finder) guess(ctx context.Context, q *store.Query, guesses source, after store.Position, limit int) (found []Entry, shownTo store.Position, err error) {
	some, err := f.newWalk(q, []source{guesses}, after, maxLinksAtOnce).step(ctx)
	shownTo = after
	for i := 0; i < len(some) && len(found) < limit; i++ {
		// A hint may have led to a link that is no longer in its list, and so will be met in its place.
		if l := &some[i].Link; guesses.has(l) {
			found, shownTo = append(found, EntryOf(l)), store.PositionOf(l)
		}
	}
	return found, shownTo, err
}

// rank is a link's place in some order.
type rank struct {
	Entry
	link.Count        // only the order's own numbers
	text       string // likewise
}

func rankOf(l *link.Counted, order store.Order) rank {
	r := rank{Entry: EntryOf(&l.Link)}
	switch order {
	case store.ByClicks:
		r.Count = l.Count
	case store.ByVisits:
		r.Clicks = l.Visits()
	case store.AtRandom:
		r.Clicks = rand.Int64()
	case store.ByKey:
		r.text = l.Key
	case store.ByTarget:
		r.text = l.URL
	case store.ByTitle:
		r.text = folding.Fold(l.Title)
	}
	return r
}

// ranked meets every match, and keeps only the best that the page can need.
func (f *Finder) ranked(ctx context.Context, q *store.Query, p store.Paging) (page []Entry, next store.Cursor, err error) {
	// All the links before the page are held in memory.
	if deepest := f.Limits.Whole / 10; p.Offset > deepest {
		return nil, next, link.Refuse(link.OverLimit, "page", "must start within the first %d links in this order; narrow the list by its dates, or go newest first", deepest)
	}
	compare := func(a, b rank) int {
		order := cmp.Or(b.CompareClicks(a.Count), strings.Compare(b.text, a.text))
		if p.Ascending && p.Order == store.ByTime {
			return a.Compare(b.Position)
		} else if p.Ascending {
			order = -order
		}
		return cmp.Or(order, b.Compare(a.Position))
	}
	var best []rank
	last, needed := rank{Entry: Entry{Position: p.After.Position}, Count: p.After.Count}, p.Offset+p.Limit+1
	var worst *rank // that is still needed, once there are enough
	keepBest := func() {
		if slices.SortFunc(best, compare); len(best) >= needed {
			best, worst = best[:needed], new(best[needed-1])
		}
	}
	err = f.wholeWalk(q, p.Order == store.ByClicks || p.Order == store.ByVisits).eachMatch(ctx, func(some []link.Counted) (bool, error) {
		for i := range some {
			r := rankOf(&some[i], p.Order)
			if wasShown := p.After != (store.Cursor{}) && compare(r, last) <= 0; !wasShown && (worst == nil || compare(r, *worst) < 0) {
				best = append(best, r)
			}
		}
		if len(best) >= 2*needed {
			keepBest()
		}
		return true, nil
	})
	keepBest()
	best = best[min(p.Offset, len(best)):]
	for _, r := range best[:min(p.Limit, len(best))] {
		page = append(page, r.Entry)
	}
	if len(best) > p.Limit && p.HasCursors() {
		next = store.Cursor{Position: best[p.Limit-1].Position, Count: best[p.Limit-1].Count}
	}
	return page, next, err
}
