package textfile

import (
	"strings"
)

// Separators are the characters that spreadsheets and databases put between cells.
const Separators = ",;\t|"

// SplitRow divides the row that begins on the line first into cells. It follows
// RFC 4180, and also drops the space around a cell that is not quoted. A quoted
// cell that holds a line break takes further lines from nextLine. The result is
// false if the row's quotes do not pair up.
//
// It is not encoding/csv, which gets two kinds of real file wrong:
//
//   - The sqlite3 shell quotes nothing by default, so it writes a title such as
//     `"Heroes" (album)` as it is. encoding/csv refuses that row, and with
//     LazyQuotes it takes the following rows for the rest of the title.
//   - Billet's own export keeps a CRLF inside a title, which encoding/csv turns into LF.
//
// It is not here for speed: encoding/csv would slow an import by about 1%.
func SplitRow(first Line, separator string, nextLine func() (Line, bool)) (cells []string, ok bool) {
	cursor := rowCursor{rest: first.Text, lineEnding: first.Ending, separator: separator, nextLine: nextLine}
	for !cursor.rowEnded {
		cell, ok := cursor.readCell()
		if !ok {
			return nil, false
		}
		cells = append(cells, cell)
	}
	return cells, true
}

// SplitLine is SplitRow for a row that must end on its line. It returns no cells
// if the line's quotes do not pair up.
func SplitLine(l Line, separator string) []string {
	cells, _ := SplitRow(l, separator, func() (Line, bool) { return Line{}, false })
	return cells
}

// SingleCell reads a whole line as one cell. A spreadsheet quotes such a line if
// it holds a separator.
func SingleCell(l Line) string {
	const noSeparator = "\n" // no line holds one
	if cells := SplitLine(l, noSeparator); len(cells) == 1 {
		return cells[0]
	}
	return strings.TrimSpace(l.Text)
}

// rowCursor is SplitRow's position in a row.
type rowCursor struct {
	rest       string // what is left of the current line
	lineEnding string
	rowEnded   bool

	separator string
	nextLine  func() (Line, bool)
}

func (c *rowCursor) readCell() (cell string, ok bool) {
	afterQuote, isQuoted := strings.CutPrefix(strings.TrimLeft(c.rest, " "), `"`)
	if !isQuoted {
		return strings.TrimSpace(c.readToSeparator()), true
	}
	asWritten, _, _ := strings.Cut(c.rest, c.separator)
	c.rest = afterQuote
	quoted, ok := c.readToClosingQuote()
	if !ok {
		return "", false
	}
	if strings.TrimSpace(c.readToSeparator()) == "" {
		return quoted, true
	}
	// Text follows the closing quote, so this may be an unquoted cell that begins
	// with a quotation. It is more likely a badly quoted one, such as "say \"hi\"",
	// if it ends with a quote too, or if it holds something that needed quoting.
	if strings.HasSuffix(asWritten, `"`) || strings.ContainsAny(quoted, c.separator+"\r\n") {
		return "", false
	}
	return strings.TrimSpace(asWritten), true
}

// readToSeparator consumes the text up to the next separator, or else the rest of the row.
func (c *rowCursor) readToSeparator() string {
	text, rest, found := strings.Cut(c.rest, c.separator)
	c.rest, c.rowEnded = rest, !found
	return text
}

// readToClosingQuote consumes the inside of a quoted cell, in which "" stands for
// one quote. The result is false if the lines run out first.
func (c *rowCursor) readToClosingQuote() (string, bool) {
	var cell strings.Builder
	for {
		text, afterQuote, found := strings.Cut(c.rest, `"`)
		cell.WriteString(text)
		switch {
		case !found:
			next, ok := c.nextLine()
			if !ok {
				return "", false
			}
			cell.WriteString(c.lineEnding)
			c.rest, c.lineEnding = next.Text, next.Ending
		case strings.HasPrefix(afterQuote, `"`):
			cell.WriteByte('"')
			c.rest = afterQuote[1:]
		default:
			c.rest = afterQuote
			return cell.String(), true
		}
	}
}
