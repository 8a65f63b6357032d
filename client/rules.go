package client

import (
	"context"
	"net/http"
	"time"
)

// Rule sends some of a link's visitors elsewhere. It has either a URL or a Split.
type Rule struct {
	If    Condition `json:"if"`
	URL   string    `json:"url,omitempty"`
	Split []Variant `json:"split,omitempty"`
	Name  string    `json:"name,omitempty" doc:"What its clicks are reported under, unless their variant has a name. Up to 60 characters."`
}

// Condition describes visitors. A list means any of its values, and all fields that are set must hold.
type Condition struct {
	Devices    []string          `json:"devices,omitempty" doc:"mobile, tablet or desktop."`
	Systems    []string          `json:"systems,omitempty" doc:"ios, android, windows, macos, linux or chromeos."`
	Languages  []string          `json:"languages,omitempty" doc:"The visitor's most preferred. de covers de-AT."`
	Countries  []string          `json:"countries,omitempty" doc:"ISO codes of two letters."`
	Query      map[string]string `json:"query,omitempty" doc:"Names and values that the visitor's query must all have."`
	QueryNames []string          `json:"query_names,omitempty" doc:"Names that the visitor's query must all have, with any value or none."`
	After      time.Time         `json:"after,omitzero" doc:"From this moment on."`
	Before     time.Time         `json:"before,omitzero" doc:"Up to this moment."`
}

// Variant is one target of a split. A visitor keeps getting the same one.
type Variant struct {
	URL    string `json:"url"`
	Weight int    `json:"weight" doc:"From 1 to 1,000,000, or 0 to pause the variant. The variant's share of visitors is its share of the weights."`
	Name   string `json:"name,omitempty" doc:"What its clicks are reported under. Up to 60 characters."`
}

// Visitor describes someone who follows a link. A field that is empty matches no rule.
type Visitor struct {
	UserAgent string
	Language  string // a code such as de-AT, or a whole Accept-Language header
	Country   string
	Query     string    // such as a=1&b=2
	Path      string    // after the key, for a link that forwards paths
	At        time.Time // zero for now
}

// Destination is what a link does for a [Visitor].
type Destination struct {
	Status int       `json:"status" doc:"Of the first answer. 401 is the form for a password, and 200 a page with a Continue button."`
	URL    string    `json:"url" doc:"Where the visitor ends up, after any form. Empty for nowhere."`
	Rule   *int      `json:"rule" doc:"The rule that matched, counting from 0."`
	Split  []Variant `json:"split,omitempty" doc:"The variants that this visitor could be sent to, with any forwarded path and query. Which one a real visitor gets depends on their address too."`
	Reason string    `json:"reason" doc:"Why, in words for people, which count rules from 1."`
}

// Destination says where a link would send a visitor. It counts no click, and spends no visit.
func (c *Client) Destination(ctx context.Context, ref Ref, v Visitor) (d Destination, err error) {
	path := withQuery(ref.path()+"/destination", map[string]string{
		"domain": ref.Domain, "user_agent": v.UserAgent, "language": v.Language, "country": v.Country,
		"query": v.Query, "path": v.Path, "at": emptyIfZeroTime(v.At),
	})
	err = c.do(ctx, call{method: http.MethodGet, path: path, response: &d})
	return d, err
}

// targets returns every URL of the request.
func (r CreateRequest) targets() []string {
	targets := []string{r.URL, r.ExpiredURL}
	for _, rule := range append([]Rule{{Split: r.Split}}, r.Rules...) {
		targets = append(targets, rule.URL)
		for _, variant := range rule.Split {
			targets = append(targets, variant.URL)
		}
	}
	return targets
}

func (p Patch) targets() []string {
	return CreateRequest{URL: orZero(p.URL), ExpiredURL: orZero(p.ExpiredURL), Rules: orZero(p.Rules), Split: orZero(p.Split)}.targets()
}

func orZero[T string | []Rule | []Variant](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
