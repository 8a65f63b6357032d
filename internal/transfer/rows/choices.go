package rows

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"billet/internal/link"
)

// Ignore is chosen in place of a field for a column that is to be left out.
const Ignore = "ignore"

const noField field = -1

// Choice is the user's word on what a column holds.
type Choice struct {
	column string // its heading, or in a table its number from 1
	field  field
}

// ParseChoices reads texts of the form HEADING=FIELD.
func ParseChoices(texts []string) (choices []Choice, err error) {
	for _, text := range texts {
		at := strings.LastIndexByte(text, '=')
		if at < 1 {
			return nil, link.Refuse(link.Invalid, "column", "%.60q is not a heading, an equals sign and a field, as in End=expires_at", text)
		}
		name := NormalizeName(text[at+1:])
		f := field(slices.IndexFunc(fields[:], func(f fieldInfo) bool { return slices.Contains(normalizeAll(f.clearHeadings()), name) }))
		choice := Choice{strings.TrimSpace(text[:at]), f}
		if f == noField && name != Ignore {
			var names []string
			for _, f := range Fields() {
				names = append(names, f.Name)
			}
			return nil, link.Refuse(link.Invalid, "column", "%.20q is none of %s or %s", text[at+1:], strings.Join(names, ", "), Ignore)
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

// IsByNumber is true of a choice that names no heading.
func (c Choice) IsByNumber() bool { return strings.Trim(c.column, "0123456789") == "" }

// columnsNamed returns the columns that a choice is about. It prefers a heading that is exactly as typed.
func (c *Columns) columnsNamed(name string) (columns []int) {
	if number, err := strconv.Atoi(name); err == nil && !c.isJSON && 1 <= number && number <= len(c.Names) {
		return []int{number - 1}
	}
	among, wanted := c.Names, name
	if !slices.Contains(among, name) {
		among, wanted = c.normalized, NormalizeName(name)
	}
	for column, own := range among {
		if own == wanted && own != "" {
			columns = append(columns, column)
		}
	}
	return columns
}

func (c *Columns) applyChoices(choices []Choice) {
	for _, choice := range choices {
		columns := c.columnsNamed(choice.column)
		for _, column := range columns {
			c.states[column] = chosen
		}
		if choice.field == noField || len(columns) == 0 {
			continue
		}
		if c.has(choice.field) && !slices.Contains(columns, c.index[choice.field]) {
			columns = slices.Insert(columns, 0, c.index[choice.field])
		}
		if c.index[choice.field] = columns[0]; len(columns) > 1 {
			c.rivals[choice.field] = columns
		}
	}
}

// nameForChoice is a column's heading, or its number if that heading is another's too, or is hard to type.
func (c *Columns) nameForChoice(column int) string {
	name := c.Names[column]
	isOdd := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError || r == '\'' || r == '"' })
	if c.isJSON || !isOdd && len(name) <= 60 && slices.Equal(c.columnsNamed(name), []int{column}) {
		return name
	}
	return strconv.Itoa(column + 1)
}
