package shlink

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
)

const (
	// maxPageSize is the most links in one answer, as in Billet's own API.
	maxPageSize = 1000
	// A list is counted as far as so many pages, or links if those are more. A script that
	// reads pagesCount only once has large pages, and must learn of as many as can be reached.
	countedPages, countedLinks = 100, 1000
)

type shortURLList struct {
	ShortURLs pageOf[shortURL] `json:"shortUrls"`
}

func (a *api) list(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	const defaultSize = 10
	p, pagingErr := pagingOf(call, defaultSize)
	q, queryErr := listQueryOf(call)
	if err := cmp.Or(pagingErr, queryErr); err != nil {
		return endpoint.Answer{}, err
	}
	// A longer page becomes several, which the pagination shows.
	p.size = min(p.size, maxPageSize)
	q.Offset, q.Limit, q.CountTo = p.offset(), p.size, max(countedPages*p.size, countedLinks)
	if p.size == everything {
		q.Limit = maxPageSize
	}
	listing, err := a.Reporter.List(ctx, call.Caller, q)
	if err != nil {
		return endpoint.Answer{}, err
	}
	// A caller who asks for everything does not look for a second page.
	if p.size == everything && (!listing.Complete || listing.Found > maxPageSize) {
		return endpoint.Answer{}, link.Refuse(link.OverLimit, "itemsPerPage", "cannot be -1 for a list of over %d links; ask for it in pages", maxPageSize)
	}
	var items []shortURL
	for _, l := range listing.Links {
		items = append(items, a.wireShortURL(call, l))
	}
	return markPartial(endpoint.JSON(http.StatusOK, shortURLList{newPage(p, items, listing.Found)}), listing.Complete), nil
}

func listQueryOf(call *endpoint.Call) (q reports.ListQuery, err error) {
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
	if params.Get("orderBy") != "dateCreated-DESC" {
		if q.Order, err = orderOf(call, linkOrders()); err != nil {
			return q, err
		}
	}

	wanted, wantedErr := tagFilterOf(call, "tags")
	unwanted, unwantedErr := tagFilterOf(call, "excludeTags")
	if wanted.all || len(wanted.tags) == 1 {
		q.Tags = wanted.tags // which the index has lists for
	}
	withoutUsedUp, withoutPast, now := isOn(params.Get("excludeMaxVisitsReached")), isOn(params.Get("excludePastValidUntil")), time.Now()
	q.Keep = func(l link.Link) bool {
		excluded := unwanted.tags != nil && unwanted.matches(l) || withoutUsedUp && l.IsUsedUp() || withoutPast && l.Window().State(now) == link.Expired
		return !excluded && (wanted.tags == nil || wanted.matches(l))
	}
	return q, cmp.Or(wantedErr, unwantedErr)
}

func isOn(param string) bool { return param == "true" || param == "1" }

func linkOrders() map[string]func(a, b link.Counted) int {
	type counted = link.Counted
	return map[string]func(a, b counted) int{
		"dateCreated": func(a, b counted) int {
			return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), slices.Compare(a.ID[:], b.ID[:]))
		},
		"shortCode":    func(a, b counted) int { return cmp.Compare(a.Key, b.Key) },
		"longUrl":      func(a, b counted) int { return cmp.Compare(a.URL, b.URL) },
		"title":        func(a, b counted) int { return cmp.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title)) },
		"visits":       func(a, b counted) int { return cmp.Compare(a.Visits(), b.Visits()) },
		"nonBotVisits": func(a, b counted) int { return cmp.Compare(a.Clicks, b.Clicks) },
	}
}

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

func (f tagFilter) matches(l link.Link) bool {
	if f.all {
		return !slices.ContainsFunc(f.tags, func(tag string) bool { return !search.HasTag(l, tag) })
	}
	return slices.ContainsFunc(f.tags, func(tag string) bool { return search.HasTag(l, tag) })
}
