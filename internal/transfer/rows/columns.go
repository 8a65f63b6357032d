package rows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"billet/internal/link"
)

// noColumn is the index of a field that the file does not have.
const noColumn = -1

// Columns says which column of a table, or which member of a JSON object, holds each field.
type Columns struct {
	Names      []string // as the file writes them; empty for a column without a heading
	normalized []string
	index      [fieldCount]int // into Names, or noColumn
	states     []columnState
	// rivals has, for a field that several columns could hold, all of them.
	rivals [fieldCount][]int

	given   []string // for each row's Link.Given
	product Product
	// isJSON means that an empty value is written as such, so the text "null" is meant.
	isJSON    bool
	isFromAPI bool // of a known product
	// areFixed means that the file has no columns of its own to choose for.
	areFixed bool
}

type columnState int

const (
	unknown columnState = iota
	known               // by its heading, or because a choice took its field
	chosen              // by the user
)

// Match works out what the columns of a table hold, from the user's choices and then from their headings.
func Match(names []string, choices []Choice) *Columns { return match(names, choices, false) }

// MatchMembers is Match for the members of a JSON object.
func MatchMembers(names []string, choices []Choice) *Columns { return match(names, choices, true) }

// Columns are those of a file of this product's that has no header, and whose cells have these headings.
func (p Product) Columns(names ...string) *Columns {
	c := Match(names, nil)
	c.product, c.areFixed = p, true
	return c
}

// chosenKeyName matches the many ways to head a column of keys that people chose, such as "Custom short URL".
var chosenKeyName = regexp.MustCompile(`^(custom|vanity|preferred|desired|branded)(short|shortened)?(url|link|code|key|keyword|slug|alias|name|path|ending)$`)

// oldPathHeadings head the first column of a table of redirects.
const oldPathHeadings = "from, redirect from, old url, old path, source url, source path"

func match(names []string, choices []Choice, isJSON bool) *Columns {
	c := &Columns{Names: names, states: make([]columnState, len(names)), isJSON: isJSON}
	for _, name := range names {
		c.normalized = append(c.normalized, NormalizeName(name))
	}
	for f := range c.index {
		c.index[f] = noColumn
	}
	c.product = c.recognizeProduct()
	c.isFromAPI = isJSON && slices.ContainsFunc(c.product.apiSignatures, c.hasAll)
	c.applyChoices(choices)
	for _, column := range c.unknownAmong(c.product.unused) {
		c.states[column] = known
	}
	for f, info := range fields {
		c.claim(field(f), c.product.headings[field(f)]+","+info.clearHeadings())
	}
	c.matchInContext()
	for f, info := range fields {
		c.claim(field(f), info.vague)
	}
	c.given = c.givenSettings()
	return c
}

// matchInContext deals with the headings whose meaning depends on the others.
func (c *Columns) matchInContext() {
	if c.hasAny(oldPathHeadings) {
		c.claim(fieldTarget, "to, new url")
	}
	// Beside a target with a clearer name than "url", these are about the short URL.
	if c.isNamed(fieldTarget, fields[fieldTarget].headings) {
		c.claim(fieldShortURL, "link") // Bitly
		c.claim(fieldKey, "address")   // Kutt
	}
	// In a table of redirects, a source is the old path and a code is a status. In other
	// files, a source is where visitors come from, and a code is a key.
	sourceIsPath := c.hasAny("hits, target") || c.has(fieldTarget) && (len(c.Names) == 2 || c.hasAny("code, status code"))
	switch {
	case c.hasAny("source") && sourceIsPath && (!c.has(fieldKey) || c.isNamed(fieldKey, "source")):
		c.claim(fieldKey, "source")
		c.claim(fieldRedirectStatus, "code")
	case c.hasAny(oldPathHeadings) && c.has(fieldTarget) && !c.has(fieldShortURL):
		c.claim(fieldKey, oldPathHeadings)
		c.claim(fieldRedirectStatus, "code")
	default:
		c.claim(fieldKey, "code")
	}
	for _, name := range c.normalized {
		switch {
		case !chosenKeyName.MatchString(name):
		case c.has(fieldKey) || c.has(fieldShortURL):
			c.claim(fieldCustomLinks, name)
		default:
			c.claim(fieldKey, name)
		}
	}
	// Beside "long", "short" is a key, in which a dot does not make a host.
	if c.isNamed(fieldTarget, "long") && c.isNamed(fieldShortURL, "short") && !c.has(fieldKey) && !c.isChosen(fieldShortURL) {
		c.index[fieldKey], c.index[fieldShortURL] = c.index[fieldShortURL], noColumn
		c.product.hasTemplates = c.isJSON // golink's older exports
	}
}

