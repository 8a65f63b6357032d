// Package rows turns a row of text from a spreadsheet or another shortener into links. It tells what each column
// holds by its name (fields.go, columns.go), and from the names also which product wrote the file (products.go).
// What the names leave open, it asks the user (survey.go, choices.go).
package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/dates"
	"billet/internal/transfer/textfile"
)

// Row is a row of a table, a line of a list or a JSON object, with its cells still as text.
type Row struct {
	transfer.Location
	Err        *link.Error      // the first thing found wrong with the row
	Decoded    *transfer.Record // in place of the cells, for a line of Billet's own JSON Lines
	columns    *Columns
	cells      []string
	hyperlinks map[int]string
	warnings   []string
}

// Row takes cells in the order of Names, and the URLs that are behind any of them.
func (c *Columns) Row(location transfer.Location, cells []string, hyperlinks map[int]string) Row {
	return Row{Location: location, columns: c, cells: cells, hyperlinks: hyperlinks}
}

// Context is what rows are read by, beside their columns.
type Context struct {
	Dates dates.Parser
	// KeyPrefix is the path before the key in this Billet's short URLs. It is removed from those in the file.
	KeyPrefix string
	// Site is the URL that relative targets start from. It may be empty.
	Site string
}

func (row *Row) cellAt(column int) string {
	if column < 0 || column >= len(row.cells) {
		return ""
	}
	return row.cells[column]
}

func (row *Row) cell(f field) string {
	if row.columns == nil {
		return ""
	}
	return row.cellAt(row.columns.index[f])
}

// ShowDatesTo lets a parser observe the row's dates, and reports whether it needs those of later rows.
func (row *Row) ShowDatesTo(parser *dates.Parser) (needsMore bool) {
	for _, f := range []field{fieldCreatedAt, fieldStartsAt, fieldExpiresAt, fieldTestEndsAt} {
		needsMore = parser.Observe(row.cell(f), row.Line) || needsMore
	}
	return needsMore
}

// Records returns a link for each of a row's keys, or one record with the row's error.
func (row *Row) Records(context *Context) []transfer.Record {
	if row.Decoded != nil {
		return []transfer.Record{*row.Decoded}
	}
	// Columns that are ignored may hold anything.
	if row.Err == nil && slices.ContainsFunc(row.columns.index[:], func(column int) bool { return !utf8.ValidString(row.cellAt(column)) }) {
		row.Err = textfile.ErrRowNotUTF8()
	}
	if row.Err != nil {
		return row.failure()
	}
	parsed := row.parseLink(context)
	shortURLs := row.parseShortURLs(context.KeyPrefix)
	if row.Err != nil {
		return row.failure()
	}
	var records []transfer.Record
	product := row.columns.product
	for _, short := range shortURLs {
		parsed.Ref = short.Ref
		parsed.Imported = short.Key != ""
		records = append(records, transfer.Record{Location: row.Location, Warning: strings.Join(row.warnings, "; "), Link: &transfer.Link{
			Link: parsed, Given: row.columns.given, OldURL: short.url, NeedsDomain: product.leavesDefaultDomainOut && row.domain() != "",
		}})
		// The row has one click total, so only its first link gets it.
		parsed.ImportedClicks = 0
	}
	return records
}

func (row *Row) failure() []transfer.Record {
	return []transfer.Record{{Location: row.Location, Err: row.Err}}
}

// text returns a cell without the space around it. A database's word for a missing value counts as empty.
func (row *Row) text(f field) string {
	if row.saysNull(f) {
		return ""
	}
	return strings.TrimSpace(row.cell(f))
}

func (row *Row) saysNull(f field) bool {
	// YOURLS's keywords are never empty, so one that is "null" means just that.
	return slices.Contains([]string{"null", "(null)", `\n`}, strings.ToLower(strings.TrimSpace(row.cell(f)))) &&
		!row.columns.isJSON && !row.columns.product.writesCellsExactly && (f != fieldKey || !row.columns.isNamed(f, "keyword"))
}

// Warn adds a warning to the row's links.
func (row *Row) Warn(format string, args ...any) {
	row.warnings = append(row.warnings, fmt.Sprintf(format, args...))
}

// fail records that a field is wrong, unless the row already has an error.
func (row *Row) fail(f field, err error) {
	if row.Err != nil {
		return
	}
	row.Err = link.Refuse(link.Invalid, fields[f].label, "%v", err)
	if refusal, ok := errors.AsType[*link.Error](err); ok {
		row.Err.Cause = refusal.Cause
	}
}

