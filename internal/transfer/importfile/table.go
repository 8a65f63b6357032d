package importfile

import (
	"fmt"
	"slices"
	"strings"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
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
	headerLine := firstLines[header.index].Number
	if header.columns.Conflict != "" {
		return textfile.FileError("line %d: %s", headerLine, header.columns.Conflict)
	}
	if header.index > 0 {
		if err := r.emitNote(fmt.Sprintf("the header is on line %d, and the text above it is skipped", headerLine)); err != nil {
			return err
		}
	}
	if err := r.emitNote(header.columns.Describe()); err != nil {
		return err
	}
	r.lines.Unread(firstLines[header.index+1:]...)
	body := table{lines: &r.lines, separator: header.separator, columns: header.columns}
	return r.emitRows(body.nextRow)
}

// table reads the rows under a header.
type table struct {
	lines     *textfile.Reader
	separator string
	columns   *rows.Columns
}

// nextRow returns the next row, skipping empty ones and repeats of the header.
func (t table) nextRow() (rows.Row, error) {
	for {
		first, err := t.lines.Next()
		if err != nil {
			return rows.Row{}, err
		}
		cells, refusal := t.readCells(first)
		if refusal != nil {
			return rows.Row{Location: transfer.Location{Line: first.Number}, Err: refusal}, nil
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
	names := t.columns.Names
	return slices.Equal(cells[1:], names[1:]) && rows.NormalizeName(cells[0]) == rows.NormalizeName(names[0])
}

// rowOf checks the number of cells, and sorts them into fields.
func (t table) rowOf(first textfile.Line, cells []string) rows.Row {
	for i, cell := range cells {
		cells[i] = transfer.UnescapeFormula(cell)
	}
	result := t.columns.Row(transfer.Location{Line: first.Number}, cells...)
	names := t.columns.Names
	hasExtraText := len(cells) > len(names) && strings.Join(cells[len(names):], "") != ""
	lacksCells := len(cells) < len(names)
	endsTheFile := first.Ending == ""
	switch {
	case hasExtraText:
		result.Err = textfile.RowError("the row has %d cells and the header %d; put quotes around a cell that holds %q", len(cells), len(names), t.separator)
	case lacksCells && t.columns.AreExact():
		result.Err = textfile.RowError("the row has only %d of its %d cells", len(cells), len(names))
	case lacksCells && endsTheFile && names[len(names)-1] != "":
		result.Warn("the last row has fewer cells than the header; check that the file was not cut short")
	}
	return result
}

// readCells reads the row that begins on the line first. If its quotes do not pair
// up, the lines that it ran on to are unread, so that only this row fails.
func (t table) readCells(first textfile.Line) ([]string, *link.Error) {
	if first.TooLong {
		return nil, textfile.ErrRowTooLong()
	}
	if len(t.columns.Names) == 1 {
		return []string{textfile.SingleCell(first)}, nil
	}
	var furtherLines []textfile.Line
	rowBytes := len(first.Text)
	cells, ok := textfile.SplitRow(first, t.separator, func() (textfile.Line, bool) {
		next, err := t.lines.Next()
		if err != nil {
			return textfile.Line{}, false // reading the next row meets the same error
		}
		furtherLines = append(furtherLines, next)
		rowBytes += len(next.Text) + 1
		return next, !next.TooLong && rowBytes <= textfile.MaxRow && len(furtherLines) < maxRowLines
	})
	if ok && !t.swallowsRows(first, furtherLines) {
		return cells, nil
	}
	t.lines.Unread(furtherLines...)
	refusal := textfile.RowError(`a cell's quotes do not pair up; inside a quoted cell, write " as ""`)
	if rowBytes > textfile.MaxRow {
		refusal.Message += ", and keep the row within 64 KiB"
	}
	return nil, refusal
}

// swallowsRows reports whether a row of several lines is really several rows. Two
// stray quotes in different rows pair up, and make one cell of all that lies
// between them. Billet's own export has no stray quotes.
func (t table) swallowsRows(first textfile.Line, furtherLines []textfile.Line) bool {
	if t.columns.AreExact() {
		return false
	}
	return slices.ContainsFunc(furtherLines, t.looksLikeRow) && t.looksLikeRow(first)
}

// looksLikeRow reports whether a line, with its quotes ignored, has all its cells
// and a URL in the target's column.
func (t table) looksLikeRow(l textfile.Line) bool {
	cells := strings.Split(l.Text, t.separator)
	return len(cells) >= len(t.columns.Names) && startsWithURL(cells[t.columns.Target()])
}