// claim gives a field that has no column yet the one with any of these headings. If there are several, they are rivals.
func (c *Columns) claim(f field, headings string) {
	candidates := c.unknownAmong(headings)
	switch {
	case len(candidates) == 0, c.has(f) && !c.isChosen(f):
		return
	case c.has(f): // the user has settled it, so these are left out
	case len(candidates) > 1 && !c.isFromAPI:
		c.rivals[f] = candidates
		fallthrough
	default:
		c.index[f] = candidates[0]
	}
	for _, column := range candidates {
		c.states[column] = known
	}
}

// unknownAmong returns the columns that have one of the headings and no meaning yet, in the order of the headings.
func (c *Columns) unknownAmong(headings string) (columns []int) {
	for _, name := range normalizeAll(headings) {
		for column, own := range c.normalized {
			if own == name && c.states[column] == unknown && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// Target returns the number of the targets' column, counting from 0, or -1 if there is none.
func (c *Columns) Target() int { return c.index[fieldTarget] }

// NamesTarget is true of a header in which one column is the target's, or would be if the user had not said otherwise.
func (c *Columns) NamesTarget() bool {
	return c.has(fieldTarget) || c.hasAny(fields[fieldTarget].clearHeadings()) && slices.Contains(c.states, chosen)
}

func (c *Columns) has(f field) bool { return c.index[f] != noColumn }

func (c *Columns) isChosen(f field) bool { return c.has(f) && c.states[c.index[f]] == chosen }

func (c *Columns) hasAny(headings string) bool {
	return slices.ContainsFunc(normalizeAll(headings), func(name string) bool { return slices.Contains(c.normalized, name) })
}

func (c *Columns) hasAll(headings string) bool {
	return !slices.ContainsFunc(normalizeAll(headings), func(name string) bool { return !slices.Contains(c.normalized, name) })
}

// isNamed reports whether a field's column has one of the headings.
func (c *Columns) isNamed(f field, headings string) bool {
	return c.has(f) && slices.Contains(normalizeAll(headings), c.normalized[c.index[f]])
}

// CountKnown returns how many columns have a meaning.
func (c *Columns) CountKnown() int {
	return len(slices.DeleteFunc(slices.Clone(c.states), func(state columnState) bool { return state == unknown }))
}

// Describe tells the user how the columns are read, since a wrong guess would otherwise go unnoticed.
func (c *Columns) Describe() string {
	var used, ignored []string
	for column, name := range c.Names {
		switch f := slices.Index(c.index[:], column); {
		case f < 0 && name == "":
		case f < 0:
			ignored = append(ignored, c.quote(column))
		case c.normalized[column] == NormalizeName(fields[f].label):
			used = append(used, fields[f].label)
		default:
			used = append(used, c.quote(column)+" as "+fields[f].label)
		}
	}
	text := "reading " + strings.Join(used, ", ")
	if c.product.Name != "" {
		text = "the columns are those of " + c.product.Name + "; " + text
	}
	if len(ignored) > 0 {
		text += "; ignoring " + strings.Join(ignored, ", ")
	}
	if !c.has(fieldKey) && !c.has(fieldShortURL) && !c.has(fieldCustomLinks) {
		text += "; no column is named key or short url, so each link gets a new key"
	}
	return text + c.product.DescribeHabits()
}

// quote names a column in a message.
func (c *Columns) quote(column int) string {
	if column >= len(c.Names) || c.Names[column] == "" {
		return fmt.Sprintf("column %d", column+1)
	}
	return fmt.Sprintf("%.40q", c.Names[column])
}

// givenSettings returns what Link.Given is for the rows under these columns.
func (c *Columns) givenSettings() (names []string) {
	add := func(name string, from ...field) {
		if slices.ContainsFunc(from, c.has) {
			names = append(names, name)
		}
	}
	// These fields have the names of their settings.
	for _, f := range []field{
		fieldTarget, fieldTitle, fieldTags, fieldRedirectStatus, fieldForwardQuery, fieldMergeQuery, fieldStartsAt, fieldExpiresAt,
		fieldMaxVisits, fieldExpiredURL, fieldForwardPath, fieldPlaceholders, fieldExternalID,
	} {
		add(fields[f].label, f)
	}
	add("disabled", fieldDisabled, fieldEnabled, fieldDisabledAt)
	add("rules", fieldIOSURL, fieldIPadURL, fieldAndroidURL, fieldDesktopURL, fieldCountryURLs)
	add("split", fieldTestVariants)
	add("placeholders", fieldSubpaths)
	if c.product.mergesQuery {
		add("merge_query", fieldTarget)
	}
	if c.product.hasTemplates {
		names = append(names, "placeholders", "forward_path")
	}
	for _, option := range link.OptionNames() {
		add(option, fieldOptions)
	}
	return names
}
