package link

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/language"
)

// The limits on rules and splits.
const (
	MaxRules    = 50
	MinVariants = 2
	MaxVariants = 10
	MaxWeight   = 1_000_000
	// MaxDestinationName is in characters.
	MaxDestinationName = 60

	// maxChoices is the most values in one list of a condition. There are about 250 countries.
	maxChoices = 300
	// maxParameterName is in characters.
	maxParameterName = 200
)

// Rule sends some visitors elsewhere. It has either a URL or a Split.
type Rule struct {
	If    Condition `json:"if"`
	URL   string    `json:"url,omitempty"`
	Split []Variant `json:"split,omitempty"`
	Name  string    `json:"name,omitempty"` // which its clicks are reported under
}

// Condition describes visitors. A list means any of its values, and all fields that are set must hold.
type Condition struct {
	Devices   []string          `json:"devices,omitempty"`
	Systems   []string          `json:"systems,omitempty"`
	Languages []string          `json:"languages,omitempty"`
	Countries []string          `json:"countries,omitempty"`
	Query     map[string]string `json:"query,omitempty"`
	// QueryNames are parameters that must all be there, with any value or none.
	QueryNames []string  `json:"query_names,omitempty"`
	After      time.Time `json:"after,omitzero"`  // from this moment on
	Before     time.Time `json:"before,omitzero"` // up to, but not at, this moment
}

// Variant is one target of a split. Its share of the visitors is its share of the weights, so a weight of 0 pauses it.
type Variant struct {
	URL    string `json:"url"`
	Weight int    `json:"weight"`
	Name   string `json:"name,omitempty"` // as a Rule's, and in place of that
}

// UnmarshalJSON keeps a weight that was left out from pausing its variant: it becomes one that the checks refuse.
func (v *Variant) UnmarshalJSON(data []byte) error {
	type fields Variant // without this method
	v.Weight = -1
	return decodeWhole(string(data), (*fields)(v))
}

// Devices lists the values of Condition.Devices.
func Devices() []string { return []string{"mobile", "tablet", "desktop"} }

// Systems lists the values of Condition.Systems.
func Systems() []string { return []string{"ios", "android", "windows", "macos", "linux", "chromeos"} }

// NeedsCountry reports whether any rule depends on the visitor's country.
func (o Options) NeedsCountry() bool {
	return slices.ContainsFunc(o.Rules, func(r Rule) bool { return len(r.If.Countries) > 0 })
}

// anyValue is how a person writes one of QueryNames: ref=*. A real star is %2A.
const anyValue = "*"

// ParseQueryCondition reads a Condition's Query and QueryNames as people type them, which is as in a URL: a=1&b=*.
func ParseQueryCondition(field, text string) (query map[string]string, names []string, err error) {
	query = map[string]string{}
	for pair := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(text), "?"), "&") {
		values, err := url.ParseQuery(pair)
		if err != nil {
			return nil, nil, Refuse(Invalid, field, "must be written as in a URL, such as source=mail&beta=1")
		}
		for name, given := range values { // of which an empty pair has none
			if _, repeated := query[name]; repeated || !utf8.ValidString(name+given[0]) {
				return nil, nil, Refuse(Invalid, field, "must have one value in UTF-8 for %.30q; for another value, add another rule", name)
			}
			if _, typed, _ := strings.Cut(pair, "="); typed == anyValue {
				names = append(names, name)
			} else {
				query[name] = given[0]
			}
		}
	}
	return query, names, nil
}

// FormatQueryCondition writes what ParseQueryCondition reads.
func FormatQueryCondition(query map[string]string, names []string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(query[name]))
	}
	for _, name := range names {
		pairs = append(pairs, url.QueryEscape(name)+"="+anyValue)
	}
	return strings.Join(pairs, "&")
}

func checkRules(rules []Rule) (checked []Rule, err error) {
	if len(rules) > MaxRules {
		return nil, Refuse(OverLimit, "rules", "there are %d; the limit is %d", len(rules), MaxRules)
	}
	for i, rule := range rules {
		place := fmt.Sprintf("rules[%d]", i)
		if rule.If, err = rule.If.checked(place + ".if"); err != nil {
			return nil, err
		}
		if rule.Name, err = CheckDestinationName(place+".name", rule.Name); err != nil {
			return nil, err
		}
		if rule.Split, err = checkSplit(place+".split", rule.Split); err != nil {
			return nil, err
		}
		switch {
		case rule.URL == "" && rule.Split == nil:
			return nil, Refuse(Invalid, place+".url", "must be given, unless the rule has a split")
		case rule.URL != "" && rule.Split != nil:
			return nil, Refuse(Invalid, place+".split", "cannot go with a url in the same rule")
		}
		checked = append(checked, rule)
	}
	return checked, nil
}

