package transfer

import (
	"fmt"
	"slices"
	"strings"

	"billet/internal/link"
)

// maxRowLines bounds the search for a cell's closing quote. Even a title of
// nothing but line breaks has fewer lines.
const maxRowLines = 2 * link.MaxTitleLength

// readTableOrList reads CSV with any of the separators. A file with no header is
// read as Netlify's _redirects, or else as a plain list of URLs.
func (r *reader) readTableOrList() error {
	firstLines, header, err := r.findHeader()
	if err != nil {
		return err
	}
	if header == nil && looksLikeRedirects(firstLines) {
		return r.readRedirects(firstLines)
	}
	if header == nil {
		return r.readList(firstLines)
	}
	headerLine := firstLines[header.index].number
	if header.columns.conflict != "" {
		return fileError("line %d: %s", headerLine, header.columns.conflict)
	}
	if header.index > 0 {
		if err := r.emitNote(fmt.Sprintf("the header is on line %d, and the text above it is skipped", headerLine)); err != nil {
			return err
		}
	}
	if err := r.emitNote(header.columns.describe()); err != nil {
		return err
	}
	r.lines.unread(firstLines[header.index+1:]...)
	rows := table{lines: &r.lines, separator: header.separator, columns: header.columns}
	return r.emitRows(rows.nextRow)
}

// table reads the rows under a header.
type table struct {
	lines     *lineReader
	separator string
	columns   *columns
}

// nextRow returns the next row, skipping empty ones and repeats of the header.
func (t table) nextRow() (row, error) {
	for {
		first, err := t.lines.next()
		if err != nil {
			return row{}, err
		}
		cells, refusal := t.readCells(first)
		if refusal != nil {
			return failedRow(Location{Line: first.number}, refusal), nil
		}
		isEmpty := strings.TrimSpace(strings.Join(cells, "")) == ""
		if !isEmpty && !t.repeatsHeader(cells) {
			return t.rowOf(first, cells), nil
		}
	}
}

// repeatsHeader finds the further headers in files that were joined together.
// Such a header's first name may still have its file's byte order mark before it.
func (t table) repeatsHeader(cells []string) bool {
	names := t.columns.names
	return slices.Equal(cells[1:], names[1:]) && normalizeName(cells[0]) == normalizeName(names[0])
}

// rowOf checks the number of cells, and sorts them into fields.
func (t table) rowOf(first line, cells []string) row {
	result := row{Location: Location{Line: first.number}, columns: t.columns}
	names := t.columns.names
	hasExtraText := len(cells) > len(names) && strings.Join(cells[len(names):], "") != ""
	lacksCells := len(cells) < len(names)
	endsTheFile := first.ending == ""
	switch {
	case hasExtraText:
		result.err = rowError("the row has %d cells and the header %d; put quotes around a cell that holds %q", len(cells), len(names), t.separator)
	case lacksCells && t.columns.product.writesCellsExactly:
		result.err = rowError("the row has only %d of its %d cells", len(cells), len(names))
	case lacksCells && endsTheFile && names[len(names)-1] != "":
		result.warn("the last row has fewer cells than the header; check that the file was not cut short")
	}
	for field, column := range t.columns.index {
		if column != noColumn && column < len(cells) {
			result.cells[field] = unescapeFormula(cells[column])
		}
	}
	return result
}

// readCells reads the row that begins on the line first. If its quotes do not pair
// up, the lines that it ran on to are unread, so that only this row fails.
func (t table) readCells(first line) ([]string, *link.Error) {
	if first.tooLong {
		return nil, errRowTooLong()
	}
	if len(t.columns.names) == 1 {
		return []string{singleCell(first)}, nil
	}
	var furtherLines []line
	rowBytes := len(first.text)
	cells, ok := splitRow(first, t.separator, func() (line, bool) {
		next, err := t.lines.next()
		if err != nil {
			return line{}, false // reading the next row meets the same error
		}
		furtherLines = append(furtherLines, next)
		rowBytes += len(next.text) + 1
		return next, !next.tooLong && rowBytes <= MaxRow && len(furtherLines) < maxRowLines
	})
	if ok && !t.swallowsRows(first, furtherLines) {
		return cells, nil
	}
	t.lines.unread(furtherLines...)
	refusal := rowError(`a cell's quotes do not pair up; inside a quoted cell, write " as ""`)
	if rowBytes > MaxRow {
		refusal.Message += ", and keep the row within 64 KiB"
	}
	return nil, refusal
}

// swallowsRows reports whether a row of several lines is really several rows. Two
// stray quotes in different rows pair up, and make one cell of all that lies
// between them. Billet's own export has no stray quotes.
func (t table) swallowsRows(first line, furtherLines []line) bool {
	if t.columns.product.writesCellsExactly {
		return false
	}
	return slices.ContainsFunc(furtherLines, t.looksLikeRow) && t.looksLikeRow(first)
}

// looksLikeRow reports whether a line, with its quotes ignored, has all its cells
// and a URL in the target's column.
func (t table) looksLikeRow(l line) bool {
	cells := strings.Split(l.text, t.separator)
	return len(cells) >= len(t.columns.names) && startsWithURL(cells[t.columns.index[fieldTarget]])
}
