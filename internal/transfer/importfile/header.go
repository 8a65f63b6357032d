package importfile

import (
	"regexp"
	"slices"
	"strings"

	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

// maxColumns bounds the work on each row. A spreadsheet may write thousands more that are empty.
const maxColumns = 500

// header says what a table's columns are, and where its rows begin.
type header struct {
	columns  *rows.Columns // nil if none was found
	known    int           // how many of them have a meaning
	line     int           // 0 if the table has no header
	skips    bool          // there is text above it
	firstRow int           // the first line that may be a row
}

func headerAt(first []textfile.Row, index int, choices []rows.Choice) header {
	var names []string
	for _, cell := range first[index].Cells[:min(len(first[index].Cells), maxColumns)] {
		names = append(names, strings.TrimSpace(cell))
	}
	columns, line := rows.Match(names, choices), first[index].Number
	return header{columns: columns, known: columns.CountKnown(), line: line, skips: index > 0, firstRow: line + 1}
}

// isAddress is true of a URL, and of the path that a table of redirects has in place of one.
func isAddress(cell string) bool { return startsWithURL(cell) || strings.HasPrefix(cell, "/") }

func hasURL(row textfile.Row) bool {
	return len(row.Hyperlinks) > 0 || slices.ContainsFunc(row.Cells, isAddress)
}

func countFilled(row textfile.Row) (count int) {
	for _, cell := range row.Cells {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// findHeader looks among a table's first rows for one that names the targets' column.
//
// A title above the table can look like a header too. So of the rows before the
// first link, the one that names the most known columns wins.
func (r *reader) findHeader(first []textfile.Row) (best header) {
	looksLikeList := false
	byHeading := slices.DeleteFunc(slices.Clone(r.Columns), rows.Choice.IsByNumber) // since any row has a column 2
	bestIndex := -1
	for index, row := range first {
		if hasURL(row) && best.known > 1 {
			break
		}
		looksLikeList = looksLikeList || startsWithURL(row.Cells[0])
		found := headerAt(first, index, byHeading)
		// A stray line that says "link" in a list of URLs is a bad row. Taking it
		// for the header would skip the URLs above it.
		if found.columns.NamesTarget() && found.known > best.known && (found.known > 1 || !looksLikeList && !hasURL(row)) {
			best, bestIndex = found, index
		}
	}
	if bestIndex < 0 {
		return header{}
	}
	return headerAt(first, bestIndex, r.Columns)
}

// headerless describes the tables that products write without a header. One is known by a row that
// matches its pattern, with commas between the cells, and is then read as if it had its headings.
var headerless = []struct {
	pattern  *regexp.Regexp
	headings string
}{
	{ // Cloudflare's bulk redirects
		regexp.MustCompile(`(?i)^[^/,][^,]*\.[^,]+,https?://[^,]+,(30\d(\.0+)?|,+(true|false))(,(true|false|1|0)?){0,4},*$`),
		"source_url,target_url,status_code,preserve_query_string,include_subdomains,subpath_matching,preserve_path_suffix",
	},
	{regexp.MustCompile(`^/[^,]*,(/|https?://)[^,]*,[01](\.0+)?,30\d(\.0+)?,*$`), "source,target,regex,code"}, // WordPress's Redirection
	{regexp.MustCompile(`^/[^,]*,(/|https?://)[^,]*(,30\d)?,*$`), "source,target,code"},
}

// unknownHeader is for a table in which findHeader finds none. Unless it is
// a product's, its user will be asked about the columns, by their headings or their numbers.
func (r *reader) unknownHeader(first []textfile.Row) header {
	index := max(0, slices.IndexFunc(first, hasURL))
	width := 0
	for _, row := range first[index:] {
		width = max(width, len(row.Cells))
	}
	if index > 0 && countFilled(first[index-1]) >= max(2, countFilled(first[index])-1) {
		return headerAt(first, index-1, r.Columns)
	}
	names := make([]string, min(width, maxColumns))
	if width == 1 {
		names[0] = "url"
	}
formats:
	for _, format := range headerless {
		for _, row := range first[index:] {
			if format.pattern.MatchString(strings.Join(row.Cells, ",")) {
				names = strings.Split(format.headings, ",")
				break formats
			}
		}
	}
	// What is above the first URL is a bad row, unless it is a title.
	for index > 0 && countFilled(first[index-1]) > 1 {
		index--
	}
	return header{columns: rows.Match(names, r.Columns), skips: index > 0, firstRow: first[index].Number}
}
