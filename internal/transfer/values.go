package transfer

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxCount leaves room to add counts up, and survives any JSON parser.
const maxCount = 1 << 50

var (
	// A count is whole, so 1.234 and 1,234 are both over a thousand.
	groupedCount = regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{3})+)(?:\.0+)?$|^([1-9]\d{0,2}(?:\.\d{3})+)(?:,0+)?$|` +
		`^([1-9]\d{0,2}(?:['’\pZ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d+)(?:[.,]0+)?$`)
	exponent = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?\d\d?$`)
	notDigit = regexp.MustCompile(`\D`)
)

func parseCount(text string) (int64, error) {
	if m := groupedCount.FindStringSubmatch(text); m != nil {
		if n, err := strconv.ParseInt(notDigit.ReplaceAllString(m[1]+m[2]+m[3], ""), 10, 64); err == nil && n <= maxCount {
			return n, nil
		}
	}
	if n, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); exponent.MatchString(text) && n == math.Trunc(n) && n <= maxCount {
		return int64(n), nil
	}
	return 0, fmt.Errorf("%.40q is not a whole number, such as 1234", text)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "t", "1", "x", "on":
		return true, nil
	case "false", "no", "n", "f", "0", "off", "":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

func meansNone(text string) bool {
	return slices.Contains([]string{"-", "–", "—", "n/a", "na", "none", "never", "null", "nan"}, strings.ToLower(text))
}

// parseList reads a JSON list of texts or of objects with names, or else divides the text.
func parseList(text string, separates func(rune) bool) []string {
	var list []string
	if strings.HasPrefix(text, "[") {
		if json.Unmarshal([]byte(text), &list) == nil {
			return list
		}
		var named []struct{ Name string }
		if list = nil; json.Unmarshal([]byte(text), &named) == nil {
			for _, one := range named {
				list = append(list, one.Name)
			}
			return list
		}
	}
	for part := range strings.FieldsFuncSeq(text, separates) {
		if part = strings.TrimSpace(part); part != "" {
			list = append(list, part)
		}
	}
	return list
}

func parseTags(text string, pipesOnly bool) []string {
	pipesOnly = pipesOnly || strings.Contains(text, "|")
	return parseList(text, func(r rune) bool { return r == '|' || !pipesOnly && strings.ContainsRune(",;\r\n", r) })
}

// formatTags writes what parseTags reads back.
func formatTags(tags []string) string {
	if strings.ContainsAny(strings.Join(tags, ""), ",;|[") {
		list, _ := json.Marshal(tags) // texts cannot fail
		return string(list)
	}
	return strings.Join(tags, "|")
}
