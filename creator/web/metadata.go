package web

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"billet/internal/link"
)

// metadataField has a line for each name and value. A text that would not
// survive that, such as one with a line break, is shown in quotes, with escapes.
func metadataField() settingField {
	return settingField{
		field: field{Name: "metadata", group: servicesGroup, Label: "Metadata", Type: longTextControl, Hint: "One name=value on each line. Events carry them"},
		show: func(s link.Settings) string {
			var lines []string
			for _, name := range slices.Sorted(maps.Keys(s.Metadata)) {
				lines = append(lines, quotedIfNeeded(name, `="`)+"="+quotedIfNeeded(s.Metadata[name], `"`))
			}
			return strings.Join(lines, "\n")
		},
		read: func(typed string, s *link.Settings) error {
			s.Metadata = nil
			for number, line := range strings.Split(typed, "\n") {
				if line = strings.TrimSpace(line); line == "" {
					continue
				}
				name, value, isPair := cutPair(line)
				if _, repeated := s.Metadata[name]; repeated || !isPair {
					return link.Refuse(link.Invalid, "metadata", "line %d must be name=value, with a name that no other line has", number+1)
				}
				if s.Metadata == nil {
					s.Metadata = map[string]string{}
				}
				s.Metadata[name] = value
			}
			return nil
		},
	}
}

func quotedIfNeeded(text, special string) string {
	if text != strings.TrimSpace(text) || strings.ContainsAny(text, special) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func cutPair(line string) (name, value string, isPair bool) {
	// A name in quotes may hold an equals sign.
	quotedName, _ := strconv.QuotedPrefix(line) // empty if there is none
	name, value, isPair = strings.Cut(line[len(quotedName):], "=")
	return unquoted(quotedName + name), unquoted(value), isPair
}

func unquoted(text string) string {
	text = strings.TrimSpace(text)
	if plain, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return plain
	}
	return text
}
