package rows

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"billet/internal/transfer"
)

var (
	// wholeNumber captures the part of a count before any fraction of zeros. A count
	// is whole, so both 1.234 and 1,234 must mean 1234.
	wholeNumber = regexp.MustCompile(strings.Join([]string{
		`^([1-9]\d{0,2}(?:,\d{3})+)(?:\.0+)?$`,         // 1,234,567.00
		`^([1-9]\d{0,2}(?:\.\d{3})+)(?:,0+)?$`,         // 1.234.567,00
		`^([1-9]\d{0,2}(?:['’\pZ]\d{3})+)(?:[.,]0+)?$`, // 1'234'567 or 1 234 567
		`^([1-9]\d?(?:,\d\d)+,\d{3})(?:[.,]0+)?$`,      // 12,34,567, as in India
		`^(\d+)(?:[.,]0+)?$`,                           // 1234567.0
	}, "|"))
	scientificNumber = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?\d\d?$`) // 1.2E+03
	notDigit         = regexp.MustCompile(`\D`)
)

// parseCount reads a whole number as spreadsheets write it in various countries.
func parseCount(text string) (int64, error) {
	if match := wholeNumber.FindStringSubmatch(text); match != nil {
		captured := strings.Join(match[1:], "") // only one group has matched
		count, err := strconv.ParseInt(notDigit.ReplaceAllString(captured, ""), 10, 64)
		if err == nil && count <= transfer.MaxCount {
			return count, nil
		}
	}
	if scientificNumber.MatchString(text) {
		count := parseDecimal(text)
		if count == math.Trunc(count) && count <= transfer.MaxCount {
			return int64(count), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a whole number, such as 1234", text)
}

// parseDecimal reads a number with a decimal point or comma, which a pattern has
// already matched. One that is too large gives infinity.
func parseDecimal(text string) float64 {
	number, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return number
}

// isSavedAsNumber reports whether cell is what a spreadsheet makes of a text of digits.
// It drops leading zeros and keeps 15 digits, or writes only the first few, as in 1.23E+18.
func isSavedAsNumber(text, cell string) bool {
	const kept = 15
	digits := strings.TrimLeft(text, "0")
	switch {
	case digits == "" || notDigit.MatchString(text):
		return false
	case scientificNumber.MatchString(cell):
		return math.Abs(parseDecimal(cell)/parseDecimal(digits)-1) < 0.01
	}
	return cell == digits || len(digits) > kept && cell == digits[:kept]+strings.Repeat("0", len(digits)-kept)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "t", "1", "x", "on":
		return true, nil
	case "false", "no", "n", "f", "0", "off", "":
		return false, nil
	// A spreadsheet saves true and false in its user's language.
	case "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant", "sann", "sand", "tosi", "prawda", "истина":
		return true, nil
	case "falsch", "faux", "falso", "onwaar", "falskt", "usann", "falsk", "epätosi", "fałsz", "ложь":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

// meansNone recognises what people and programs write in place of a missing value.
func meansNone(text string) bool {
	return slices.Contains([]string{"-", "–", "—", "n/a", "na", "none", "never", "null", "nan"}, strings.ToLower(text))
}

// parseList reads a JSON list, or else splits the text at its separators.
func parseList(text string, isSeparator func(rune) bool) []string {
	if items, ok := parseJSONList(text); ok {
		return items
	}
	var items []string
	for item := range strings.FieldsFuncSeq(text, isSeparator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// parseJSONList reads ["a", "b"] or [{"name": "a"}, {"name": "b"}].
func parseJSONList(text string) ([]string, bool) {
	if !strings.HasPrefix(text, "[") {
		return nil, false
	}
	var items []string
	if json.Unmarshal([]byte(text), &items) == nil {
		return items, true
	}
	var objects []struct{ Name string }
	if json.Unmarshal([]byte(text), &objects) != nil {
		return nil, false
	}
	var names []string
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names, true
}

// parseTags splits tags at pipes if there are any, and otherwise at commas,
// semicolons and line breaks. With onlyPipes, even a lone tag may hold a comma, as
// in Shlink's export.
func parseTags(text string, onlyPipes bool) []string {
	tagSeparators := ",;\r\n"
	if onlyPipes || strings.Contains(text, "|") {
		tagSeparators = "|"
	}
	return parseList(text, func(r rune) bool { return strings.ContainsRune(tagSeparators, r) })
}
