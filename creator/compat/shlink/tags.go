package shlink

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/folding"
	"billet/internal/store"
)

type tagList[Item string | tagStats] struct {
	Tags pageOf[Item] `json:"tags"`
}

type tagStats struct {
	Tag            string        `json:"tag"`
	ShortURLsCount int           `json:"shortUrlsCount"`
	VisitsSummary  visitsSummary `json:"visitsSummary"`
	VisitsCount    *int64        `json:"visitsCount,omitempty"`
}

type tagOrder = func(a, b store.Tag) int

func byName(a, b store.Tag) int { return cmp.Compare(folding.Fold(a.Name), folding.Fold(b.Name)) }

func (a *api) listTags(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	return answerTags(ctx, a, call, false, map[string]tagOrder{"tag": byName}, func(tag store.Tag) string { return tag.Name })
}

func (a *api) tagStats(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	return answerTags(ctx, a, call, true, map[string]tagOrder{
		"tag":            byName,
		"shortUrlsCount": func(a, b store.Tag) int { return cmp.Compare(a.Links, b.Links) },
		"visits":         func(a, b store.Tag) int { return cmp.Compare(a.Visits(), b.Visits()) },
		"nonBotVisits":   func(a, b store.Tag) int { return cmp.Compare(a.Clicks, b.Clicks) },
	}, func(tag store.Tag) tagStats {
		return tagStats{tag.Name, int(tag.Links), summaryOf(tag.Count), olderCount(call, tag.Count)}
	})
}

func answerTags[Item string | tagStats](ctx context.Context, a *api, call *endpoint.Call, withCounts bool, orders map[string]tagOrder, wire func(store.Tag) Item) (endpoint.Answer, error) {
	p, pagingErr := pagingOf(call, everything)
	order, isAscending, orderErr := orderOf(call, orders)
	if err := cmp.Or(pagingErr, orderErr); err != nil {
		return endpoint.Answer{}, err
	}
	found, err := a.Index.Tags(ctx, call.Caller, "", "", withCounts)
	// This API has no cursor, and only the tags with their counts are sure to come on one page.
	if err == nil && found.Next != "" {
		if all, err := a.Index.Tags(ctx, call.Caller, "", "", true); err == nil {
			found = all
		}
	}
	if isAscending {
		slices.SortStableFunc(found.Tags, order)
	} else if order != nil {
		slices.SortStableFunc(found.Tags, func(a, b store.Tag) int { return order(b, a) })
	}
	var items []Item
	for _, tag := range found.Tags {
		if strings.Contains(folding.Fold(tag.Name), folding.Fold(call.Params.Get("searchTerm"))) {
			items = append(items, wire(tag))
		}
	}
	return markPartial(endpoint.JSON(http.StatusOK, tagList[Item]{cutPage(p, items)}), found.Next == ""), err
}
