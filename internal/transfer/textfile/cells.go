package textfile

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"billet/internal/link"
)

// Separators are the characters that spreadsheets and databases put between cells.
const Separators = ",;\t|"

// maxRowLines bounds the search for a cell's closing quote. Even a title of
// nothing but line breaks has fewer lines.
const maxRowLines = 2 * link.MaxTitleLength

// Row is a row of a table, before anything is known of its columns.
type Row struct {
	Number int // of its first line
	Cells  []string
	// Hyperlinks has the URLs behind the text of a workbook's cells, by column.
	Hyperlinks map[int]string
	// MayBeCut means that the file ends in this row, without a line break.
	MayBeCut bool
	Err      *link.Error // in place of the cells
}

// NextRow reads a row of CSV. If its quotes do not pair up, the lines that it
// ran on to are unread, so that only this row fails.
//
// Two stray quotes in different rows do pair up, and make one cell of all that lies between
// them. So a cell may not run on from one line for which isRow is true to another.
func (r *Reader) NextRow(separator rune, isRow func(Line) bool) (Row, error) {
	first, err := r.Next()
	if err != nil {
		return Row{}, err
	}
	row := Row{Number: first.Number, MayBeCut: first.Ending == ""}
	if first.TooLong {
		row.Err = ErrRowTooLong()
		return row, nil
	}
	source := &rowSource{reader: r, isRow: isRow, lines: []Line{first}, unsent: first.Text + "\n"}
	row.Cells, err = split(source, separator, false)
	// Databases' shells quote nothing, so a title such as 12" single comes as it is.
	if errors.Is(err, csv.ErrBareQuote) && len(source.lines) == 1 {
		row.Cells, err = split(strings.NewReader(first.Text), separator, true)
	}
	if err != nil && !errors.Is(err, io.EOF) { // which is an empty line
		r.Unread(source.lines[1:]...)
		row.Cells, row.Err = nil, RowError(`a cell's quotes do not pair up; inside a quoted cell, write " as ""`)
		if source.size > MaxRow {
			row.Err.Message += ", and keep the row within 64 KiB"
		}
	}
	source.restoreLineEndings(row.Cells)
	return row, nil
}

// SplitLine divides a line that is a whole row. It returns no cells if the line's quotes do not pair up.
func SplitLine(l Line, separator rune) []string {
	cells, err := split(strings.NewReader(l.Text), separator, false)
	if err != nil {
		return nil
	}
	return cells
}

func split(text io.Reader, separator rune, lazyQuotes bool) ([]string, error) {
	reader := csv.NewReader(text)
	reader.Comma, reader.LazyQuotes = separator, lazyQuotes
	reader.TrimLeadingSpace = separator != '\t' // which would count as space
	return reader.Read()
}

// rowSource gives encoding/csv one line at a time, so that it takes none of the next row's.
type rowSource struct {
	reader *Reader
	isRow  func(Line) bool
	lines  []Line // all that were taken
	size   int
	unsent string
}

func (s *rowSource) Read(p []byte) (int, error) {
	if s.unsent == "" {
		if s.lines[0].Text == "" {
			return 0, io.EOF // encoding/csv would skip to the next row, whose line number is another
		}
		next, err := s.reader.Next()
		if err != nil {
			return 0, io.ErrUnexpectedEOF // reading the next row meets the real error
		}
		s.lines, s.unsent = append(s.lines, next), next.Text+"\n"
		if next.TooLong || s.size+len(next.Text) > MaxRow {
			s.size = MaxRow + 1
		}
		if s.size > MaxRow || len(s.lines) > maxRowLines || s.isRow(s.lines[0]) && s.isRow(next) {
			return 0, io.ErrUnexpectedEOF
		}
	}
	n := copy(p, s.unsent)
	s.unsent, s.size = s.unsent[n:], s.size+n
	return n, nil
}

// restoreLineEndings lets an exported title come back with the CR or CRLF that it had.
func (s *rowSource) restoreLineEndings(cells []string) {
	line := 0
	for i, cell := range cells {
		if !strings.Contains(cell, "\n") {
			continue
		}
		parts := strings.Split(cell, "\n")
		for part := range len(parts) - 1 {
			parts[part] += s.lines[line].Ending
			line++
		}
		cells[i] = strings.Join(parts, "")
	}
}
