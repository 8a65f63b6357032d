package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// AbuseReport is what visitors have reported about one link.
type AbuseReport struct {
	ID       string    `json:"id"`
	Key      string    `json:"key"`
	Domain   string    `json:"domain"`
	ShortURL string    `json:"short_url"`
	URL      string    `json:"url" doc:"The link's target when it was first reported."`
	URLNow   string    `json:"url_now" doc:"Its target now."`
	Hosts    []string  `json:"hosts" nullable:"false" doc:"Of all its targets, then and now."`
	Owner    string    `json:"owner"`
	State    string    `json:"state" enum:"active,scheduled,expired,disabled,blocked,deleted"`
	Count    int64     `json:"count" doc:"How often it was reported."`
	Reasons  []string  `json:"reasons" nullable:"false" doc:"The first five different ones, in the visitors' words."`
	FirstAt  time.Time `json:"first_at"`
	LastAt   time.Time `json:"last_at"`
}

// AbuseReportList is the response that lists the reports which are waiting.
type AbuseReportList struct {
	Reports []AbuseReport `json:"reports" nullable:"false"`
}

// Resolution is what an admin does about a report.
type Resolution struct {
	Action string    `json:"action" enum:"disable,block,dismiss"`
	Host   string    `json:"host,omitempty" doc:"The host to block. The default is that of the report's url."`
	LastAt time.Time `json:"last_at,omitzero" doc:"That of the report as you read it. If more have come since, the action is taken, but the entry stays on the list and the answer is 412."`
}

// AbuseReports lists the reports that no admin has dealt with, the most repeated first.
func (c *Client) AbuseReports(ctx context.Context) ([]AbuseReport, error) {
	var list AbuseReportList
	err := c.do(ctx, call{method: http.MethodGet, path: "/abuse-reports", response: &list})
	return list.Reports, err
}

// ResolveAbuseReport acts on a report, and takes it off the list.
func (c *Client) ResolveAbuseReport(ctx context.Context, id string, r Resolution) error {
	return c.do(ctx, call{method: http.MethodPost, path: "/abuse-reports/" + url.PathEscape(id) + "/resolve", body: r, isRemoval: true})
}
