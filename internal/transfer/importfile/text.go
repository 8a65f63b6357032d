package importfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"billet/internal/transfer/textfile"
)

const (
	// maxHeaderSearch is how many lines with text are searched for a header.
	maxHeaderSearch = 50
	// maxURLLines is how many lines with URLs end the search for a header.
	maxURLLines = 5
)

// urlStart tells a URL from a column's name. It matches a scheme, or a host name
// with a dot, and leaves it to the creator to say whether the URL is valid.
var urlStart = regexp.MustCompile(`(?i)^"?(` +
	`[a-z][a-z0-9+.-]*://` +
	`|(mailto|tel|sms):\S` +
	`|[\pL\pN-]+(\.[\pL\pN-]+)*\.\pL{2,}([/:?#,;|\t"]|$)` +
	`)`)

var sqlDump = regexp.MustCompile(`^(-- (MySQL|MariaDB|PostgreSQL|phpMyAdmin|Adminer) |/\*M?!\d+|(?i:INSERT INTO|CREATE TABLE) |PRAGMA |SQLite format 3)`)

func startsWithURL(text string) bool { return urlStart.MatchString(strings.TrimSpace(text)) }

// readText reads a table with any of the separators, a web server's redirects, or a plain list of URLs.
func (r *reader) readText() error {
	firstLines, err := r.peekLines()
	if err != nil {
		return err
	}
	separator, header := r.bestHeader(firstLines)
	isHeaderAComment := slices.ContainsFunc(firstLines, func(l textfile.Line) bool { return l.Number == header.line && isComment(l) })
	firstLines = slices.DeleteFunc(firstLines, func(l textfile.Line) bool { return isEmptyRow(l) || isComment(l) })
	if syntax, found := findSyntax(firstLines); found && len(r.Columns) == 0 && (header.columns == nil || isHeaderAComment) {
		return r.readRedirects(syntax)
	}
	if header.columns != nil {
		return r.readCSV(separator, header)
	}
	if line := r.findHeaderWithStrayQuote(firstLines); line > 0 {
		return textfile.FileError("line %d: the header's quotes do not pair up", line)
	}
	for _, separator := range textfile.Separators {
		if looksLikeTable(firstLines, separator) {
			return r.readCSV(separator, r.unknownHeader(splitRows(firstLines, separator)))
		}
	}
	return r.readList(firstLines)
}

// peekLines returns enough lines to tell how the text is laid out, and leaves them to be read again.
func (r *reader) peekLines() (lines []textfile.Line, _ error) {
	for urlLines, textLines := 0, 0; textLines < maxHeaderSearch && urlLines < maxURLLines && len(lines) < lookAhead; {
		next, err := r.lines.Next()
		switch {
		case errors.Is(err, io.EOF):
			textLines = maxHeaderSearch
			continue
		case err != nil:
			return nil, err
		case isEmptyRow(next) && len(lines) == 0:
			continue
		case urlLines == 0 && sqlDump.MatchString(next.Text):
			return nil, textfile.FileError("this is a database or its SQL dump; export the table of links as CSV with a header, " +
				"as with phpMyAdmin's Export, mysql --batch -e 'SELECT * FROM yourls_url', or sqlite3 -header -csv")
		case len(lines) == 0 && strings.ContainsRune(next.Text, 0): // as UTF-16 without a byte order mark has
			return nil, textfile.FileError(`is not text in UTF-8; save it as "CSV UTF-8"`)
		}
		lines = append(lines, next)
		if !isEmptyRow(next) && !isComment(next) {
			textLines++
		}
		if !slices.ContainsFunc(strings.FieldsFunc(next.Text, isSeparator), startsWithURL) {
			continue
		}
		// The first row under a convincing header is enough, so a slow upload need not be waited for.
		if _, header := r.bestHeader(lines); header.known > 1 {
			break
		}
		urlLines++
	}
	r.lines.Unread(lines...)
	return lines, nil
}

func isSeparator(r rune) bool { return strings.ContainsRune(textfile.Separators, r) }

