package bitly

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/search"
	"billet/internal/link"
	"billet/internal/store"
)

type bitlinkList struct {
	Links      []bitlink  `json:"links"`
	Pagination pagination `json:"pagination"`
}

// pagination serves both today's clients, which send search_after, and older ones, which count pages.
type pagination struct {
	Next        string `json:"next"`
	Prev        string `json:"prev"`
	SearchAfter string `json:"search_after"`
	Size        int    `json:"size"`
	Page        int    `json:"page,omitempty"`
	Total       *int64 `json:"total,omitempty"` // only when it is known
}

func sizeOf(call *endpoint.Call) (int, error) {
	const defaultSize, maxSize = 50, 1000
	return call.Int("size", defaultSize, 1, maxSize)
}

func (a *api) list(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	filter, filterErr := filterOf(call)
	size, sizeErr := sizeOf(call)
	page, pageErr := call.Int("page", 1, 1, endpoint.MaxPage)
	after, afterErr := search.ParseCursor(call.Params.Get("search_after"), store.ByTime)
	if err := cmp.Or(filterErr, sizeErr, pageErr, afterErr); err != nil {
		return endpoint.Answer{}, err
	}
	p := pagination{Size: size}
	var listing endpoint.Listing
	var err error
	if after == (store.Cursor{}) {
		p.Page = page
		listing, err = a.List(ctx, call, filter, store.Paging{Offset: (page - 1) * size, Limit: size})
	} else {
		listing.Found, err = a.listAfter(ctx, call, filter, store.Paging{After: after, Limit: size})
	}
	if err != nil {
		return endpoint.Answer{}, err
	}
	if p.SearchAfter = search.FormatCursor(listing.Next, store.ByTime); p.SearchAfter != "" {
		p.Next = pageURL(call, "search_after", p.SearchAfter)
	}
	if p.Page > 1 {
		p.Prev = pageURL(call, "page", strconv.Itoa(page-1))
	}
	if listing.IsCounted {
		p.Total = &listing.Total
	}
	list := bitlinkList{[]bitlink{}, p}
	for _, l := range listing.Links {
		list.Links = append(list.Links, a.wireBitlink(call, l.Link))
	}
	return endpoint.JSON(http.StatusOK, list), nil
}

// listAfter leaves out the total, which a client that follows cursors does not need.
func (a *api) listAfter(ctx context.Context, call *endpoint.Call, f search.Filter, p store.Paging) (store.Found, error) {
	selection, err := a.Index.Select(ctx, call.Caller, f)
	if err != nil {
		return store.Found{}, err
	}
	p.MayStop = true
	return selection.Find(ctx, p)
}

// pageURL is the call's own URL, for another page.
func pageURL(call *endpoint.Call, name, value string) string {
	params := maps.Clone(call.Params)
	params.Del("page")
	params.Set(name, value)
	return originOf(call) + call.Request.URL.EscapedPath() + "?" + params.Encode()
}

func filterOf(call *endpoint.Call) (q search.Filter, err error) {
	params := call.Params
	// To ignore a filter would hand a script more links than it meant to work on.
	for _, name := range []string{
		"modified_after", "deeplinks", "domain_deeplinks", "campaign_guid", "channel_guid", "custom_bitlink", "encoding_login", "launchpad_ids", "has_qr_codes",
	} {
		if value := params.Get(name); value != "" && value != "both" {
			return q, link.Refuse(link.Invalid, name, "is not a filter that Billet has")
		}
	}
	q.Search = strings.TrimSpace(params.Get("query") + " " + params.Get("keyword"))
	q.Tags = slices.Concat(params["tags"], params["tags[]"])
	switch cmp.Or(params.Get("archived"), "off") {
	case "off":
		q.NoTag = []string{archivedTag}
	case "on":
		q.Tags = append(q.Tags, archivedTag)
	case "both":
	default:
		return q, link.Refuse(link.Invalid, "archived", "must be on, off or both")
	}
	after, afterErr := call.Int("created_after", 0, 0, math.MaxUint32)
	before, beforeErr := call.Int("created_before", 0, 0, math.MaxUint32)
	if after > 0 {
		q.CreatedFrom = time.Unix(int64(after), 0)
	}
	if before > 0 {
		q.CreatedTo = time.Unix(int64(before), 0)
	}
	return q, cmp.Or(afterErr, beforeErr)
}
