package transfer

import (
	"regexp"
	"slices"
	"strings"
)

// moreCells matches a line that has a URL and something else: a tab, a separator
// in the host or beside a space, or a second URL outside the query.
var moreCells = regexp.MustCompile(`\t|^[^/]*(//[^/?#]*)?[,;|]|[,;|].* | .*[,;|]|"[,;|]|[,;|]"|^[^?#]*[,;|]https?://| https?://`)

const addHeader = "add a header line that names the columns, such as url,key,title"

// readList reads one URL a line. The head is the file's first lines that are not blank.
func (r *reader) readList(head []line) error {
	isURL := func(l line) bool { return urlStart.MatchString(strings.TrimSpace(l.text)) }
	start := slices.IndexFunc(head, func(l line) bool { return l.long || isURL(l) })
	switch {
	case len(head) == 0:
		return unreadable("is empty")
	case start < 0:
		return unreadable("no column is named url, long url, target or destination, and the lines are not URLs; line %d is %.80q", head[0].number, head[0].text)
	}
	for separator := range strings.SplitSeq(separators, "") {
		if looksDivided(head, start, separator) {
			return unreadable("the lines seem to have columns divided by %q, but none is named url, long url, target or destination; "+
				"%s, or just url if each line is one URL", separator, addHeader)
		}
	}
	// What stands above the first URL is a title, unless it is a URL gone wrong.
	if i := slices.IndexFunc(head[:start], func(l line) bool {
		return !isComment(l) && strings.Contains(l.text, "//") && !strings.Contains(l.text, " ")
	}); i >= 0 {
		start = i
	}
	r.lines.unread(head[start:]...)
	said := "there is no header, so each line is one URL and gets a new key"
	if start > 0 {
		said += ", and the text above the first is skipped"
	}
	if err := r.note("%s", said); err != nil {
		return err
	}
	list := columnsOf([]string{"url"})
	return r.readRows(func() (row, error) {
		for {
			l, err := r.lines.next()
			if err == nil && (l.blank() || isComment(l)) {
				continue
			}
			out := row{Location: Location{Line: l.number}, columns: &list}
			switch out.cells[target] = wholeLine(l); {
			case l.long:
				out.err = errLongRow()
			case out.cells[target] == "" && err == nil:
				continue
			case out.cells[target] == strings.TrimSpace(l.text) && isURL(l) && moreCells.MatchString(out.cells[target]):
				out.err = badRow("the line seems to hold more than a URL; %s", addHeader)
			}
			return out, err
		}
	})
}

func isComment(l line) bool { return strings.HasPrefix(strings.TrimSpace(l.text), "#") }

// looksDivided tells a table whose header is missing, or in other words, from a
// list whose URLs hold the separator: its lines all have as many cells.
func looksDivided(head []line, start int, separator string) bool {
	counts := map[int]bool{}
	inQueries := true
	for _, l := range head[start:] {
		cells, _ := cut(l, separator, nil) // a line with an open quote has none
		if len(cells) < 2 {
			return false
		}
		counts[len(cells)], inQueries = true, inQueries && strings.ContainsAny(cells[0], "?#@")
	}
	if start > 0 && !isComment(head[start-1]) {
		names, _ := cut(head[start-1], separator, nil)
		if counts[len(names)] {
			return true
		}
	}
	return len(counts) == 1 && len(head)-start >= 3 && !inQueries
}
