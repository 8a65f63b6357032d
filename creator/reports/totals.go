package reports

import (
	"context"
	"slices"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/search"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/units"
)

// Overview reports on the last UTC days, today included, from the running totals of an owner or the site.
// It lists up to limit links, and only those that were clicked.
func (r *Reporter) Overview(ctx context.Context, caller auth.Principal, owner string, days, limit int) (Report, error) {
	selection, err := r.Index.Select(caller, search.Filter{Owner: owner})
	if err != nil {
		return Report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	firstDay := units.DayOf(time.Now()) - units.Day(days-1)
	report, err := r.fromTotals(ctx, selection, Query{Limit: limit, Period: Period{Range: clicks.Range{From: firstDay.Start(), Zone: time.UTC}}}, time.Time{})
	report.Owner = selection.Scope()
	report.Links = slices.DeleteFunc(report.Links, func(l link.Counted) bool { return l.Clicks == 0 })
	return report, err
}

// fromTotals takes a time that does not depend on the number of links.
func (r *Reporter) fromTotals(ctx context.Context, selection search.Selection, q Query, totalsSince time.Time) (Report, error) {
	domains := r.Site.Snapshot().StoredDomains()
	if domain, named := selection.Domain(); named {
		domains = []string{domain}
	}
	ids, undated, err := clicks.TotalIDs(ctx, r.Store, selection.Scope(), domains)
	if err != nil {
		return Report{}, err
	}
	report, err := q.read(func(during clicks.Range) (clicks.Stats, error) {
		stats, _, err := r.addUp(ctx, ids, during, time.Now())
		return stats, err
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
	ofTop, counts, err := r.addUp(ctx, link.IDsOf(top), q.Range, time.Now())
	if err != nil {
		return Report{}, err
	}
	report.LabelDestinations(ofTop)
	report.list(top, counts, q)
	return report, nil
}
