package yourls

import (
	"cmp"
	"context"

	"billet/creator/compat/endpoint"
	"billet/creator/search"
	"billet/internal/link"
	"billet/internal/store"
)

type totals struct {
	Links  int   `json:"total_links,string" xml:"total_links"`
	Clicks int64 `json:"total_clicks,string" xml:"total_clicks"`
}

func (a *api) countAll(ctx context.Context, call *endpoint.Call) (all search.Selection, _ *totals, err error) {
	if all, err = a.Index.Select(ctx, call.Caller, search.Filter{}); err != nil {
		return all, nil, err
	}
	sum, err := all.Sum(ctx, true)
	if err != nil {
		return all, nil, err
	}
	return all, &totals{int(sum.Links), sum.Clicks}, nil
}

func (a *api) totals(ctx context.Context, call *endpoint.Call) (r result, err error) {
	r = success()
	_, r.DBStats, err = a.countAll(ctx, call)
	return r, err
}

// stats lists no links unless it is given a limit, as in YOURLS.
func (a *api) stats(ctx context.Context, call *endpoint.Call) (result, error) {
	limit, limitErr := call.Int("limit", 0, 0, search.MaxPageSize)
	start, startErr := call.Int("start", 0, 0, endpoint.MaxPage)
	if err := cmp.Or(limitErr, startErr); err != nil {
		return result{}, err
	}
	// An unknown filter means top, as in YOURLS.
	p := store.Paging{Order: store.ByClicks, Offset: start, Limit: limit}
	switch call.Params.Get("filter") {
	case "last":
		p.Order = store.ByTime
	case "rand", "random":
		p.Order = store.AtRandom
	case "bottom":
		p.Ascending = true
	}
	r := success()
	all, totals, err := a.countAll(ctx, call)
	// The newest links are known even when the totals are not.
	if r.Stats = totals; limit == 0 || err != nil && (p.Order != store.ByTime || !link.HasCause(err, link.TooManyLinks)) {
		return r, err
	}
	found, err := all.Find(ctx, p)
	for _, l := range found.Links {
		r.Links = append(r.Links, a.wireCounted(l.Link, l.Clicks))
	}
	return r, err
}
