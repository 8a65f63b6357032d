package shlink

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/links"
	"billet/internal/link"
)

type ruleList struct {
	DefaultLongURL string `json:"defaultLongUrl"`
	RedirectRules  []rule `json:"redirectRules"`
}

// rule holds if all of its conditions do.
type rule struct {
	LongURL    string      `json:"longUrl"`
	Priority   int         `json:"priority"`
	Conditions []condition `json:"conditions"`
}

type condition struct {
	Type       string  `json:"type"`
	MatchKey   *string `json:"matchKey"`
	MatchValue *string `json:"matchValue"`
}

// The types of condition that Billet has too.
const (
	byDevice   = "device"
	byLanguage = "language"
	byCountry  = "geolocation-country-code"
	byQuery    = "query-param"
	byAnyValue = "any-value-query-param"
	byNoValue  = "valueless-query-param"
	beforeDate = "before-date"
	afterDate  = "after-date"
)

func (a *api) getRules(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	l, err := a.Editor.Find(ctx, call.Caller, refOf(call))
	if err != nil {
		return endpoint.Answer{}, err
	}
	return answerRules(l)
}

func (a *api) setRules(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	body, err := endpoint.Decode[ruleList](call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	patch := links.Patch{Fields: []string{"rules"}}
	for i, given := range body.RedirectRules {
		stored := link.Rule{URL: given.LongURL}
		for j, c := range given.Conditions {
			if err := c.addTo(&stored.If, fmt.Sprintf("redirectRules[%d].conditions[%d]", i, j)); err != nil {
				return endpoint.Answer{}, err
			}
		}
		patch.Values.Rules = append(patch.Values.Rules, stored)
	}
	edited, err := a.Editor.Edit(ctx, call.Caller, refOf(call), patch, links.Precondition{})
	if err != nil {
		return endpoint.Answer{}, err
	}
	return answerRules(edited.Link)
}

// addTo refuses a second condition of one kind. Shlink would need both to hold, and Billet either.
func (c condition) addTo(to *link.Condition, place string) (err error) {
	var repeated bool
	given := *cmp.Or(c.MatchValue, new(""))
	set := func(list *[]string, values ...string) { repeated, *list = *list != nil, values }
	setTime := func(t *time.Time) {
		repeated = !t.IsZero()
		*t, err = endpoint.ParseTime(place+".matchValue", given)
	}
	switch value := strings.ToLower(given); {
	case given == "" && slices.Contains([]string{byDevice, byLanguage, byCountry, beforeDate, afterDate}, c.Type):
		return link.Refuse(link.Invalid, place+".matchValue", "must be given")
	case c.Type == byDevice && value == "mobile":
		set(&to.Devices, "mobile", "tablet")
	case c.Type == byDevice && value == "desktop":
		set(&to.Devices, value)
	case c.Type == byDevice:
		set(&to.Systems, value)
	case c.Type == byLanguage:
		set(&to.Languages, strings.ReplaceAll(given, "_", "-"))
	case c.Type == byCountry:
		set(&to.Countries, given)
	case c.Type == beforeDate:
		setTime(&to.Before)
	case c.Type == afterDate:
		setTime(&to.After)
	case c.MatchKey == nil && slices.Contains([]string{byQuery, byAnyValue, byNoValue}, c.Type):
		return link.Refuse(link.Invalid, place+".matchKey", "must name the parameter")
	case c.Type == byAnyValue:
		to.QueryNames = append(to.QueryNames, *c.MatchKey)
	case c.Type == byNoValue:
		given = ""
		fallthrough
	case c.Type == byQuery:
		if to.Query == nil {
			to.Query = map[string]string{}
		}
		_, repeated = to.Query[*c.MatchKey]
		to.Query[*c.MatchKey] = given
	default:
		return link.Refuse(link.Invalid, place+".type", "Billet has no condition %.40q; it has %s", c.Type,
			strings.Join([]string{byDevice, byLanguage, byCountry, byQuery, byAnyValue, byNoValue, beforeDate, afterDate}, ", "))
	}
	if repeated {
		return link.Refuse(link.Invalid, place, "is the rule's second condition of that kind; for another value, add another rule")
	}
	return err
}

// answerRules refuses to show rules in part, because a client that saved them again would lose the rest.
func answerRules(l link.Link) (endpoint.Answer, error) {
	list := ruleList{DefaultLongURL: l.URL, RedirectRules: []rule{}}
	for _, stored := range l.Rules {
		alternatives, ok := conditionsOf(stored.If, link.MaxRules-len(list.RedirectRules))
		if !ok || stored.Split != nil {
			return endpoint.Answer{}, link.Refuse(endpoint.NotKept, "",
				"this link has a rule with a split, one for tablets without phones, or too many values, which Shlink's API cannot show; use Billet's own")
		}
		for _, conditions := range alternatives {
			list.RedirectRules = append(list.RedirectRules, rule{stored.URL, len(list.RedirectRules) + 1, conditions})
		}
	}
	return endpoint.JSON(http.StatusOK, list), nil
}

// conditionsOf returns the conditions of up to most rules, which between them match the same
// visitors as c. A condition in Shlink has one value, so "de or fr" takes two rules.
func conditionsOf(c link.Condition, most int) (alternatives [][]condition, ok bool) {
	devices := slices.DeleteFunc(slices.Clone(c.Devices), func(device string) bool { return device == "tablet" })
	if slices.Contains(c.Devices, "tablet") && !slices.Contains(devices, "mobile") {
		return nil, false
	}
	var shared []condition
	for _, name := range slices.Sorted(maps.Keys(c.Query)) {
		if value := c.Query[name]; value != "" {
			shared = append(shared, condition{byQuery, &name, &value})
		} else {
			shared = append(shared, condition{byNoValue, &name, nil})
		}
	}
	for _, name := range c.QueryNames {
		shared = append(shared, condition{byAnyValue, &name, nil})
	}
	if !c.After.IsZero() {
		shared = append(shared, condition{Type: afterDate, MatchValue: new(formatTime(c.After))})
	}
	if !c.Before.IsZero() {
		shared = append(shared, condition{Type: beforeDate, MatchValue: new(formatTime(c.Before))})
	}
	alternatives = [][]condition{nil}
	for _, choice := range []struct {
		kind   string
		values []string
	}{{byDevice, devices}, {byDevice, c.Systems}, {byLanguage, c.Languages}, {byCountry, c.Countries}} {
		if len(choice.values) == 0 {
			continue
		}
		if len(alternatives)*len(choice.values) > most {
			return nil, false
		}
		var longer [][]condition
		for _, conditions := range alternatives {
			for _, value := range choice.values {
				longer = append(longer, append(slices.Clip(conditions), condition{Type: choice.kind, MatchValue: &value}))
			}
		}
		alternatives = longer
	}
	for i := range alternatives {
		alternatives[i] = slices.Concat(alternatives[i], shared)
	}
	return alternatives, len(alternatives) <= most
}
