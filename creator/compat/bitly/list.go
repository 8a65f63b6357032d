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
	"billet/creator/reports"
	"billet/internal/link"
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
	Total       *int   `json:"total,omitempty"` // only when it is known
}

func sizeOf(call *endpoint.Call) (int, error) {
	const defaultSize, maxSize = 50, 1000
	return call.Int("size", defaultSize, 1, maxSize)
}

func (a *api) list(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	q, queryErr := listQueryOf(call)
	size, sizeErr := sizeOf(call)
	page, pageErr := call.Int("page", 1, 1, reports.MaxLinks)
	if err := cmp.Or(queryErr, sizeErr, pageErr); err != nil {
		return endpoint.Answer{}, err
	}
	q.Limit = size
	if q.Cursor == "" {
		const countedLinks = 1000
		q.Offset, q.CountTo = (page-1)*size, countedLinks
	}
	listing, err := a.Reporter.List(ctx, call.Caller, q)
	if err != nil {
		return endpoint.Answer{}, err
	}

	p := pagination{Size: size, SearchAfter: listing.Next}
	if listing.Next != "" {
		p.Next = pageURL(call, "search_after", listing.Next)
	}
	if q.Cursor == "" {
		p.Page = page
		if page > 1 {
			p.Prev = pageURL(call, "page", strconv.Itoa(page-1))
		}
		if listing.Complete {
			p.Total = &listing.Found
		}
	}
	list := bitlinkList{[]bitlink{}, p}
	for _, l := range listing.Links {
		list.Links = append(list.Links, a.wireBitlink(call, l.Link))
	}
	return endpoint.JSON(http.StatusOK, list), nil
}

// pageURL is the call's own URL, for another page.
func pageURL(call *endpoint.Call, name, value string) string {
	params := maps.Clone(call.Params)
	params.Del("page")
	params.Set(name, value)
	return originOf(call) + call.Request.URL.EscapedPath() + "?" + params.Encode()
}

func listQueryOf(call *endpoint.Call) (q reports.ListQuery, err error) {
	params := call.Params
	// To ignore a filter would hand a script more links than it meant to work on.
	for _, name := range []string{
		"modified_after", "deeplinks", "domain_deeplinks", "campaign_guid", "channel_guid", "custom_bitlink", "encoding_login", "launchpad_ids", "has_qr_codes",
	} {
		if value := params.Get(name); value != "" && value != "both" {
			return q, link.Refuse(link.Invalid, name, "is not a filter that Billet has")
		}
	}
	q.Cursor, q.Search = params.Get("search_after"), strings.TrimSpace(params.Get("query")+" "+params.Get("keyword"))
	q.Tags = slices.Concat(params["tags"], params["tags[]"])
	switch cmp.Or(params.Get("archived"), "off") {
	case "off":
		q.Keep = func(l link.Link) bool { return !isArchived(l) }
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
