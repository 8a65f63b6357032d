package cli

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"billet/client"
	"billet/internal/link"
)

// A rule is typed and printed as words: its conditions, and then a URL or a split.
//
//	system=ios,android country=DE https://example.com/app
//	query=beta=1 after=2030-01-01 70=https://example.com/a 30=https://example.com/b
//
// A name belongs to the variant before it, or to the rule if there is none:
//
//	system=ios name=App 70=https://example.com/a name="Blue button" 30=https://example.com/b

// quotedName is the only word that may hold spaces.
const quotedName = `(?i:name)="(?:[^"\\]|\\.)*"`

var (
	splitWord = regexp.MustCompile(quotedName + `|[^\s\pZ]+`)
	// In a rule, a space may follow a list's comma.
	ruleWord = regexp.MustCompile(quotedName + `|(?:, |[^\s\pZ])+`)
)

// ruleFlags and splitFlags are nil if their flag is not given. An empty value leaves
// a list that is empty but not nil, which in an edit removes the old one.
type (
	ruleFlags  []client.Rule
	splitFlags []client.Variant
)

// Decode implements kong.MapperValue.
func (rules *ruleFlags) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("rule", &text); err != nil {
		return err
	}
	if *rules = append(ruleFlags{}, *rules...); strings.TrimSpace(text) == "" {
		return nil
	}
	rule, err := parseRule(text)
	*rules = append(*rules, rule)
	return err
}

// Decode implements kong.MapperValue.
func (split *splitFlags) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("split", &text); err != nil {
		return err
	}
	*split = append(splitFlags{}, *split...)
	for _, word := range splitWord.FindAllString(text, -1) {
		if isName(word) && len(*split) > 0 {
			if err := parseName(word, &(*split)[len(*split)-1].Name); err != nil {
				return err
			}
			continue
		}
		variant, ok := parseVariant(word)
		if !ok {
			return fmt.Errorf("%q is not a weight and a URL, such as 70=https://example.com/a", word)
		}
		*split = append(*split, variant)
	}
	return nil
}

func isName(word string) bool { return strings.HasPrefix(strings.ToLower(word), "name=") }

func parseName(word string, into *string) (err error) {
	if *into != "" {
		return fmt.Errorf("%q is a second name; a rule's own name comes before its split, and a variant's after it", word)
	}
	if _, *into, _ = strings.Cut(word, "="); !strings.HasPrefix(*into, `"`) {
		return nil
	}
	if *into, err = strconv.Unquote(*into); err != nil {
		return fmt.Errorf(`%s is not a name in quotes, such as name="Blue button"`, word)
	}
	return nil
}

// formatName quotes only a name that needs it.
func formatName(name string) string {
	if quoted := strconv.Quote(name); strings.ContainsAny(quoted, ` ,\`) {
		return quoted
	}
	return name
}

func parseVariant(word string) (client.Variant, bool) {
	weightText, target, found := strings.Cut(word, "=")
	weight, err := strconv.Atoi(strings.TrimSuffix(weightText, "%"))
	return client.Variant{URL: target, Weight: weight}, found && err == nil
}

func parseRule(text string) (rule client.Rule, err error) {
	for _, word := range ruleWord.FindAllString(text, -1) {
		if isName(word) {
			named := &rule.Name
			if len(rule.Split) > 0 {
				named = &rule.Split[len(rule.Split)-1].Name
			}
			if err := parseName(word, named); err != nil {
				return rule, err
			}
			continue
		}
		word = strings.ReplaceAll(word, ", ", ",")
		name, value, hasValue := strings.Cut(word, "=")
		isURL := !hasValue || strings.ContainsAny(name, ":/.?")
		variant, isVariant := parseVariant(word)
		switch {
		case isVariant:
			rule.Split = append(rule.Split, variant)
		case isURL && rule.URL != "":
			return rule, fmt.Errorf("both %q and %q look like the rule's target; a condition is written as in system=ios", rule.URL, word)
		case isURL:
			rule.URL = word
		default:
			if err := addCondition(&rule.If, name, value); err != nil {
				return rule, err
			}
		}
	}
	return rule, nil
}

func addCondition(c *client.Condition, name, value string) (err error) {
	switch strings.ToLower(name) {
	case "device", "devices":
		c.Devices = append(c.Devices, strings.Split(value, ",")...)
	case "system", "systems":
		c.Systems = append(c.Systems, strings.Split(value, ",")...)
	case "language", "languages":
		c.Languages = append(c.Languages, strings.Split(value, ",")...)
	case "country", "countries":
		c.Countries = append(c.Countries, strings.Split(value, ",")...)
	case "query":
		err = addQuery(c, value)
	case "after":
		c.After, err = parseTime(value)
	case "before":
		c.Before, err = parseTime(value)
	default:
		err = fmt.Errorf("%q is none of the conditions device, system, language, country, query, after and before", name)
	}
	return err
}

func parseTime(text string) (time.Time, error) {
	var at timeFlag
	err := at.UnmarshalText([]byte(text))
	return at.Time, err
}

func addQuery(c *client.Condition, text string) error {
	pairs, names, err := link.ParseQueryCondition("query", text)
	if c.Query == nil {
		c.Query = map[string]string{}
	}
	maps.Copy(c.Query, pairs)
	c.QueryNames = append(c.QueryNames, names...)
	return err
}

// formatRule writes what parseRule reads.
func formatRule(rule client.Rule) string {
	var words []string
	add := func(name, value string) {
		if value != "" {
			words = append(words, name+"="+value)
		}
	}
	addTime := func(name string, t time.Time) {
		if !t.IsZero() {
			add(name, t.Local().Format(time.RFC3339Nano))
		}
	}
	add("device", strings.Join(rule.If.Devices, ","))
	add("system", strings.Join(rule.If.Systems, ","))
	add("language", strings.Join(rule.If.Languages, ","))
	add("country", strings.Join(rule.If.Countries, ","))
	add("query", link.FormatQueryCondition(rule.If.Query, rule.If.QueryNames))
	addTime("after", rule.If.After)
	addTime("before", rule.If.Before)
	add("name", formatName(rule.Name))
	return strings.Join(append(words, rule.URL+formatSplit(rule.Split)), " ")
}

func formatSplit(split []client.Variant) string {
	words := make([]string, len(split))
	for i, variant := range split {
		words[i] = fmt.Sprintf("%d=%s", variant.Weight, variant.URL)
		if variant.Name != "" {
			words[i] += " name=" + formatName(variant.Name)
		}
	}
	return strings.Join(words, " ")
}
