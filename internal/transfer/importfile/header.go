package importfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"billet/internal/transfer/rows"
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

// header is a line read as the names of a table's columns.
type header struct {
	index     int // of its line, among those that findHeader returns
	separator string
	columns   *rows.Columns
}

// findHeader reads the first lines that have text, and returns them with the
// header among them, or with nil if there is none.
//
// A title above the table can look like a header too. So of the lines before the
// first row, the one that names the most known columns wins.
func (r *reader) findHeader() (firstLines []textfile.Line, best *header, err error) {
	bestKnown := 0
	urlLines := 0
	looksLikeList := false
	for len(firstLines) < maxHeaderSearch && urlLines < maxURLLines {
		next, err := r.lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, nil, err
		}
		if isEmptyRow(next) {
			continue
		}
		if best == nil && sqlDump.MatchString(next.Text) {
			return nil, nil, textfile.FileError("this is a database or its SQL dump; export the table of links as CSV with a header, " +
				"as with phpMyAdmin's Export, mysql --batch -e 'SELECT * FROM yourls_url', or sqlite3 -header -csv")
		}
		// UTF-16 without a byte order mark has a zero byte in every other place.
		if len(firstLines) == 0 && strings.ContainsRune(next.Text, 0) {
			return nil, nil, textfile.FileError(`is not text in UTF-8; save it as "CSV UTF-8"`)
		}
		candidates := headerCandidates(next, len(firstLines))
		firstLines = append(firstLines, next)

		hasURL := slices.ContainsFunc(candidates, header.hasURL)
		if hasURL && bestKnown > 1 {
			break // this is the first row under a convincing header
		}
		if hasURL {
			urlLines++
			looksLikeList = looksLikeList || startsWithURL(next.Text)
		}
		for _, candidate := range candidates {
			known := candidate.columns.CountKnown()
			if candidate.columns.Target() < 0 || known <= bestKnown {
				continue
			}
			// A stray line that says "link" in a list of URLs is a bad row. Taking it
			// for the header would skip the URLs above it.
			if known == 1 && (looksLikeList || hasURL) {
				continue
			}
			best, bestKnown = &candidate, known
		}
	}
	return firstLines, best, nil
}

// isEmptyRow reports whether a line has nothing but empty cells, whatever its separator.
func isEmptyRow(l textfile.Line) bool {
	return !l.TooLong && strings.Trim(l.Text, textfile.Separators+` "`) == ""
}

// headerCandidates reads a line as a header, once for each separator.
func headerCandidates(l textfile.Line, index int) (candidates []header) {
	for separator := range strings.SplitSeq(textfile.Separators, "") {
		candidates = append(candidates, header{index: index, separator: separator, columns: rows.Match(textfile.SplitLine(l, separator))})
	}
	return candidates
}

func (h header) hasURL() bool { return slices.ContainsFunc(h.columns.Names, urlStart.MatchString) }
