package reports

import (
	"context"
	"errors"
	"slices"
	"time"

	"billet/creator/search"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// totalsStart records from when the running totals have every click.
type totalsStart struct {
	Since time.Time `json:"since,omitzero"`
}

func (totalsStart) Name() string { return "start" }

const totalsStarts store.Set[totalsStart] = "totals"

// StartStore is what StartTotals needs.
type StartStore interface {
	store.Records
	store.Index
}

// StartTotals returns when the running totals began, which is the zero time unless the site is
// older than they are. The first release keeps none, so its redirectors are given a day to be replaced.
func StartTotals(ctx context.Context, s StartStore) (time.Time, error) {
	start, err := totalsStarts.Get(ctx, s, totalsStart{}.Name())
	if !errors.Is(err, store.ErrNotFound) {
		return start.Since, err
	}
	tomorrow := time.Now().Add(25 * time.Hour).Truncate(time.Hour)
	olderLinks, err := s.IndexEntries(ctx, store.Term{Text: store.AllLinks}, store.Position{At: tomorrow}, 1)
	if err != nil {
		return time.Time{}, err
	}
	if len(olderLinks) > 0 {
		start.Since = tomorrow
	}
	start, err = totalsStarts.Add(ctx, s, start)
	return start.Since, err
}

// fromTotals takes a time that does not depend on the number of links.
func (r *Reporter) fromTotals(ctx context.Context, selection search.Selection, q Query, totalsSince time.Time) (Report, error) {
	ids, undated, err := r.totalsOf(ctx, selection)
	if err != nil {
		return Report{}, err
	}
	report, err := q.read(func(during clicks.Range) (clicks.Stats, error) {
		return r.Clicks.StatsOfAll(ctx, ids, during, time.Now())
	})
	if err != nil {
		return Report{}, err
	}
	report.FromTotals = true
	report.addImported(q.undated(undated))
	if report.Before != nil && report.Before.From.Before(totalsSince) {
		report.Before = nil
	}

	// The totals only name the likely top links. Their clicks are read as their own pages read them.
	top, err := r.Store.LinksAt(ctx, report.TopLinks)
	if err != nil {
		return Report{}, err
	}
	scope := selection.Scope()
	top = slices.DeleteFunc(top, func(l link.Link) bool { return !l.Exists() || l.Deleted || scope != "" && l.Owner != scope })
	ofTop, err := r.Clicks.StatsOfAll(ctx, link.IDsOf(top), q.Range, time.Now())
	if err != nil {
		return Report{}, err
	}
	report.list(top, ofTop.ByLink, q)
	return report, nil
}

// totalsOf returns the ids under which a selection's totals are stored, and its imported clicks that have no dates.
func (r *Reporter) totalsOf(ctx context.Context, selection search.Selection) (ids []link.ID, undated int64, err error) {
	domain, oneDomain := selection.Domain()
	domains := []string{domain}
	if !oneDomain {
		domains = r.Site.Snapshot().StoredDomains()
	}
	for _, domain := range domains {
		ids = append(ids, clicks.TotalID(selection.Scope(), domain))
	}
	imports, err := clicks.ImportedTotals(selection.Scope()).All(ctx, r.Store)
	for _, imported := range imports {
		if !oneDomain || imported.Domain == domain {
			ids, undated = append(ids, imported.ID), undated+imported.Undated
		}
	}
	return ids, undated, err
}