// parseCell returns a field's value, which is zero for a cell that is empty or
// says something like "n/a". A cell that cannot be parsed fails the row.
func parseCell[T time.Time | int64 | bool](row *Row, f field, parse func(string) (T, error)) (value T) {
	text := row.text(f)
	if text == "" || meansNone(text) {
		return value
	}
	value, err := parse(text)
	if err != nil {
		row.fail(f, err)
	}
	return value
}

// parseLink reads all of a link but its domain and key.
func (row *Row) parseLink(context *Context) link.Link {
	parser := &context.Dates
	parsed := link.Link{
		Settings: link.Settings{
			URL:          row.target(fieldTarget, context.Site),
			Title:        row.title(),
			Tags:         row.tags(),
			Status:       row.redirectStatus(),
			ForwardQuery: row.forwardQuery(),
			StartsAt:     parseCell(row, fieldStartsAt, parser.Parse),
			ExpiresAt:    parseCell(row, fieldExpiresAt, parser.Parse),
		},
		Owner:          row.text(fieldOwner),
		CreatedAt:      parseCell(row, fieldCreatedAt, parser.Parse),
		UpdatedAt:      parseCell(row, fieldVersion, transfer.ParseVersionCell),
		ImportedClicks: parseCell(row, fieldClicks, parseCount),
	}
	parsed.Options = row.options(context)
	if row.columns.product.hasTemplates {
		row.translateGolink(&parsed.Settings)
	}
	if parsed.MaxVisits > 0 {
		parsed.VisitsSpent = row.visitsSpent(parsed.ImportedClicks)
	}
	parsed.Disabled = row.disabledBy()
	return parsed
}

// title is cut to fit, since the link matters more. The space around it is kept
// only in Billet's own export, which must come back unchanged.
func (row *Row) title() string {
	title := row.text(fieldTitle)
	if row.columns.product.writesCellsExactly {
		title = row.cell(fieldTitle)
	}
	return row.cutToFit("title", title, link.MaxTitleLength)
}

func (row *Row) tags() []string {
	tags := parseTags(row.text(fieldTags), row.columns.product.tagsHoldCommas)
	if len(tags) > link.MaxTags {
		row.Warn("only the first %d of its %d tags are kept", link.MaxTags, len(tags))
		tags = tags[:link.MaxTags]
	}
	for i, tag := range tags {
		tags[i] = row.cutToFit("tag", tag, link.MaxTagLength)
	}
	return tags
}

func (row *Row) cutToFit(what, text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	row.Warn("its %s %.20q… is cut to %d characters", what, text, limit)
	return string([]rune(text)[:limit])
}

func (row *Row) forwardQuery() bool {
	if row.text(fieldForwardQuery) == "" {
		return row.columns.product.ForwardsQuery
	}
	return parseCell(row, fieldForwardQuery, parseBool)
}

// redirectStatus falls back on a column named just "status", if that holds a 3xx code.
func (row *Row) redirectStatus() int {
	if code := parseCell(row, fieldRedirectStatus, parseCount); code != 0 {
		return int(code)
	}
	if code, err := strconv.Atoi(row.text(fieldStatus)); err == nil && code/100 == 3 {
		return code
	}
	return row.columns.product.Status
}

// disabledBy reads the columns in which shorteners say that a link should not
// redirect. It warns of the cases that the file's owner may not expect.
func (row *Row) disabledBy() link.DisabledBy {
	enabled := parseCell(row, fieldEnabled, parseBool)
	saysNotEnabled := !enabled && row.text(fieldEnabled) != ""
	status := strings.ToLower(row.text(fieldStatus))

	by, reason := link.DisabledByOwner, ""
	switch {
	case parseCell(row, fieldBanned, parseBool):
		by, reason = link.DisabledByAdmin, "it was banned"
	case row.isSet(fieldDeleted):
		reason = "it was deleted"
	case row.isSet(fieldPassword):
		reason = "it had a password, which you must set again"
	case slices.Contains([]string{"disabled", "inactive", "deactivated", "paused", "deleted", "banned", "blocked"}, status):
		reason = "its status was " + status
	case !row.isSet(fieldDisabledAt) && !parseCell(row, fieldDisabled, parseBool) && !saysNotEnabled:
		return link.Enabled
	}
	if reason != "" {
		row.Warn("%s, so it comes in disabled", reason)
	}
	return by
}

// isSet reads a column that holds either yes or no, or a value such as a password or a date.
func (row *Row) isSet(f field) bool {
	text := row.text(f)
	if yes, err := parseBool(text); err == nil {
		return yes
	}
	return !meansNone(text)
}
