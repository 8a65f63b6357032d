package shlink

import (
	"context"
	"net/http"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/reports"
	"billet/internal/clicks"
	"billet/internal/link"
)

type visitsOverview struct {
	Visits visitTotals `json:"visits"`
}

type visitTotals struct {
	NonOrphan   visitsSummary `json:"nonOrphanVisits"`
	Orphan      visitsSummary `json:"orphanVisits"` // which led to no link
	VisitsCount *int64        `json:"visitsCount,omitempty"`
}

func (a *api) visitTotals(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	allTime := reports.Period{Range: clicks.Range{Zone: time.UTC}}
	report, err := a.Reporter.ForLinks(ctx, call.Caller, reports.Query{Limit: 1, Period: allTime})
	if err != nil {
		return endpoint.Answer{}, err
	}
	orphans, err := a.Reporter.AllMisses(ctx, call.Caller)
	totals := visitTotals{NonOrphan: summaryOf(report.Count), Orphan: summaryOf(orphans), VisitsCount: olderCount(call, report.Count)}
	return endpoint.JSON(http.StatusOK, visitsOverview{totals}), err
}

// refuseSingleVisits is an error, because an empty list would say that nobody came.
func refuseSingleVisits(context.Context, *endpoint.Call) (endpoint.Answer, error) {
	return endpoint.Answer{}, link.Refuse(endpoint.NotKept, "", "Billet keeps no single visits; visitsSummary has the totals, and Billet's own reports have the rest")
}
