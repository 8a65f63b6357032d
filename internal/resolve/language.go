package resolve

import (
	"strings"

	"golang.org/x/text/language"
)

// languageTag is a code such as zh-Hans-CN, cut up. Rules are tried on every visit, and this allocates nothing.
type languageTag struct{ base, script, region, variants string }

func cutLanguage(code string) (tag languageTag) {
	tag.base, code, _ = strings.Cut(code, "-")
	// A variant has five characters or more, or four of which the first is a digit.
	if next, rest, _ := strings.Cut(code, "-"); len(next) == 4 && next[0] > '9' {
		tag.script, code = next, rest
	}
	if next, rest, _ := strings.Cut(code, "-"); len(next) == 2 || len(next) == 3 && next[0] <= '9' {
		tag.region, code = next, rest
	}
	tag.variants = code
	return tag
}

// speaks reports whether a visitor's language has all that a rule's code names. So de
// covers de-AT, zh-CN covers zh-Hans-CN, and zh-Hant covers zh-TW, which implies that script.
func speaks(wantedCode, code string) bool {
	wanted, visitor := cutLanguage(wantedCode), cutLanguage(code)
	return isSameLanguage(wanted.base, visitor.base) &&
		(wanted.variants == "" || strings.EqualFold(wanted.variants, visitor.variants)) &&
		(wanted.region == "" || strings.EqualFold(wanted.region, visitor.region) || isWithin(wanted.region, visitor.region)) &&
		(wanted.script == "" || strings.EqualFold(wanted.script, visitor.script) || visitor.script == "" && wanted.script == likelyScript(code))
}

// isSameLanguage knows the languages for which browsers send more than one code.
func isSameLanguage(wanted, base string) bool {
	is := func(code string) bool { return strings.EqualFold(base, code) }
	switch wanted {
	case "no": // Norwegian is written as Bokmål, which is usual, or as Nynorsk
		return is("no") || is("nb") || is("nn")
	case "nb":
		return is("nb") || is("no")
	case "he", "iw":
		return is("he") || is("iw")
	case "id", "in":
		return is("id") || is("in")
	case "fil", "tl":
		return is("fil") || is("tl")
	}
	return is(wanted)
}

// These two parse, and are reached only if the language matches and the rule names a script or a group of countries.

func likelyScript(code string) string {
	script, _ := language.Make(code).Script()
	return script.String()
}

// isWithin is true of 419, which is Latin America, and MX.
func isWithin(group, region string) bool {
	if isCountry := len(group) == 2; isCountry || region == "" {
		return false
	}
	outer, outerErr := language.ParseRegion(group)
	inner, innerErr := language.ParseRegion(region)
	return outerErr == nil && innerErr == nil && outer.Contains(inner)
}

// PreferredLanguage returns the best liked language in an Accept-Language header, or "".
func PreferredLanguage(header string) string {
	// Browsers put it first, without a weight, which spares parsing the rest.
	first, _, _ := strings.Cut(header, ",")
	if !strings.Contains(first, ";") {
		return strings.TrimSpace(first)
	}
	const maxParsed = 200
	if len(header) > maxParsed {
		header = header[:strings.LastIndexByte(header[:maxParsed], ',')+1]
	}
	bestFirst, _, err := language.ParseAcceptLanguage(header)
	if err != nil || len(bestFirst) == 0 {
		return ""
	}
	return bestFirst[0].String()
}
