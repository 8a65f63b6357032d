// Package reports owns what a link, a tag, a domain, an owner or the site was clicked in a range of time.
//
// A report is added up from its links when it is asked for, so it agrees with their own
// pages, and tagging a link brings its past. An owner or a site with more links than a
// report lists is read from the running totals instead (totals.go).
package reports

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// MaxLinks is the most links that one report adds up, or lists.
	MaxLinks = 20_000
	// DefaultLimit is how many links a report lists. Up to so many, it is always added up from them.
	DefaultLimit = 1000
)

// Store is what reports need beside the clicks and the index.
type Store interface {
	store.LinkReader
	store.RecordReader
}

// Reporter makes reports.
type Reporter struct {
	Store  Store
	Clicks *clicks.Reader
	Index  *search.Index
	Site   *site.View
	// MaxLinks is the constant of that name, which only tests lower.
	MaxLinks int
}

// Query says which links to report on. A link must match every field that is set.
type Query struct {
	Tags   []string
	Domain string // a host, or site.DefaultDomain
	Owner  string // an admin's choice
	Limit  int    // of the links that are listed; 0 for DefaultLimit
	Period
}

// Period is the time that a report covers.
type Period struct {
	clicks.Range
	// Compare asks for the period before as well. A range without a From has none.
	Compare bool
}

// Report is the clicks of some links. Links and OtherLinks add up to the Count, as all else in it does.
type Report struct {
	clicks.Stats
	ByHour bool
	// Imported clicks have no dates. They are in the Count and the Links only when the
	// range is open at both ends, and never in the series or the breakdowns.
	Imported int64
	Before   *clicks.Stats // nil unless it was asked for, and can be known

	Owner      string         // empty for the site
	Links      []link.Counted // most clicked first; nil in the report on one link
	OtherLinks link.Count     // of those that are not listed
	// FromTotals means that it was not added up from its links, and so includes the deleted ones.
	FromTotals bool
}

// ForLink reports on one link. It leaves permissions to whoever found that.
func (r *Reporter) ForLink(ctx context.Context, l link.Link, p Period) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	report, err := p.read(func(during clicks.Range) (clicks.Stats, error) { return r.Clicks.Stats(ctx, l, during) })
	report.Owner = l.Owner
	report.addImported(p.undated(l.ImportedClicks))
	return report, err
}

// ForLinks reports on many links. It gives the whole sum, or refuses.
func (r *Reporter) ForLinks(ctx context.Context, caller auth.Principal, q Query) (report Report, err error) {
	if q.Limit = cmp.Or(q.Limit, DefaultLimit); q.Limit < 1 || q.Limit > MaxLinks {
		return Report{}, link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", MaxLinks, q.Limit)
	}
	// A script with an unset variable would otherwise be told of every link.
	if slices.ContainsFunc(q.Tags, func(tag string) bool { return strings.TrimSpace(tag) == "" }) {
		return Report{}, link.Refuse(link.Invalid, "tag", "must not be empty")
	}
	selection, err := r.Index.Select(caller, search.Filter{Tags: q.Tags, Domain: q.Domain, Owner: q.Owner})
	if err != nil {
		return Report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*admission.WorkTimeout)
	defer cancel()

	totalsSince, err := r.totalsSince(ctx, selection.Scope())
	if err != nil {
		return Report{}, err
	}
	mostLinks, totalsServe := r.MaxLinks, len(q.Tags) == 0 && !q.From.Before(totalsSince)
	if totalsServe {
		mostLinks = max(q.Limit, DefaultLimit)
	}
	links, fewEnough, err := selection.Links(ctx, mostLinks)
	switch {
	case err != nil:
		return Report{}, err
	case fewEnough:
		report, err = r.fromLinks(ctx, links, q)
	case totalsServe:
		report, err = r.fromTotals(ctx, selection, q, totalsSince)
	case len(q.Tags) > 0:
		err = link.Refuse(link.OverLimit, "tag", "has more than %d links, which is the most that one report adds up; name a second tag or an owner", r.MaxLinks)
	default:
		err = link.Refuse(link.OverLimit, "from", "must be %s or later for more than %d links, since links were handed over before then; or name a tag",
			totalsSince.In(q.Zone).Add(24*time.Hour).Format(time.DateOnly), r.MaxLinks)
	}
	report.Owner = selection.Scope()
	return report, err
}

func (r *Reporter) fromLinks(ctx context.Context, links []link.Link, q Query) (Report, error) {
	beginning := time.Now()
	for _, l := range links {
		// An imported link may have any date, and one from 1970 must not make the series too long.
		if l.CreatedAt.Before(beginning) && l.CreatedAt.After(clicks.Earliest()) {
			beginning = l.CreatedAt
		}
	}
	var counts []link.Count
	report, err := q.read(func(during clicks.Range) (clicks.Stats, error) {
		stats, byLink, err := r.addUp(ctx, link.IDsOf(links), during, beginning)
		if during == q.Range {
			counts = byLink
		}
		return stats, err
	})
	if err != nil {
		return Report{}, err
	}
	for _, l := range links {
		report.addImported(q.undated(l.ImportedClicks))
	}
	report.list(links, counts, q)
	return report, nil
}

// addUp returns the visits of some links or totals together, and of each.
func (r *Reporter) addUp(ctx context.Context, ids []link.ID, during clicks.Range, beginning time.Time) (stats clicks.Stats, counts []link.Count, err error) {
	adder, err := r.Clicks.NewAdder(during)
	if err != nil {
		return stats, nil, err
	}
	for some := range slices.Chunk(ids, 500) {
		added, err := adder.Add(ctx, some)
		if err != nil {
			return stats, nil, err
		}
		counts = append(counts, added...)
	}
	stats, err = adder.Stats(beginning)
	return stats, counts, err
}

// read makes a report from the clicks of the period, and of the one before.
func (p Period) read(stats func(clicks.Range) (clicks.Stats, error)) (report Report, err error) {
	report.ByHour = p.ByHour
	if report.Stats, err = stats(p.Range); err != nil || !p.Compare || p.From.IsZero() {
		return report, err
	}
	before, err := stats(p.Before(report.From, report.To))
	report.Before = &before
	return report, err
}

// undated returns those of some clicks without dates that belong in the period.
func (p Period) undated(clicks int64) int64 {
	if p.From.IsZero() && p.To.IsZero() {
		return clicks
	}
	return 0
}

func (r *Report) addImported(clicks int64) {
	r.Imported += clicks
	r.Clicks += clicks
}

// list ranks the links, and leaves the rest of the Count to OtherLinks.
func (r *Report) list(links []link.Link, counts []link.Count, q Query) {
	r.Links = []link.Counted{}
	for i, l := range links {
		counted := link.Counted{Link: l, Count: counts[i]}
		counted.Clicks += q.undated(l.ImportedClicks)
		r.Links = append(r.Links, counted)
	}
	slices.SortStableFunc(r.Links, func(a, b link.Counted) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(b.Bots, a.Bots))
	})
	r.Links, r.OtherLinks = r.Links[:min(len(r.Links), q.Limit)], r.Count
	for i := range r.Links {
		// A link that is read after its total may be a flush ahead of it.
		l := &r.Links[i]
		l.Count = link.Count{Clicks: min(l.Clicks, r.OtherLinks.Clicks), Bots: min(l.Bots, r.OtherLinks.Bots)}
		r.OtherLinks.Add(link.Count{Clicks: -l.Clicks, Bots: -l.Bots})
	}
}
