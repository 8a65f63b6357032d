package transfer

import (
	"regexp"
	"strings"

	"billet/internal/link"
)

// separators are those that spreadsheets and databases write.
const separators = ",;\t|"

// cut divides a row into cells, by RFC 4180. A quoted cell that runs on takes
// lines from more, which may be nil. Space around a cell is dropped, unless it
// is quoted. encoding/csv would let one stray quote swallow the rest of a file.
func cut(first line, separator string, more func() (line, bool)) (cells []string, refusal *link.Error) {
	rest, end := first.text, first.end
	for goesOn := true; goesOn; {
		inside, quoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`)
		var bare string
		if bare, rest, goesOn = strings.Cut(rest, separator); !quoted {
			cells = append(cells, strings.TrimSpace(bare))
			continue
		}
		var cell strings.Builder
		for {
			text, after, closed := strings.Cut(inside, `"`)
			cell.WriteString(text)
			if !closed {
				next, ok := line{}, more != nil
				if ok {
					next, ok = more()
				}
				if !ok {
					return nil, errOpenQuote()
				}
				cell.WriteString(end)
				inside, end = next.text, next.end
				continue
			}
			var doubled bool
			if inside, doubled = strings.CutPrefix(after, `"`); !doubled {
				break
			}
			cell.WriteByte('"')
		}
		var tail string
		switch tail, rest, goesOn = strings.Cut(inside, separator); {
		case strings.TrimSpace(tail) == "":
			cells = append(cells, cell.String())
		case strings.HasSuffix(bare, tail) && !strings.ContainsAny(cell.String(), separator+"\r\n") && !strings.HasSuffix(bare, `"`):
			cells = append(cells, strings.TrimSpace(bare)) // text that merely starts with a quotation
		default:
			return nil, errOpenQuote()
		}
	}
	return cells, nil
}

func errOpenQuote() *link.Error {
	return badRow(`a cell's quotes do not pair up; inside a quoted cell, write " as ""`)
}

// formula matches what a spreadsheet would run, after any apostrophes that stop it.
var formula = regexp.MustCompile(`^'*[ \t\r\n]*[=+\-@\t\r]`)

// unguard undoes the apostrophe of CSVRow, and of Dub's exports.
func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && formula.MatchString(cell) {
		return cell[1:]
	}
	return cell
}

// CSVRow writes cells so that a spreadsheet takes each for text, and an import
// gets it back whole.
func CSVRow(cells ...string) string {
	var row strings.Builder
	for i, cell := range cells {
		if i > 0 {
			row.WriteByte(',')
		}
		if formula.MatchString(cell) {
			cell = "'" + cell
		}
		// A spreadsheet that is set to another separator must not find a formula inside a cell.
		if strings.ContainsAny(cell, separators+"\"\r\n") || cell != strings.TrimSpace(cell) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		row.WriteString(cell)
	}
	return row.String() + "\n"
}
