package creator

import (
	"context"

	"golang.org/x/sync/errgroup"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// Counted is a link with its clicks, which leave out bots.
type Counted struct {
	link.Link
	Clicks int64
}

func (s *Service) counted(ctx context.Context, l link.Link) (Counted, error) {
	total, err := s.clicks.Total(ctx, l.ID)
	return Counted{l, total.Clicks + l.ImportedClicks}, err
}

func (s *Service) allCounted(ctx context.Context, links []link.Link) ([]Counted, error) {
	counted := make([]Counted, len(links))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, l := range links {
		reads.Go(func() (err error) {
			counted[i], err = s.counted(ctx, l)
			return err
		})
	}
	return counted, reads.Wait()
}

// Stats returns the visits to a link that the caller may see.
func (s *Service) Stats(ctx context.Context, caller link.Token, ref link.Ref, r clicks.Range) (clicks.Stats, error) {
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	l, err := s.living(ctx, caller, ref)
	if err != nil {
		return clicks.Stats{}, err
	}
	return s.clicks.Stats(ctx, l, r)
}

// Overview is an owner's visits, or the site's.
type Overview struct {
	link.Count
	Owner  string // empty for the site
	Series []clicks.Point
	Top    []Counted // with their clicks in the period, which may be too low
}

// Overview covers the last days, today included, and names up to limit links.
// An admin who names no owner gets the site's.
func (s *Service) Overview(ctx context.Context, caller link.Token, owner string, days, limit int) (Overview, error) {
	scope, err := scopeOf(caller, owner)
	if err != nil {
		return Overview{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	all, err := s.clicks.Overview(ctx, scope, days)
	if err != nil {
		return Overview{}, err
	}
	o := Overview{Count: all.Count, Owner: scope, Series: all.Series}
	// Deleted links count towards the totals, but are not named.
	for leaders := all.Leaders[:min(len(all.Leaders), maxExamined)]; len(leaders) > 0 && len(o.Top) < limit; {
		entries := make([]store.Entry, min(len(leaders), limit-len(o.Top)))
		for i := range entries {
			entries[i].Ref = leaders[i].Ref
		}
		links, err := s.linksOf(ctx, entries)
		if err != nil {
			return Overview{}, err
		}
		for i, l := range links {
			if l.ID == leaders[i].ID && !l.Deleted {
				o.Top = append(o.Top, Counted{l, leaders[i].Clicks})
			}
		}
		leaders = leaders[len(entries):]
	}
	return o, nil
}
