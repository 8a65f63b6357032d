package link

import (
	"net/url"
	"strings"
)

// Campaign is the parameters by which a site's analytics tell where a visit came from.
type Campaign struct{ Source, Medium, Name string }

// AddTo writes the campaign into a target's query, in place of any parameters of
// the same names. What is empty is left out, and the rest of the target stays byte for byte.
func (c Campaign) AddTo(target string) string {
	for _, p := range []struct{ name, value string }{{"utm_source", c.Source}, {"utm_medium", c.Medium}, {"utm_campaign", c.Name}} {
		if value := strings.TrimSpace(p.value); value != "" {
			// Not every reader of a query takes a plus sign for a space.
			escaped := strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
			target = WithMergedQuery(target, p.name+"="+escaped)
		}
	}
	return target
}
