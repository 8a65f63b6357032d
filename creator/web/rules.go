package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// A link's rules are one setting, but take many controls, and so does its split. What is
// typed into those is gathered into one text, which the edit form then compares and merges
// as it does any other value. A control is named after its place, as a refusal's field is.

const (
	rulesControl, splitControl = "rules", "split"
	// ruleCountField says how many rules the page showed, the blank one included.
	ruleCountField = "rules.count"
)

// typedRule is a rule as it stands in its controls, which need not be valid.
type typedRule struct {
	Devices, Systems                           []string `json:",omitempty"`
	Languages, Countries, Query, After, Before string   `json:",omitempty"`
	URL, Name                                  string   `json:",omitempty"`
	Split                                      []typedVariant
}

type typedVariant struct{ URL, Weight, Name string }

// asText is empty for an empty list.
func asText[T typedRule | typedVariant](list []T) string {
	if len(list) == 0 {
		return ""
	}
	text, _ := json.Marshal(list) // it has only strings
	return string(text)
}

func fromText[T typedRule | typedVariant](text string) (list []T) {
	_ = json.Unmarshal([]byte(text), &list) // asText made it
	return list
}

func rulesField(zone *time.Location) settingField {
	return settingField{
		field: field{Name: "rules", Label: "Rules", Type: rulesControl},
		show: func(s link.Settings) string {
			var typed []typedRule
			for _, rule := range s.Rules {
				typed = append(typed, showRule(rule, zone))
			}
			return asText(typed)
		},
		read: func(text string, s *link.Settings) error {
			for i, typed := range fromText[typedRule](text) {
				rule, err := typed.read(fmt.Sprintf("rules[%d]", i), zone)
				if err != nil {
					return err
				}
				s.Rules = append(s.Rules, rule)
			}
			return nil
		},
	}
}

func splitField() settingField {
	return settingField{
		field: field{Name: "split", Label: "Split", Type: splitControl},
		show:  func(s link.Settings) string { return asText(showSplit(s.Split)) },
		read: func(text string, s *link.Settings) (err error) {
			s.Split, err = readSplit("split", fromText[typedVariant](text))
			return err
		},
	}
}

func showRule(rule link.Rule, zone *time.Location) typedRule {
	c := rule.If
	return typedRule{
		Devices: inOrderOf(link.Devices(), c.Devices), Systems: inOrderOf(link.Systems(), c.Systems),
		Languages: strings.Join(c.Languages, ", "), Countries: strings.Join(c.Countries, ", "), Query: link.FormatQueryCondition(c.Query, c.QueryNames),
		After: showExactTime(c.After, zone), Before: showExactTime(c.Before, zone), URL: rule.URL, Name: rule.Name, Split: showSplit(rule.Split),
	}
}

// inOrderOf returns the chosen values as a row of checkboxes sends them.
func inOrderOf(all, chosen []string) []string {
	return slices.DeleteFunc(all, func(value string) bool { return !slices.Contains(chosen, value) })
}

func showSplit(split []link.Variant) (typed []typedVariant) {
	for _, variant := range split {
		typed = append(typed, typedVariant{variant.URL, strconv.Itoa(variant.Weight), variant.Name})
	}
	return typed
}

func (t typedRule) read(place string, zone *time.Location) (link.Rule, error) {
	list := func(text string) []string {
		return strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(text))
	}
	query, queryNames, queryErr := link.ParseQueryCondition(place+".if.query", t.Query)
	after, afterErr := readTime(place+".if.after", t.After, zone)
	before, beforeErr := readTime(place+".if.before", t.Before, zone)
	split, splitErr := readSplit(place+".split", t.Split)
	condition := link.Condition{
		Devices: t.Devices, Systems: t.Systems, Languages: list(t.Languages), Countries: list(t.Countries),
		Query: query, QueryNames: queryNames, After: after, Before: before,
	}
	return link.Rule{If: condition, URL: t.URL, Split: split, Name: t.Name}, cmp.Or(queryErr, afterErr, beforeErr, splitErr)
}

// readSplit shares the visitors equally if no weight is given at all.
func readSplit(place string, typed []typedVariant) (split []link.Variant, err error) {
	weighted := slices.ContainsFunc(typed, func(v typedVariant) bool { return v.Weight != "" })
	for i, variant := range typed {
		weight, err := strconv.Atoi(strings.TrimRight(variant.Weight, "% "))
		if !weighted {
			weight = 1
		} else if err != nil {
			return nil, link.Refuse(link.Invalid, fmt.Sprintf("%s[%d].weight", place, i), "must be a whole number, such as 50")
		}
		split = append(split, link.Variant{URL: variant.URL, Weight: weight, Name: variant.Name})
	}
	return split, nil
}

// gatherRules gives a form that has the controls the values "rules" and "split". It
// drops what is blank or marked for removal, and moves each rule to its chosen position.
func gatherRules(typed url.Values) {
	count, err := strconv.Atoi(typed.Get(ruleCountField))
	if err != nil {
		return
	}
	type placedRule struct {
		typedRule
		position float64
	}
	var placed []placedRule
	for i := range min(count, link.MaxRules+1) {
		place := fmt.Sprintf("rules[%d]", i)
		if rule := gatherRule(typed, place); asText([]typedRule{rule}) != asText([]typedRule{{}}) && !typed.Has(place+".remove") {
			placed = append(placed, placedRule{rule, positionOf(i+1, typed.Get(place+".position"))})
		}
	}
	slices.SortStableFunc(placed, func(a, b placedRule) int { return cmp.Compare(a.position, b.position) })
	var rules []typedRule
	for _, p := range placed {
		rules = append(rules, p.typedRule)
	}
	typed.Set("rules", asText(rules))
	typed.Set("split", asText(gatherSplit(typed, "split")))
}

// positionOf puts a rule that is moved just past the one whose position it takes.
func positionOf(shownAt int, chosen string) float64 {
	position, err := strconv.Atoi(chosen)
	if err != nil {
		position = shownAt
	}
	return float64(position) + float64(cmp.Compare(position, shownAt))/2
}

func gatherRule(typed url.Values, place string) typedRule {
	text := func(name string) string { return strings.TrimSpace(typed.Get(place + name)) }
	return typedRule{
		Devices: typed[place+".if.devices"], Systems: typed[place+".if.systems"],
		Languages: text(".if.languages"), Countries: text(".if.countries"), Query: text(".if.query"), After: text(".if.after"), Before: text(".if.before"),
		URL: text(".url"), Name: text(".name"), Split: gatherSplit(typed, place+".split"),
	}
}

func gatherSplit(typed url.Values, place string) (split []typedVariant) {
	for i := range link.MaxVariants {
		text := func(name string) string {
			return strings.TrimSpace(typed.Get(fmt.Sprintf("%s[%d].%s", place, i, name)))
		}
		if text("url") != "" {
			split = append(split, typedVariant{text("url"), text("weight"), text("name")})
		}
	}
	return split
}