// isEmptyRow reports whether a line has nothing but empty cells, whatever its separator.
func isEmptyRow(l textfile.Line) bool {
	return !l.TooLong && strings.Trim(l.Text, textfile.Separators+` "`) == ""
}

func isComment(l textfile.Line) bool { return strings.HasPrefix(strings.TrimSpace(l.Text), "#") }

// bestHeader returns the separator with which the lines have the most convincing header.
func (r *reader) bestHeader(lines []textfile.Line) (bestSeparator rune, best header) {
	for _, separator := range textfile.Separators {
		if found := r.findHeader(splitRows(lines, separator)); found.known > best.known {
			bestSeparator, best = separator, found
		}
	}
	return bestSeparator, best
}

// findHeaderWithStrayQuote returns the number of a line that would be the header without its quotes, or 0.
func (r *reader) findHeaderWithStrayQuote(lines []textfile.Line) int {
	unquoted := slices.Clone(lines)
	for i := range unquoted {
		unquoted[i].Text = strings.ReplaceAll(unquoted[i].Text, `"`, "")
	}
	_, found := r.bestHeader(unquoted)
	return found.line
}

// splitRows returns the rows that can be read, and are not empty.
func splitRows(lines []textfile.Line, separator rune) (rows []textfile.Row) {
	source := textfile.Replay(lines)
	for {
		row, err := source.NextRow(separator, func(textfile.Line) bool { return false })
		if err != nil {
			return rows
		}
		if countFilled(row) > 0 {
			rows = append(rows, row)
		}
	}
}

// looksLikeTable tells a table whose header is missing, or has unknown names, from
// a list whose URLs happen to hold the separator.
func looksLikeTable(lines []textfile.Line, separator rune) bool {
	const enoughRows = 3 // for equal numbers of cells to be more than chance
	rows := splitRows(lines, separator)
	first := slices.IndexFunc(rows, hasURL)
	if first < 0 || countFilled(rows[first]) < 2 {
		return false
	}
	width, alwaysAsWide, alwaysInQuery := len(rows[first].Cells), true, true
	for _, row := range rows[first:] {
		if len(row.Cells) < 2 && hasURL(row) {
			return false
		}
		alwaysAsWide = alwaysAsWide && len(row.Cells) == width
		alwaysInQuery = alwaysInQuery && strings.ContainsAny(row.Cells[0], "?#@") // as in https://maps.example/?q=1,2
	}
	cells := rows[first].Cells
	hasHeader := first > 0 && len(rows[first-1].Cells) == width
	return hasHeader || !startsWithURL(cells[0]) || !alwaysInQuery && (isAddress(cells[1]) || alwaysAsWide && len(rows)-first >= enoughRows)
}

// readCSV reads the lines of a table.
func (r *reader) readCSV(separator rune, h header) error {
	// Billet's own export has no stray quotes, and its titles may look like anything.
	isRow := func(l textfile.Line) bool {
		cells, target := strings.Split(l.Text, string(separator)), h.columns.Target()
		return !h.columns.AreExact() && target >= 0 && len(cells) >= len(h.columns.Names) && isAddress(cells[target])
	}
	return r.readTable(h, string(separator), func() (textfile.Row, error) {
		if len(h.columns.Names) > 1 {
			return r.lines.NextRow(separator, isRow)
		}
		next, err := r.lines.Next()
		if next.TooLong {
			return textfile.Row{Number: next.Number, Err: textfile.ErrRowTooLong()}, err
		}
		return textfile.Row{Number: next.Number, Cells: []string{wholeLine(next)}}, err
	})
}

// wholeLine reads a line as one cell. A spreadsheet quotes such a line if it holds a separator.
func wholeLine(l textfile.Line) string {
	text := strings.TrimSpace(l.Text)
	if strings.HasPrefix(text, `"`) {
		if cells := textfile.SplitLine(textfile.Line{Text: text}, ','); len(cells) == 1 {
			return cells[0]
		}
	}
	return text
}
