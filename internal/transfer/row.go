package transfer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"billet/internal/link"
)

// dateLookAhead is how many rows are searched for a date that shows how to read an ambiguous one.
const dateLookAhead = 1000

// row is a row of a table, a line of a list or a JSON object, with its fields still as text.
type row struct {
	Location
	columns  *columns
	cells    [fieldCount]string
	warnings []string
	err      *link.Error // the first thing found wrong with the row

	// decoded is set, in place of the cells, for a line of Billet's own JSON Lines.
	decoded *Record
}

func failedRow(location Location, err *link.Error) row {
	return row{Location: location, err: err}
}

// emitRows turns rows into records until nextRow returns io.EOF.
func (r *reader) emitRows(nextRow func() (row, error)) error {
	for {
		rows, readErr := r.readAhead(nextRow)
		if note := r.dates.announceInferredOrder(); note != "" {
			if err := r.emit(Record{Note: note, NoteCause: link.DateOrderGuessed}); err != nil {
				return err
			}
		}
		for i := range rows {
			if err := r.emit(r.recordsOf(&rows[i])...); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

// readAhead usually reads one row. If that has an ambiguous date, it reads up to
// dateLookAhead rows, whose dates may show the file's order. With an error, it
// also returns the rows before the error.
func (r *reader) readAhead(nextRow func() (row, error)) ([]row, error) {
	var rows []row
	wanted := 1
	for len(rows) < wanted {
		next, err := nextRow()
		if err != nil {
			return rows, err
		}
		rows = append(rows, next)
		for _, f := range []field{fieldCreatedAt, fieldStartsAt, fieldExpiresAt, fieldTestEndsAt} {
			if needsMoreDates := r.dates.observe(next.cells[f], next.Line); needsMoreDates {
				wanted = dateLookAhead
			}
		}
	}
	return rows, nil
}

// recordsOf returns a link for each of a row's keys, or one record with the row's error.
func (r *reader) recordsOf(row *row) []Record {
	if row.decoded != nil {
		return []Record{*row.decoded}
	}
	if row.err == nil && !row.isUTF8() {
		row.err = errRowNotUTF8()
	}
	if row.err != nil {
		return row.failure()
	}
	parsed := row.parseLink(&r.dates)
	shortURLs := row.parseShortURLs(r.keyPrefix)
	if row.err != nil {
		return row.failure()
	}
	var records []Record
	product := row.columns.product
	for _, short := range shortURLs {
		parsed.Ref = short.Ref
		parsed.Imported = short.Key != ""
		records = append(records, Record{Location: row.Location, Warning: strings.Join(row.warnings, "; "), Link: &Link{
			Link: parsed, Given: row.columns.given, OldURL: short.url, NeedsDomain: product.leavesDefaultDomainOut && row.domain() != "",
		}})
		// The row has one click total, so only its first link gets it.
		parsed.ImportedClicks = 0
	}
	return records
}

func (row *row) failure() []Record { return []Record{{Location: row.Location, Err: row.err}} }

// isUTF8 checks the cells that are used. Columns that are ignored may hold anything.
func (row *row) isUTF8() bool {
	for _, cell := range row.cells {
		if !utf8.ValidString(cell) {
			return false
		}
	}
	return true
}

// text returns a cell without the space around it. A database's word for a missing value counts as empty.
func (row *row) text(f field) string {
	if row.saysNull(f) {
		return ""
	}
	return strings.TrimSpace(row.cells[f])
}

func (row *row) saysNull(f field) bool {
	// YOURLS's keywords are never empty, so one that is "null" means just that.
	if row.columns.isJSON || row.columns.product.writesCellsExactly || f == fieldKey && row.columns.isNamed(f, "keyword") {
		return false
	}
	return slices.Contains([]string{"null", "(null)", `\n`}, strings.ToLower(strings.TrimSpace(row.cells[f])))
}

func (row *row) warn(format string, args ...any) {
	row.warnings = append(row.warnings, fmt.Sprintf(format, args...))
}

// fail records that a field is wrong, unless the row already has an error.
func (row *row) fail(f field, err error) {
	if row.err != nil {
		return
	}
	row.err = link.Refuse(link.Invalid, fieldNames[f].label, "%v", err)
	if refusal, ok := errors.AsType[*link.Error](err); ok {
		row.err.Cause = refusal.Cause
	}
}

// parseCell returns a field's value, which is zero for a cell that is empty or
// says something like "n/a". A cell that cannot be parsed fails the row.
func parseCell[T time.Time | int64 | bool](row *row, f field, parse func(string) (T, error)) T {
	text := row.text(f)
	if text == "" || meansNone(text) {
		var zero T
		return zero
	}
	value, err := parse(text)
	if err != nil {
		row.fail(f, err)
	}
	return value
}

// parseLink reads all of a link but its domain and key.
func (row *row) parseLink(dates *dateParser) link.Link {
	parsed := link.Link{
		Settings: link.Settings{
			URL:          row.target(),
			Title:        row.title(),
			Tags:         row.tags(),
			Status:       row.redirectStatus(),
			ForwardQuery: row.forwardQuery(),
			StartsAt:     parseCell(row, fieldStartsAt, dates.parse),
			ExpiresAt:    parseCell(row, fieldExpiresAt, dates.parse),
		},
		Owner:          row.text(fieldOwner),
		CreatedAt:      parseCell(row, fieldCreatedAt, dates.parse),
		UpdatedAt:      parseCell(row, fieldVersion, parseVersionCell),
		ImportedClicks: parseCell(row, fieldClicks, parseCount),
	}
	parsed.Options = row.options(dates)
	if parsed.MaxVisits > 0 {
		parsed.VisitsSpent = row.visitsSpent(parsed.ImportedClicks)
	}
	parsed.Disabled = row.disabledBy()
	return parsed
}

func (row *row) target() string {
	target := row.text(fieldTarget)
	if row.columns.product.hasTemplates && strings.Contains(target, "{{") {
		row.fail(fieldTarget, fmt.Errorf("%.100q leads to a template, %.100q, and a link has one fixed target", row.text(fieldKey), target))
	}
	return target
}

// title is cut to fit, since the link matters more. The space around it is kept
// only in Billet's own export, which must come back unchanged.
func (row *row) title() string {
	title := row.text(fieldTitle)
	if row.columns.product.writesCellsExactly {
		title = row.cells[fieldTitle]
	}
	return row.cutToFit("title", title, link.MaxTitleLength)
}

func (row *row) tags() []string {
	tags := parseTags(row.text(fieldTags), row.columns.product.tagsHoldCommas)
	if len(tags) > link.MaxTags {
		row.warn("only the first %d of its %d tags are kept", link.MaxTags, len(tags))
		tags = tags[:link.MaxTags]
	}
	for i, tag := range tags {
		tags[i] = row.cutToFit("tag", tag, link.MaxTagLength)
	}
	return tags
}

func (row *row) cutToFit(what, text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	row.warn("its %s %.20q… is cut to %d characters", what, text, limit)
	return string([]rune(text)[:limit])
}

func (row *row) forwardQuery() bool {
	if row.text(fieldForwardQuery) == "" {
		return row.columns.product.forwardsQuery
	}
	return parseCell(row, fieldForwardQuery, parseBool)
}

// redirectStatus falls back on a column named just "status", if that holds a 3xx code.
func (row *row) redirectStatus() int {
	if code := parseCell(row, fieldRedirectStatus, parseCount); code != 0 {
		return int(code)
	}
	if code, err := strconv.Atoi(row.text(fieldStatus)); err == nil && code/100 == 3 {
		return code
	}
	return 0
}
