package rows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/transfer/dates"
)

// options reads what a row says of rules, splits, limits and paths.
func (row *Row) options(context *Context) link.Options {
	var o link.Options
	if text := row.text(fieldOptions); text != "" {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&o); err != nil {
			row.fail(fieldOptions, fmt.Errorf("is not as this version of Billet exports it: %.100s", strings.TrimPrefix(err.Error(), "json: ")))
		}
	}
	// This is Dub's order: the system, then the country, then a test.
	o.Rules = slices.Concat(o.Rules, row.deviceRules(context.Site), row.countryRules())
	if split, ends := row.test(&context.Dates); ends.IsZero() && split != nil {
		o.Split = split
	} else if split != nil && ends.After(time.Now()) {
		o.Rules = append(o.Rules, link.Rule{If: link.Condition{Before: ends}, Split: split})
	}
	o.MaxVisits = cmp.Or(parseCell(row, fieldMaxVisits, parseCount), o.MaxVisits)
	o.ExpiredURL = cmp.Or(row.otherTarget(fieldExpiredURL, context.Site), o.ExpiredURL)
	o.ForwardPath = o.ForwardPath || parseCell(row, fieldForwardPath, parseBool)
	o.Placeholders = o.Placeholders || parseCell(row, fieldPlaceholders, parseBool)
	o.MergeQuery = o.MergeQuery || parseCell(row, fieldMergeQuery, parseBool) || row.columns.product.mergesQuery && row.forwardQuery()
	if row.columns.has(fieldSubpaths) {
		// A link with placeholders answers the paths below its key, and without one in its target passes none on.
		answersBelow := parseCell(row, fieldSubpaths, parseBool)
		o.ForwardPath, o.Placeholders = answersBelow && o.ForwardPath, answersBelow && !o.ForwardPath
	}
	o.ExternalID = row.externalID(o.ExternalID)
	if row.isSet(fieldHasRules) {
		row.Warn("it had redirect rules, which the file does not hold, so every visitor gets its main target")
	}
	if row.isSet(fieldSubdomains) {
		row.Warn("it also answered on its host's subdomains, and here it has one domain")
	}
	return o
}

// externalID lets the id's own column count, even an empty one, over the copy in billet_options.
func (row *Row) externalID(inOptions string) string {
	cell := row.text(fieldExternalID)
	switch {
	case !row.columns.has(fieldExternalID):
	case cell != inOptions && isSavedAsNumber(inOptions, cell):
		row.Warn("its external id %q is read as %q, which a spreadsheet took for a number", cell, inOptions)
	default:
		return cell
	}
	return inOptions
}

// visitsSpent takes every click that a link has had for a visit, unless the file counts them apart.
func (row *Row) visitsSpent(clicks int64) int64 {
	if row.text(fieldVisitsSpent) == "" {
		return clicks
	}
	return parseCell(row, fieldVisitsSpent, parseCount)
}

// otherTarget leaves out what is clearly no URL. A column named "iOS" may just as well count clicks.
func (row *Row) otherTarget(f field, site string) string {
	text := row.target(f, site)
	if _, err := parseCount(text); err == nil || !strings.ContainsAny(text, ".:") {
		return ""
	}
	return text
}

func (row *Row) deviceRules(site string) (rules []link.Rule) {
	for _, rule := range []link.Rule{
		{If: link.Condition{Systems: []string{"ios"}, Devices: []string{"tablet"}}, URL: row.otherTarget(fieldIPadURL, site)},
		{If: link.Condition{Systems: []string{"ios"}}, URL: row.otherTarget(fieldIOSURL, site)},
		{If: link.Condition{Systems: []string{"android"}}, URL: row.otherTarget(fieldAndroidURL, site)},
		{If: link.Condition{Devices: []string{"desktop"}}, URL: row.otherTarget(fieldDesktopURL, site)},
	} {
		if rule.URL != "" {
			rules = append(rules, rule)
		}
	}
	return rules
}

// countryRules reads {"DE": URL, "AT": URL}. Countries with the same URL share a rule.
func (row *Row) countryRules() (rules []link.Rule) {
	text := row.text(fieldCountryURLs)
	if !strings.HasPrefix(text, "{") {
		return nil
	}
	var urls map[string]string
	if json.Unmarshal([]byte(text), &urls) != nil {
		row.fail(fieldCountryURLs, errors.New(`must be countries and URLs, as in {"DE": "https://example.de"}`))
	}
	for _, country := range slices.Sorted(maps.Keys(urls)) {
		i := slices.IndexFunc(rules, func(r link.Rule) bool { return r.URL == urls[country] })
		if i < 0 {
			i, rules = len(rules), append(rules, link.Rule{URL: urls[country]})
		}
		rules[i].If.Countries = append(rules[i].If.Countries, country)
	}
	return rules
}

// test reads Dub's A/B test, and when it ends.
func (row *Row) test(parser *dates.Parser) (split []link.Variant, ends time.Time) {
	text := row.text(fieldTestVariants)
	if text == "" || meansNone(text) {
		return nil, ends
	}
	var variants []struct {
		URL        string
		Percentage *float64
	}
	errShape := errors.New("must be a list of URLs and their percentages")
	if json.Unmarshal([]byte(text), &variants) != nil {
		row.fail(fieldTestVariants, errShape)
	}
	for _, v := range variants {
		if v.Percentage == nil {
			row.fail(fieldTestVariants, errShape)
			break
		}
		weight := int(math.Round(*v.Percentage))
		if *v.Percentage > 0 {
			weight = max(weight, 1) // since 0 would pause it
		}
		split = append(split, link.Variant{URL: v.URL, Weight: weight})
	}
	return split, parseCell(row, fieldTestEndsAt, parser.Parse)
}
