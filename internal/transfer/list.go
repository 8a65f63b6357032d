package transfer

import (
	"regexp"
	"slices"
	"strings"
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
func (r *reader) readList(firstLines []line) error {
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
	r.lines.unread(firstLines[start:]...)
	urlColumn := matchColumns([]string{"url"})
	return r.emitRows(func() (row, error) { return r.nextListRow(urlColumn) })
}

// findListStart returns the index of a list's first row, or says why the lines
// are not a list.
func findListStart(lines []line) (int, error) {
	if len(lines) == 0 {
		return 0, fileError("is empty")
	}
	firstURL := slices.IndexFunc(lines, func(l line) bool { return l.tooLong || startsWithURL(l.text) })
	if firstURL < 0 {
		return 0, fileError("no column is named url, long url, target or destination, and the lines are not URLs; line %d is %.80q",
			lines[0].number, lines[0].text)
	}
	for separator := range strings.SplitSeq(separators, "") {
		if looksLikeTable(lines, firstURL, separator) {
			return 0, fileError("the lines seem to have columns divided by %q, but none is named url, long url, target or destination; "+
				"%s, or just url if each line is one URL", separator, adviseHeader)
		}
	}
	if rows := slices.DeleteFunc(slices.Clone(lines[firstURL:]), isComment); !slices.ContainsFunc(rows, lacksKeyAfterURL) {
		return 0, fileError("line %d ends in %.40q, which could be a key or a part of the URL; %s, or just url if each line is one URL",
			rows[0].number, keyAfterURL.FindString(rows[0].text), adviseHeader)
	}
	// Text above the first URL is skipped as a title. A mistyped URL there must be
	// reported as a bad row instead.
	if mistyped := slices.IndexFunc(lines[:firstURL], looksLikeMistypedURL); mistyped >= 0 {
		return mistyped, nil
	}
	return firstURL, nil
}

func lacksKeyAfterURL(l line) bool { return !keyAfterURL.MatchString(l.text) }

func isComment(l line) bool { return strings.HasPrefix(strings.TrimSpace(l.text), "#") }

func looksLikeMistypedURL(l line) bool {
	return !isComment(l) && strings.Contains(l.text, "//") && !strings.Contains(l.text, " ")
}

// looksLikeTable tells a table whose header is missing, or has unknown names, from
// a list whose URLs happen to hold the separator.
func looksLikeTable(lines []line, firstURL int, separator string) bool {
	const enoughRows = 3 // for equal numbers of cells to be more than chance
	rows := lines[firstURL:]
	cellCounts := map[int]bool{}
	alwaysInQuery := true // as in https://maps.example/?q=1,2
	for _, l := range rows {
		cells := splitLine(l, separator)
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
		if !isComment(above) && cellCounts[len(splitLine(above, separator))] {
			return true
		}
	}
	return len(cellCounts) == 1 && len(rows) >= enoughRows && !alwaysInQuery
}

func (r *reader) nextListRow(urlColumn *columns) (row, error) {
	for {
		next, err := r.lines.nextNotBlank()
		if err != nil {
			return row{}, err
		}
		location := Location{Line: next.number}
		if next.tooLong {
			return failedRow(location, errRowTooLong()), nil
		}
		target := singleCell(next)
		if target == "" || isComment(next) {
			continue
		}
		wasQuoted := target != strings.TrimSpace(next.text)
		if !wasQuoted && startsWithURL(target) && moreThanURL.MatchString(target) {
			return failedRow(location, rowError("the line seems to hold more than a URL; %s", adviseHeader)), nil
		}
		result := row{Location: location, columns: urlColumn}
		result.cells[fieldTarget] = target
		if end := keyAfterURL.FindString(next.text); end != "" && startsWithURL(target) {
			result.warn("%.40q is read as a part of the URL; if it is a key, %s", end, adviseHeader)
		}
		return result, nil
	}
}
