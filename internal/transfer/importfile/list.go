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

// readList reads a file of one URL a line. Its firstLines are neither empty nor comments.
func (r *reader) readList(firstLines []textfile.Line) error {
	start, err := findListStart(firstLines)
	if err != nil {
		return err
	}
	r.note("there is no header, so each line is one URL and gets a new key")
	if start > 0 {
		r.note("the text above line %d is skipped", firstLines[start].Number)
	}
	urlColumn := rows.Match([]string{"url"}, r.Columns)
	return r.emitRows(func() (rows.Row, error) { return r.nextListRow(urlColumn, firstLines[start].Number) })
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
	if first := lines[firstURL]; !slices.ContainsFunc(lines[firstURL:], lacksKeyAfterURL) {
		return 0, textfile.FileError("line %d ends in %.40q, which could be a key or a part of the URL; %s, or just url if each line is one URL",
			first.Number, keyAfterURL.FindString(first.Text), adviseHeader)
	}
	// Text above the first URL is skipped as a title. A mistyped URL there must be
	// reported as a bad row instead.
	if mistyped := slices.IndexFunc(lines[:firstURL], looksLikeMistypedURL); mistyped >= 0 {
		return mistyped, nil
	}
	return firstURL, nil
}

func lacksKeyAfterURL(l textfile.Line) bool { return !keyAfterURL.MatchString(l.Text) }

func looksLikeMistypedURL(l textfile.Line) bool {
	return strings.Contains(l.Text, "//") && !strings.Contains(l.Text, " ")
}

func (r *reader) nextListRow(urlColumn *rows.Columns, firstLine int) (rows.Row, error) {
	for {
		next, err := r.lines.Next()
		if err != nil {
			return rows.Row{}, err
		}
		location := transfer.Location{Line: next.Number}
		if next.TooLong {
			return rows.Row{Location: location, Err: textfile.ErrRowTooLong()}, nil
		}
		target := wholeLine(next)
		if next.Number < firstLine || isEmptyRow(next) || isComment(next) {
			continue
		}
		wasQuoted := target != strings.TrimSpace(next.Text)
		if !wasQuoted && startsWithURL(target) && moreThanURL.MatchString(target) {
			return rows.Row{Location: location, Err: textfile.RowError("the line seems to hold more than a URL; %s", adviseHeader)}, nil
		}
		result := urlColumn.Row(location, []string{target}, nil)
		if end := keyAfterURL.FindString(next.Text); end != "" && startsWithURL(target) {
			result.Warn("%.40q is read as a part of the URL; if it is a key, %s", end, adviseHeader)
		}
		return result, nil
	}
}
