package yourls

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"billet/creator/compat/endpoint"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/internal/link"
)

type totals struct {
	Links  int   `json:"total_links,string" xml:"total_links"`
	Clicks int64 `json:"total_clicks,string" xml:"total_clicks"`
}

func totalsOf(all []link.Counted) *totals {
	sum := &totals{Links: len(all)}
	for _, l := range all {
		sum.Clicks += l.Clicks
	}
	return sum
}

func (a *api) totals(ctx context.Context, call *endpoint.Call) (result, error) {
	all, err := a.Reporter.AllLinks(ctx, call.Caller, search.Filter{}, nil)
	r := success()
	r.DBStats = totalsOf(all)
	return r, err
}

// stats lists no links unless it is given a limit, as in YOURLS.
func (a *api) stats(ctx context.Context, call *endpoint.Call) (result, error) {
	const maxLimit = 1000
	limit, limitErr := call.Int("limit", 0, 0, maxLimit)
	start, startErr := call.Int("start", 0, 0, reports.MaxLinks)
	if err := cmp.Or(limitErr, startErr); err != nil {
		return result{}, err
	}
	r, filter := success(), call.Params.Get("filter")
	var shown []link.Counted
	switch all, err := a.Reporter.AllLinks(ctx, call.Caller, search.Filter{}, nil); {
	case err == nil:
		sortLinks(all, filter)
		shown, r.Stats = reports.Part(all, start, limit), totalsOf(all)
	case link.HasCode(err, link.OverLimit) && filter == "last" && limit > 0:
		// The newest links are known even when the totals are not.
		newest, err := a.Reporter.List(ctx, call.Caller, reports.ListQuery{Offset: start, Limit: limit})
		if err != nil {
			return result{}, err
		}
		shown = newest.Links
	default:
		return result{}, err
	}
	for _, l := range shown {
		r.Links = append(r.Links, a.wireCounted(l.Link, l.Clicks))
	}
	return r, nil
}

// sortLinks takes them newest first. An unknown filter means top, as in YOURLS.
func sortLinks(links []link.Counted, filter string) {
	switch filter {
	case "last":
	case "rand", "random":
		rand.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	case "bottom":
		slices.SortStableFunc(links, func(a, b link.Counted) int { return cmp.Compare(a.Clicks, b.Clicks) })
	default:
		slices.SortStableFunc(links, func(a, b link.Counted) int { return cmp.Compare(b.Clicks, a.Clicks) })
	}
}
