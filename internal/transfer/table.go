package transfer

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"billet/internal/link"
)

const (
	// maxPreamble is how many lines of text may stand above a header.
	maxPreamble = 50
	// maxRowLines bounds the search for a closing quote. A title has fewer.
	maxRowLines = 2 * link.MaxTitleLength
)

// urlStart tells a URL from a heading. Whether it is a valid one is the creator's to say.
var urlStart = regexp.MustCompile(`(?i)^"?([a-z][a-z0-9+.-]*://|(mailto|tel|sms):\S|[\pL\pN-]+(\.[\pL\pN-]+)*\.\pL{2,}([/:?#,;|\t"]|$))`)

// table is a file's header, and how its rows are divided.
type table struct {
	separator string
	names     []string
	columns   columns
}

// readTable reads CSV and its kin, or a plain list if there is no header.
func (r *reader) readTable() error {
	head, t, at, err := r.findHeader()
	if err != nil {
		return err
	}
	if at < 0 {
		return r.readList(head)
	}
	if t.columns.problem != "" {
		return unreadable("line %d: %s", head[at].number, t.columns.problem)
	}
	r.lines.unread(head[at+1:]...)
	if at > 0 {
		if err := r.note("the header is on line %d, and the text above it is skipped", head[at].number); err != nil {
			return err
		}
	}
	if err := r.note("%s", t.columns.describe(t.names)); err != nil {
		return err
	}
	return r.readRows(func() (row, error) { return r.tableRow(t) })
}

// findHeader returns the first lines that are not blank, and which of them is
// the header, or -1. A title may read like a header, so the best one is taken
// of those before the first row.
func (r *reader) findHeader() (head []line, best table, at int, err error) {
	const enoughRows = 5
	at = -1
	for rows, listed := 0, false; len(head) < maxPreamble && rows < enoughRows; {
		l, err := r.lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, best, at, err
		}
		if strings.Trim(l.text, separators+` "`) == "" && !l.long {
			continue
		}
		if head = append(head, l); len(head) == 1 && strings.ContainsRune(l.text, 0) {
			return nil, best, at, unreadable(`is not text in UTF-8; save it as "CSV UTF-8"`)
		}
		var readings []table
		holdsURL := false
		for separator := range strings.SplitSeq(separators, "") {
			names, _ := cut(l, separator, nil) // a line with an open quote is no header
			holdsURL = holdsURL || slices.ContainsFunc(names, urlStart.MatchString)
			readings = append(readings, table{separator, names, columnsOf(names)})
		}
		if holdsURL && best.columns.known > 1 {
			break
		} else if holdsURL {
			rows, listed = rows+1, listed || urlStart.MatchString(strings.TrimSpace(l.text))
		}
		for _, t := range readings {
			// In a list, a line that says "link" is a mistake, and does not hide those above it.
			if t.columns.has(target) && t.columns.known > best.columns.known && (t.columns.known > 1 || !listed && !holdsURL) {
				best, at = t, len(head)-1
			}
		}
	}
	return head, best, at, nil
}

// tableRow returns the next row that is not empty or the header again.
func (r *reader) tableRow(t table) (row, error) {
	for {
		first, err := r.lines.next()
		if err != nil {
			return row{}, err
		}
		cells, refusal := r.cells(t, first)
		// Files that were joined bring their headers, and their byte order marks, along.
		again := len(cells) > 0 && slices.Equal(cells[1:], t.names[1:]) && plainName(cells[0]) == plainName(t.names[0])
		if refusal == nil && (again || strings.TrimSpace(strings.Join(cells, "")) == "") {
			continue
		}
		out := row{Location: Location{Line: first.number}, columns: &t.columns, err: refusal}
		switch n := len(t.names); {
		case refusal != nil:
		case len(cells) > n && strings.Join(cells[n:], "") != "":
			out.err = badRow("the row has %d cells and the header %d; put quotes around a cell that holds %q", len(cells), n, t.separator)
		case len(cells) < n && t.columns.ours:
			out.err = badRow("the row has only %d of its %d cells", len(cells), n)
		case len(cells) < n && first.end == "" && t.names[n-1] != "":
			out.warning = "the last row has fewer cells than the header; check that the file was not cut short"
		}
		for field, i := range t.columns.at {
			if i >= 0 && i < len(cells) {
				out.cells[field] = unguard(cells[i])
			}
		}
		return out, nil
	}
}

// cells cuts up the row that begins with a line. If that fails, the lines after it are read afresh.
func (r *reader) cells(t table, first line) ([]string, *link.Error) {
	if first.long {
		return nil, errLongRow()
	}
	if len(t.names) == 1 {
		return []string{wholeLine(first)}, nil
	}
	var taken []line
	size := len(first.text)
	cells, refusal := cut(first, t.separator, func() (line, bool) {
		l, err := r.lines.next()
		if err == nil {
			taken, size = append(taken, l), size+len(l.text)+1
		}
		return l, err == nil && !l.long && size <= MaxRow && len(taken) < maxRowLines
	})
	// Two stray quotes make one cell of all the rows between them.
	if len(taken) > 0 && !t.columns.ours && t.standsAlone(first) && slices.ContainsFunc(taken, t.standsAlone) {
		refusal = errOpenQuote()
	}
	if refusal != nil {
		r.lines.unread(taken...)
	}
	if refusal != nil && size > MaxRow {
		refusal.Message += ", and keep the row within 64 KiB"
	}
	return cells, refusal
}

// standsAlone reports whether a line has a URL where a row would, quotes aside.
func (t table) standsAlone(l line) bool {
	cells, i := strings.Split(l.text, t.separator), t.columns.at[target]
	return i < len(cells) && len(cells) >= len(t.names) && urlStart.MatchString(strings.TrimSpace(cells[i]))
}

// wholeLine is the one cell of a line. A spreadsheet quotes it if it holds a separator.
func wholeLine(l line) string {
	if cells, _ := cut(l, "\n", nil); len(cells) == 1 {
		return cells[0]
	}
	return strings.TrimSpace(l.text)
}

// notText reports whether any cell that is used has bytes that are not UTF-8.
func notText(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) })
}
