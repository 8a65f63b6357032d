package shlink

import (
	"strings"
	"time"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

// shortURL always has every field. One that is not set is null.
type shortURL struct {
	ShortCode        string        `json:"shortCode"`
	ShortURL         string        `json:"shortUrl"`
	LongURL          string        `json:"longUrl"`
	DateCreated      string        `json:"dateCreated"`
	Tags             []string      `json:"tags"`
	Meta             meta          `json:"meta"`
	Domain           *string       `json:"domain"`
	Title            *string       `json:"title"`
	Crawlable        bool          `json:"crawlable"`
	ForwardQuery     bool          `json:"forwardQuery"`
	VisitsSummary    visitsSummary `json:"visitsSummary"`
	HasRedirectRules bool          `json:"hasRedirectRules"`
	VisitsCount      *int64        `json:"visitsCount,omitempty"`
}

type meta struct {
	ValidSince *string `json:"validSince"`
	ValidUntil *string `json:"validUntil"`
	MaxVisits  *int64  `json:"maxVisits"`
}

type visitsSummary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

func (a *api) wireShortURL(call *endpoint.Call, l link.Counted) shortURL {
	return shortURL{
		ShortCode: l.Key, ShortURL: a.Site.Base.ShortURL(l.Ref), LongURL: l.URL, DateCreated: formatTime(l.CreatedAt),
		Tags: append([]string{}, l.Tags...), Domain: orNull(l.Domain), Title: orNull(l.Title), ForwardQuery: l.ForwardQuery,
		Meta:          meta{orNull(formatTime(l.StartsAt)), orNull(formatTime(l.ExpiresAt)), orNull(l.MaxVisits)},
		VisitsSummary: summaryOf(l.Count), HasRedirectRules: len(l.Rules) > 0, VisitsCount: olderCount(call, l.Count),
	}
}

func summaryOf(c link.Count) visitsSummary { return visitsSummary{c.Visits(), c.Clicks, c.Bots} }

// olderCount is for the field visitsCount, which Shlink 4 dropped and clients of the API's versions 1 and 2 may read.
func olderCount(call *endpoint.Call, c link.Count) *int64 {
	if strings.HasPrefix(call.Request.URL.Path, "/rest/v3/") {
		return nil
	}
	return new(c.Visits())
}

// formatTime writes +00:00 and never Z, as PHP does. The zero time is empty.
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05-07:00")
}

func orNull[T string | int64](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