func checkSplit(place string, split []Variant) (checked []Variant, err error) {
	switch {
	case len(split) == 0:
		return nil, nil
	case len(split) < MinVariants:
		return nil, Refuse(Invalid, place, "must have at least %d targets", MinVariants)
	case len(split) > MaxVariants:
		return nil, Refuse(OverLimit, place, "has %d targets; the limit is %d", len(split), MaxVariants)
	}
	for i, variant := range split {
		if variant.Weight < 0 || variant.Weight > MaxWeight {
			return nil, Refuse(Invalid, fmt.Sprintf("%s[%d].weight", place, i), "must be a whole number from 1 to %d, or 0 to pause the target", MaxWeight)
		}
		if variant.Name, err = CheckDestinationName(fmt.Sprintf("%s[%d].name", place, i), variant.Name); err != nil {
			return nil, err
		}
		checked = append(checked, variant)
	}
	if !slices.ContainsFunc(split, func(v Variant) bool { return v.Weight > 0 }) {
		return nil, Refuse(Invalid, place, "every weight is 0, which pauses every target; give at least one a weight of 1 or more")
	}
	return checked, nil
}

func (c Condition) checked(place string) (_ Condition, err error) {
	for _, list := range []struct {
		name   string
		values *[]string
		check  func(place, value string) (string, error)
	}{
		{"devices", &c.Devices, oneOf(Devices())},
		{"systems", &c.Systems, oneOf(Systems())},
		{"languages", &c.Languages, checkLanguage},
		{"countries", &c.Countries, CheckCountry},
		{"query_names", &c.QueryNames, func(place, name string) (string, error) { return CheckName(place, name, maxParameterName) }},
	} {
		if *list.values, err = checkChoices(place+"."+list.name, *list.values, list.check); err != nil {
			return c, err
		}
	}
	if len(c.Query) == 0 {
		c.Query = nil
	}
	if _, unnamed := c.Query[""]; unnamed {
		return c, Refuse(Invalid, place+".query", "has a value without a name")
	}
	if c.After, err = CheckTime(place+".after", c.After); err != nil {
		return c, err
	}
	if c.Before, err = CheckTime(place+".before", c.Before); err != nil {
		return c, err
	}
	if !c.Before.IsZero() && !c.Before.After(c.After) {
		return c, Refuse(Invalid, place+".before", "must be later than the time after which the rule holds")
	}
	if len(c.Devices)+len(c.Systems)+len(c.Languages)+len(c.Countries)+len(c.Query)+len(c.QueryNames) == 0 && c.After.IsZero() && c.Before.IsZero() {
		return c, Refuse(Invalid, place, "must have a condition, or every visitor would match")
	}
	return c, nil
}

// checkChoices returns a list as it is stored: each value in its usual spelling, and once.
func checkChoices(place string, values []string, check func(place, value string) (string, error)) (kept []string, err error) {
	if len(values) > maxChoices {
		return nil, Refuse(OverLimit, place, "has %d values; the limit is %d", len(values), maxChoices)
	}
	for _, value := range values {
		if value, err = check(place, strings.TrimSpace(value)); err != nil {
			return nil, err
		}
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept, nil
}

func oneOf(allowed []string) func(place, value string) (string, error) {
	return func(place, value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(allowed, lower) {
			return lower, nil
		}
		return "", Refuse(Invalid, place, "%.30q is none of %s", value, strings.Join(allowed, ", "))
	}
}

func checkLanguage(place, value string) (string, error) {
	tag, err := language.Raw.Parse(value)
	if base, _, _ := tag.Raw(); err != nil || base == (language.Base{}) {
		return "", Refuse(Invalid, place, "%.30q is not a language code such as de or pt-BR", value)
	}
	return tag.String(), nil
}

// CheckCountry returns an ISO 3166 code of two letters in capitals.
func CheckCountry(place, value string) (string, error) {
	region, err := language.ParseRegion(value)
	if err == nil && region.Canonicalize() != region {
		// UK is the usual case. No source of countries says it, so the rule would never match.
		return "", Refuse(Invalid, place, "%q is not a country's ISO code; write %s", value, region.Canonicalize())
	}
	if err != nil || len(value) != 2 || !region.IsCountry() {
		return "", Refuse(Invalid, place, "%.30q is not a country's ISO code of two letters, such as DE", value)
	}
	return region.String(), nil
}

// IsReservedDestinationName reports whether reports use a name for clicks that have none.
func IsReservedDestinationName(name string) bool {
	_, isPlace := ParsePlace(name)
	return isPlace || name == "other"
}

// CheckDestinationName returns the name of a rule or a variant as it is stored. It may be empty.
func CheckDestinationName(field, name string) (string, error) {
	switch name = strings.TrimSpace(name); {
	case name == "":
		return "", nil
	case IsReservedDestinationName(name):
		return "", Refuse(Invalid, field, "cannot be %q, which reports use for clicks without a name", name)
	}
	return CheckName(field, name, MaxDestinationName)
}
