package transfer

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// lookAhead is how many rows are searched for a date that settles an ambiguous one.
const lookAhead = 1000

// row is a line of a table, or a JSON object, as text.
type row struct {
	Location
	columns *columns
	cells   [fields]string
	warning string
	err     *link.Error

	done []Record // if the row was read by other means
}

// readRows turns rows into records until next returns io.EOF.
func (r *reader) readRows(next func() (row, error)) error {
	var end error
	for end == nil {
		var rows []row
		for wanted := 1; len(rows) < wanted && end == nil; {
			var one row
			if one, end = next(); end != nil {
				break
			}
			rows = append(rows, one)
			for _, f := range []field{created, starts, expires} {
				if r.dates.learn(one.cells[f], one.Line) {
					wanted = lookAhead
				}
			}
		}
		if guess := r.dates.guess(); guess != "" {
			if err := r.emit(Record{Note: guess, NoteCause: link.DateOrderGuessed}); err != nil {
				return err
			}
		}
		for i := range rows {
			if err := r.emit(r.records(&rows[i])...); err != nil {
				return err
			}
		}
	}
	if errors.Is(end, io.EOF) {
		return nil
	}
	return end
}

// records gives a link for each of a row's keys.
func (r *reader) records(row *row) []Record {
	if row.done != nil {
		return row.done
	}
	if row.err == nil && notText(row.cells[:]) {
		row.err = errNotText()
	}
	l, addresses := r.linkOf(row), r.addresses(row)
	if row.err != nil {
		return []Record{{Location: row.Location, Err: row.err}}
	}
	var records []Record
	for _, a := range addresses {
		l.Ref, l.Imported = a.Ref, a.Key != ""
		records = append(records, Record{Location: row.Location, Warning: row.warning, Link: &Link{Link: l, OldURL: a.url}})
		l.ImportedClicks = 0 // the row has one total, which must not be counted twice
	}
	return records
}

// text is a cell, without the ways in which databases and people write nothing.
func (row *row) text(f field) string {
	text := strings.TrimSpace(row.cells[f])
	if !row.columns.ours && (text == "NULL" || text == `\N`) && f != key {
		return ""
	}
	return text
}

// value parses a cell, and keeps the row's first fault.
func value[T time.Time | int64 | bool | []string](row *row, f field, parse func(string) (T, error)) (v T) {
	text := row.text(f)
	if text == "" || f != tags && meansNone(text) {
		return v
	}
	v, err := parse(text)
	row.fail(f, err)
	return v
}

func (row *row) fail(f field, err error) {
	if err == nil || row.err != nil {
		return
	}
	row.err = link.Refuse(link.Invalid, headings[f].label, "%v", err)
	if refusal, ok := errors.AsType[*link.Error](err); ok {
		row.err.Cause = refusal.Cause
	}
}

func (r *reader) linkOf(row *row) link.Link {
	l := link.Link{
		Settings: link.Settings{
			URL: row.text(target), Status: int(value(row, redirectStatus, parseCount)), ForwardQuery: value(row, forwardQuery, parseBool),
			StartsAt: value(row, starts, r.dates.parse), ExpiresAt: value(row, expires, r.dates.parse),
			Tags: value(row, tags, func(text string) ([]string, error) { return parseTags(text, row.columns.pipeTags), nil }),
		},
		Owner: row.text(owner), CreatedAt: value(row, created, r.dates.parse), ImportedClicks: value(row, clickTotal, parseCount),
	}
	if l.Title = row.text(title); row.columns.ours {
		l.Title = row.cells[title]
	}
	said := strings.ToLower(row.text(status))
	if code, err := strconv.Atoi(said); err == nil && code/100 == 3 {
		l.Status = cmp.Or(l.Status, code)
	}
	// A password that is neither yes nor no is the password itself.
	protected, err := parseBool(row.text(password))
	protected = protected || err != nil && !meansNone(row.text(password))

	switch active := value(row, enabled, parseBool); {
	case value(row, banned, parseBool):
		l.Disabled, row.warning = link.DisabledByAdmin, "it was banned, so it comes in disabled"
	case protected:
		l.Disabled, row.warning = link.DisabledByOwner, "it had a password, and Billet has none, so it comes in disabled"
	case slices.Contains([]string{"disabled", "inactive", "deactivated", "paused", "deleted", "banned", "blocked"}, said):
		l.Disabled, row.warning = link.DisabledByOwner, "its status was "+said+", so it comes in disabled"
	case value(row, disabled, parseBool), !active && row.text(enabled) != "":
		l.Disabled = link.DisabledByOwner
	}
	return l
}
