package shlink

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/folding"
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

func compareTags(a, b string) int { return cmp.Compare(folding.Fold(a), folding.Fold(b)) }

// isSought reports whether a tag has the call's searchTerm in it.
func isSought(call *endpoint.Call, tag string) bool {
	return strings.Contains(folding.Fold(tag), folding.Fold(call.Params.Get("searchTerm")))
}

func (a *api) listTags(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	p, pagingErr := pagingOf(call, everything)
	order, orderErr := orderOf(call, map[string]func(a, b string) int{"tag": compareTags})
	if err := cmp.Or(pagingErr, orderErr); err != nil {
		return endpoint.Answer{}, err
	}
	found, err := a.Index.Tags(ctx, call.Caller, "", "")
	if err != nil {
		return endpoint.Answer{}, err
	}
	names := slices.DeleteFunc(found.Names, func(name string) bool { return !isSought(call, name) })
	return markPartial(answerTags(p, order, names), found.Next == ""), nil
}

func (a *api) tagStats(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	p, pagingErr := pagingOf(call, everything)
	order, orderErr := orderOf(call, map[string]func(a, b tagStats) int{
		"tag":            func(a, b tagStats) int { return compareTags(a.Tag, b.Tag) },
		"shortUrlsCount": func(a, b tagStats) int { return cmp.Compare(a.ShortURLsCount, b.ShortURLsCount) },
		"visits":         func(a, b tagStats) int { return cmp.Compare(a.VisitsSummary.Total, b.VisitsSummary.Total) },
		"nonBotVisits":   func(a, b tagStats) int { return cmp.Compare(a.VisitsSummary.NonBots, b.VisitsSummary.NonBots) },
	})
	if err := cmp.Or(pagingErr, orderErr); err != nil {
		return endpoint.Answer{}, err
	}
	counted, err := a.Reporter.Tags(ctx, call.Caller)
	if err != nil {
		return endpoint.Answer{}, err
	}
	var tags []tagStats
	for _, tag := range counted {
		if isSought(call, tag.Name) {
			tags = append(tags, tagStats{tag.Name, tag.Links, summaryOf(tag.Count), olderCount(call, tag.Count)})
		}
	}
	return answerTags(p, order, tags), nil
}

// answerTags takes all tags, in alphabetical order.
func answerTags[Item string | tagStats](p paging, order func(a, b Item) int, tags []Item) endpoint.Answer {
	if order != nil {
		slices.SortStableFunc(tags, order)
	}
	return endpoint.JSON(http.StatusOK, tagList[Item]{cutPage(p, tags)})
}
