package shlink

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/store"
)

type shortURLList struct {
	ShortURLs pageOf[shortURL] `json:"shortUrls"`
}

func (a *api) list(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	const defaultSize = 10
	p, pagingErr := pagingOf(call, defaultSize)
	filter, filterErr := filterOf(call)
	order, isAscending, orderErr := orderOf(call, map[string]store.Order{
		"dateCreated": store.ByTime, "shortCode": store.ByKey, "longUrl": store.ByTarget, "title": store.ByTitle, "visits": store.ByVisits, "nonBotVisits": store.ByClicks,
	})
	if err := cmp.Or(pagingErr, filterErr, orderErr); err != nil {
		return endpoint.Answer{}, err
	}
	// A longer page becomes several, which the pagination shows.
	p.size = min(p.size, search.MaxPageSize)
	wanted := store.Paging{Order: order, Ascending: isAscending, Offset: p.offset(), Limit: p.size}
	if p.size == everything {
		wanted.Limit = search.MaxPageSize
	}
	listing, err := a.List(ctx, call, filter, wanted)
	if err != nil {
		return endpoint.Answer{}, err
	}
	// A caller who asks for everything does not look for a second page.
	if p.size == everything && listing.Total > search.MaxPageSize {
		return endpoint.Answer{}, link.Refuse(link.OverLimit, "itemsPerPage", "cannot be -1 for a list of over %d links; ask for it in pages", search.MaxPageSize)
	}
	var items []shortURL
	for _, l := range listing.Links {
		items = append(items, a.wireShortURL(call, l))
	}
	return markPartial(endpoint.JSON(http.StatusOK, shortURLList{newPage(p, items, int(listing.Total))}), listing.IsCounted), nil
}

func filterOf(call *endpoint.Call) (q search.Filter, err error) {
	params := call.Params
	if params.Get("apiKeyName") != "" {
		return q, link.Refuse(link.Invalid, "apiKeyName", "is not taken, since Billet's links belong to an owner and not to a key")
	}
	q.Search = params.Get("searchTerm")
	if domain := params.Get("domain"); domain != "" {
		q.Domain = cmp.Or(hostOf(domain), site.DefaultDomain)
	}
	if q.CreatedFrom, err = endpoint.ParseTime("startDate", params.Get("startDate")); err != nil {
		return q, err
	}
	if q.CreatedTo, err = endpoint.ParseTime("endDate", params.Get("endDate")); err != nil {
		return q, err
	}
	if !q.CreatedTo.IsZero() {
		// Shlink includes the last second.
		q.CreatedTo = q.CreatedTo.Truncate(time.Second).Add(time.Second)
	}
	wanted, wantedErr := tagFilterOf(call, "tags")
	unwanted, unwantedErr := tagFilterOf(call, "excludeTags")
	if q.AnyTag = wanted.tags; wanted.all || len(wanted.tags) == 1 {
		q.Tags, q.AnyTag = wanted.tags, nil
	}
	if q.NoTag = unwanted.tags; unwanted.all {
		q.NotAllTags, q.NoTag = unwanted.tags, nil
	}
	q.NotUsedUp, q.NotPastExpiry = isOn(params.Get("excludeMaxVisitsReached")), isOn(params.Get("excludePastValidUntil"))
	return q, cmp.Or(wantedErr, unwantedErr)
}

func isOn(param string) bool { return param == "true" || param == "1" }

// tagFilter matches the links that have any of some tags, or all of them.
type tagFilter struct {
	tags []string
	all  bool
}

func tagFilterOf(call *endpoint.Call, name string) (tagFilter, error) {
	mode := call.Params.Get(name + "Mode")
	f := tagFilter{listParam(call, name), mode == "all"}
	if mode != "" && mode != "any" && mode != "all" {
		return f, link.Refuse(link.Invalid, name+"Mode", "must be any or all")
	}
	if len(f.tags) > link.MaxTags {
		return f, link.Refuse(link.OverLimit, name, "has %d tags; the limit is %d", len(f.tags), link.MaxTags)
	}
	return f, nil
}
