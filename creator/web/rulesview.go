package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// This file lays out the controls whose values rules.go reads, and puts rules into words.

// rulesView is the part of the edit form that has the rules and the split.
type rulesView struct {
	Rules []ruleView // the last is blank, unless there is no room for another
	Split splitView
	Error string // about the rules as a whole
}

type ruleView struct {
	Place, Summary      string
	IsNew, IsOpen       bool
	Error               string // unless a control has it
	Devices, Systems    []checkbox
	Conditions          []field
	URL, Name, Position field
	Split               splitView
}

type checkbox struct {
	Name, Value, Label string
	Checked            bool
}

type splitView struct {
	IsOpen   bool
	Error    string
	Variants []variantView
}

type variantView struct{ URL, Weight, Name field }

// Rules lays out the form's values, with a blank rule after them.
func (l linkView) Rules() rulesView {
	f, typed := l.Form, fromText[typedRule](l.Form.Value("rules"))
	view := rulesView{Split: f.splitView("split", fromText[typedVariant](f.Value("split"))), Error: f.errorAt("rules")}
	filled := len(typed)
	if filled < link.MaxRules {
		typed = append(typed, typedRule{})
	}
	for i, rule := range typed {
		r := f.ruleView(fmt.Sprintf("rules[%d]", i), rule, l.Zone)
		r.IsNew = i == filled
		r.Position = field{Name: r.Place + ".position", Label: "Position", Value: strconv.Itoa(i + 1)}
		for n := range max(filled, i+1) {
			r.Position.Options = append(r.Position.Options, option{strconv.Itoa(n + 1), strconv.Itoa(n + 1)})
		}
		view.Rules = append(view.Rules, r)
	}
	return view
}

func (f form) ruleView(place string, rule typedRule, zone *time.Location) ruleView {
	return ruleView{
		Place: place, Summary: rule.inWords(), Error: f.errorAt(place + ".if"),
		IsOpen:  f.Failed() && strings.HasPrefix(f.refusal.Field, place),
		Devices: checkboxes(place+".if.devices", link.Devices(), rule.Devices),
		Systems: checkboxes(place+".if.systems", link.Systems(), rule.Systems),
		Conditions: []field{
			f.filled(field{Name: place + ".if.languages", Label: "Languages", Hint: "Such as de, pt-BR"}, rule.Languages),
			f.filled(field{Name: place + ".if.countries", Label: "Countries", Hint: "Such as DE, AT"}, rule.Countries),
			f.filled(field{Name: place + ".if.query", Label: "The query has", Hint: "Such as source=mail, or ref=* for any value"}, rule.Query),
			f.filled(timeField(place+".if.after", "From", zone), rule.After),
			f.filled(timeField(place+".if.before", "Until", zone), rule.Before),
		},
		URL:   f.filled(field{Name: place + ".url", Label: "Send them to"}, rule.URL),
		Name:  f.filled(field{Name: place + ".name", Label: "Name in reports", Hint: "Optional"}, rule.Name),
		Split: f.splitView(place+".split", rule.Split),
	}
}

func checkboxes(name string, values, checked []string) (boxes []checkbox) {
	for _, value := range values {
		boxes = append(boxes, checkbox{name, value, labelOf(value), slices.Contains(checked, value)})
	}
	return boxes
}

// labelOf spells a device or a system as its makers do.
func labelOf(value string) string {
	if label, special := map[string]string{"ios": "iOS", "macos": "macOS", "chromeos": "ChromeOS"}[value]; special {
		return label
	}
	return capitalized(value)
}

// splitView has a few blank rows. After saving there are more.
func (f form) splitView(place string, typed []typedVariant) splitView {
	view := splitView{IsOpen: len(typed) > 0, Error: f.errorAt(place)}
	const spareRows, leastRows = 1, 3
	for i := range min(max(len(typed)+spareRows, leastRows), link.MaxVariants) {
		var variant typedVariant
		if i < len(typed) {
			variant = typed[i]
		}
		view.Variants = append(view.Variants, variantView{
			URL:    f.filled(field{Name: fmt.Sprintf("%s[%d].url", place, i), Label: fmt.Sprint("Target ", i+1)}, variant.URL),
			Weight: f.filled(field{Name: fmt.Sprintf("%s[%d].weight", place, i), Label: "Weight", Numeric: true}, variant.Weight),
			Name:   f.filled(field{Name: fmt.Sprintf("%s[%d].name", place, i), Label: "Name in reports"}, variant.Name),
		})
	}
	return view
}

func rulesInWords(text string) string {
	var sentences []string
	for i, rule := range fromText[typedRule](text) {
		sentences = append(sentences, fmt.Sprintf("%d. %s", i+1, rule.inWords()))
	}
	return strings.Join(sentences, "\n")
}

func (t typedRule) inWords() string {
	var conditions []string
	add := func(lead, value string) {
		if value != "" {
			conditions = append(conditions, lead+value)
		}
	}
	for _, values := range [][]string{t.Devices, t.Systems} {
		var labels []string
		for _, value := range values {
			labels = append(labels, labelOf(value))
		}
		add("", strings.Join(labels, " or "))
	}
	add("language ", t.Languages)
	add("country ", t.Countries)
	add("query ", t.Query)
	add("from ", strings.Replace(t.After, "T", " ", 1))
	add("until ", strings.Replace(t.Before, "T", " ", 1))
	return strings.Join(conditions, " · ") + " → " + nameInWords(t.Name) + bare(t.URL) + splitInWords(t.Split)
}

func nameInWords(name string) string {
	if name == "" {
		return ""
	}
	return name + ": "
}

func splitInWords(split []typedVariant) string {
	var variants []string
	for _, variant := range split {
		variants = append(variants, fmt.Sprintf("%s%s (weight %s)", nameInWords(variant.Name), bare(variant.URL), variant.Weight))
	}
	return strings.Join(variants, " or ")
}
