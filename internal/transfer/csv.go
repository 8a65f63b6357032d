package transfer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/transfer/textfile"
)

// csvHeader names the cells of csvCells.
func csvHeader() []string {
	return []string{
		"short_url", "domain", "key", "url", "title", "tags", "redirect_status", "forward_query",
		"starts_at", "expires_at", "disabled", "owner", "clicks", "created_at",
		"billet_options", "visits_spent", "billet_version", "external_id",
	}
}

// IsCSVHeader reports whether names head an export of any release. Columns are only ever added at the end.
func IsCSVHeader(names []string) bool {
	const fewestColumns = 14
	return len(names) >= fewestColumns && slices.Equal(names, csvHeader()[:min(len(names), len(csvHeader()))])
}

func (w *Writer) csvCells(l Link) []string {
	visitsSpent := ""
	if l.MaxVisits > 0 {
		visitsSpent = strconv.FormatInt(l.VisitsSpent, 10)
	}
	return []string{
		w.base.ShortURL(l.Ref),
		l.Domain,
		l.Key,
		l.URL,
		l.Title,
		formatTags(l.Tags),
		strconv.Itoa(l.Status),
		strconv.FormatBool(l.ForwardQuery),
		formatTime(l.StartsAt),
		formatTime(l.ExpiresAt),
		strconv.FormatBool(l.Disabled != link.Enabled),
		l.Owner,
		strconv.FormatInt(l.Clicks, 10),
		formatTime(l.CreatedAt),
		link.EncodeOptions(l.Options),
		visitsSpent,
		formatVersionCell(l.UpdatedAt),
		l.ExternalID,
	}
}

// formatVersionCell says how old a row is. A letter comes before the time, so that no spreadsheet rounds it as a number or a date.
func formatVersionCell(updatedAt time.Time) string {
	return "v" + strconv.FormatInt(link.Millis(updatedAt), 10)
}

// ParseVersionCell reads the column billet_version.
func ParseVersionCell(text string) (time.Time, error) {
	digits, hasLetter := strings.CutPrefix(strings.ToLower(text), "v")
	millis, err := strconv.ParseInt(digits, 10, 64)
	if !hasLetter || err != nil {
		return time.Time{}, fmt.Errorf("%.40q is not what an export writes there; leave the cell as it was, or empty", text)
	}
	return link.FromMillis(millis), nil
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// formatTags joins tags with pipes. It writes a JSON list if an import would read that back differently.
func formatTags(tags []string) string {
	if strings.ContainsAny(strings.Join(tags, ""), ",;|[") {
		list, _ := json.Marshal(tags) // a list of strings cannot fail
		return string(list)
	}
	return strings.Join(tags, "|")
}

// CSVRow formats one row of CSV, so that a spreadsheet runs no cell as a formula
// and an import reads each cell back unchanged.
//
// It quotes more than encoding/csv can be made to. That leaves a title such as
// `a;=1+1` bare, and a spreadsheet that is set to split at semicolons would find
// a formula in it. It also leaves a trailing space bare, which other readers may drop.
func CSVRow(cells ...string) string {
	var row strings.Builder
	for i, cell := range cells {
		if i > 0 {
			row.WriteByte(',')
		}
		cell = escapeFormula(cell)
		if strings.ContainsAny(cell, textfile.Separators+"\"\r\n") || cell != strings.TrimSpace(cell) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		row.WriteString(cell)
	}
	row.WriteByte('\n')
	return row.String()
}

// formulaStart matches a cell that a spreadsheet would run. It also matches one
// behind apostrophes, so that text which already begins with one comes back whole.
var formulaStart = regexp.MustCompile(`^'*[ \t\r\n]*[=+\-@\t\r]`)

// escapeFormula adds the apostrophe that makes a spreadsheet show a formula as text.
func escapeFormula(cell string) string {
	if formulaStart.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// UnescapeFormula undoes escapeFormula. Dub's exports have the same apostrophe.
func UnescapeFormula(cell string) string {
	if strings.HasPrefix(cell, "'") && formulaStart.MatchString(cell) {
		return cell[1:]
	}
	return cell
}
