package transfer

import (
	"errors"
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
	columns *columns
	cells   [fieldCount]string
	warning string
	err     *link.Error // the first thing found wrong with the row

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
		for _, f := range []field{fieldCreatedAt, fieldStartsAt, fieldExpiresAt} {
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
	for _, short := range shortURLs {
		parsed.Ref = short.Ref
		parsed.Imported = short.Key != ""
		records = append(records, Record{Location: row.Location, Warning: row.warning, Link: &Link{Link: parsed, OldURL: short.url}})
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

// text returns a cell without the space around it. A database's NULL counts as
// empty, except as a key or in Billet's own export, where it is meant literally.
func (row *row) text(f field) string {
	text := strings.TrimSpace(row.cells[f])
	isNull := text == "NULL" || text == `\N`
	if isNull && f != fieldKey && !row.columns.isBilletExport {
		return ""
	}
	return text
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
			URL:          row.text(fieldTarget),
			Title:        row.title(),
			Tags:         parseTags(row.text(fieldTags), row.columns.isShlinkExport),
			Status:       row.redirectStatus(),
			ForwardQuery: parseCell(row, fieldForwardQuery, parseBool),
			StartsAt:     parseCell(row, fieldStartsAt, dates.parse),
			ExpiresAt:    parseCell(row, fieldExpiresAt, dates.parse),
		},
		Owner:          row.text(fieldOwner),
		CreatedAt:      parseCell(row, fieldCreatedAt, dates.parse),
		ImportedClicks: parseCell(row, fieldClicks, parseCount),
	}
	disabledBy, warning := row.disabledBy()
	parsed.Disabled = disabledBy
	if warning != "" {
		row.warning = warning
	}
	return parsed
}

// title keeps the space around a title only in Billet's own export, which must come back unchanged.
func (row *row) title() string {
	if row.columns.isBilletExport {
		return row.cells[fieldTitle]
	}
	return row.text(fieldTitle)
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

// disabledBy reads the columns in which shorteners say that a link should not
// redirect. The warning is for the cases that the file's owner may not expect.
func (row *row) disabledBy() (by link.DisabledBy, warning string) {
	enabled := parseCell(row, fieldEnabled, parseBool)
	saysNotEnabled := !enabled && row.text(fieldEnabled) != ""
	status := strings.ToLower(row.text(fieldStatus))
	switch {
	case parseCell(row, fieldBanned, parseBool):
		return link.DisabledByAdmin, "it was banned, so it comes in disabled"
	case row.hasPassword():
		return link.DisabledByOwner, "it had a password, and Billet has none, so it comes in disabled"
	case slices.Contains([]string{"disabled", "inactive", "deactivated", "paused", "deleted", "banned", "blocked"}, status):
		return link.DisabledByOwner, "its status was " + status + ", so it comes in disabled"
	case parseCell(row, fieldDisabled, parseBool), saysNotEnabled:
		return link.DisabledByOwner, ""
	default:
		return link.Enabled, ""
	}
}

// hasPassword reads a column that holds either yes or no, or the password itself.
func (row *row) hasPassword() bool {
	text := row.text(fieldPassword)
	if yes, err := parseBool(text); err == nil {
		return yes
	}
	return !meansNone(text)
}
