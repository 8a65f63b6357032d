package importfile

import (
	"regexp"
	"slices"
	"strings"

	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

// moreThanURL matches a line that has a URL and something else. A separator alone
// proves nothing, since a URL's path and query may hold one.
var moreThanURL = regexp.MustCompile(strings.Join([]string{
	`\t`,                      // a tab
	`^[^/]*(//[^/?#]*)?[,;|]`, // a separator in the host
	`[,;|].* | .*[,;|]`,       // both a separator and a space
	`"[,;|]|[,;|]"`,           // a separator beside a quote
	`^[^?#]*[,;|]https?://`,   // a second URL, outside the query
	` https?://`,              // a second URL, after a space
}, "|"))

// keyAfterURL matches the end of a line that could be a second cell, with a key in it.
// A number alone is more often a part of the URL, such as a place on a map.
var keyAfterURL = regexp.MustCompile(`[,;| ] *[\pN_-]*\pL[\pL\pN_-]*\s*$`)

const adviseHeader = "add a header line that names the columns, such as url,key,title"

// readList reads a file of one URL a line. The search for a header has already
// read firstLines.
func (r *reader) readList(firstLines []textfile.Line) error {
	start, err := findListStart(firstLines)
	if err != nil {
		return err
	}
	note := "there is no header, so each line is one URL and gets a new key"
	if start > 0 {
		note += ", and the text above the first is skipped"
	}
	if err := r.emitNote(note); err != nil {
		return err
	}
	r.lines.Unread(firstLines[start:]...)
	urlColumn := rows.Match([]string{"url"})
	return r.emitRows(func() (rows.Row, error) { return r.nextListRow(urlColumn) })
}

// findListStart returns the index of a list's first row, or says why the lines
// are not a list.
func findListStart(lines []textfile.Line) (int, error) {
	if len(lines) == 0 {
		return 0, textfile.FileError("is empty")
	}
	firstURL := slices.IndexFunc(lines, func(l textfile.Line) bool { return l.TooLong || startsWithURL(l.Text) })
	if firstURL < 0 {
		return 0, textfile.FileError("no column is named url, long url, target or destination, and the lines are not URLs; line %d is %.80q",
			lines[0].Number, lines[0].Text)
	}
	for separator := range strings.SplitSeq(textfile.Separators, "") {
		if looksLikeTable(lines, firstURL, separator) {
			return 0, textfile.FileError("the lines seem to have columns divided by %q, but none is named url, long url, target or destination; "+
				"%s, or just url if each line is one URL", separator, adviseHeader)
		}
	}
	if urlLines := slices.DeleteFunc(slices.Clone(lines[firstURL:]), isComment); !slices.ContainsFunc(urlLines, lacksKeyAfterURL) {
		return 0, textfile.FileError("line %d ends in %.40q, which could be a key or a part of the URL; %s, or just url if each line is one URL",
			urlLines[0].Number, keyAfterURL.FindString(urlLines[0].Text), adviseHeader)
	}
	// Text above the first URL is skipped as a title. A mistyped URL there must be
	// reported as a bad row instead.
	if mistyped := slices.IndexFunc(lines[:firstURL], looksLikeMistypedURL); mistyped >= 0 {
		return mistyped, nil
	}
	return firstURL, nil
}

func lacksKeyAfterURL(l textfile.Line) bool { return !keyAfterURL.MatchString(l.Text) }

func isComment(l textfile.Line) bool { return strings.HasPrefix(strings.TrimSpace(l.Text), "#") }

func looksLikeMistypedURL(l textfile.Line) bool {
	return !isComment(l) && strings.Contains(l.Text, "//") && !strings.Contains(l.Text, " ")
}

// looksLikeTable tells a table whose header is missing, or has unknown names, from
// a list whose URLs happen to hold the separator.
func looksLikeTable(lines []textfile.Line, firstURL int, separator string) bool {
	const enoughRows = 3 // for equal numbers of cells to be more than chance
	urlLines := lines[firstURL:]
	cellCounts := map[int]bool{}
	alwaysInQuery := true // as in https://maps.example/?q=1,2
	for _, l := range urlLines {
		cells := textfile.SplitLine(l, separator)
		if len(cells) < 2 {
			return false
		}
		cellCounts[len(cells)] = true
		if !strings.ContainsAny(cells[0], "?#@") {
			alwaysInQuery = false
		}
	}
	if firstURL > 0 {
		// A line above with as many cells is a header whose names are unknown.
		above := lines[firstURL-1]
		if !isComment(above) && cellCounts[len(textfile.SplitLine(above, separator))] {
			return true
		}
	}
	return len(cellCounts) == 1 && len(urlLines) >= enoughRows && !alwaysInQuery
}

func (r *reader) nextListRow(urlColumn *rows.Columns) (rows.Row, error) {
	for {
		next, err := r.lines.NextNotBlank()
		if err != nil {
			return rows.Row{}, err
		}
		location := transfer.Location{Line: next.Number}
		if next.TooLong {
			return rows.Row{Location: location, Err: textfile.ErrRowTooLong()}, nil
		}
		target := textfile.SingleCell(next)
		if target == "" || isComment(next) {
			continue
		}
		wasQuoted := target != strings.TrimSpace(next.Text)
		if !wasQuoted && startsWithURL(target) && moreThanURL.MatchString(target) {
			return rows.Row{Location: location, Err: textfile.RowError("the line seems to hold more than a URL; %s", adviseHeader)}, nil
		}
		result := urlColumn.Row(location, target)
		if end := keyAfterURL.FindString(next.Text); end != "" && startsWithURL(target) {
			result.Warn("%.40q is read as a part of the URL; if it is a key, %s", end, adviseHeader)
		}
		return result, nil
	}
}
