package transfer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// Format is the file format of an export.
type Format string

// The formats.
const (
	JSONLines Format = "jsonl" // everything, as a backup needs
	CSV       Format = "csv"   // the links that are not deleted, with their click totals
)

// Writer writes an export. After an error it writes nothing more, and each later
// call returns that error.
type Writer struct {
	format  Format
	base    link.Base
	out     *bufio.Writer
	encoder *json.Encoder
	records int
	err     error
}

// NewWriter begins an export. Nothing reaches out until 32 KiB are written, so a
// server can still answer an early failure with an error status.
func NewWriter(out io.Writer, format Format, base link.Base) *Writer {
	w := &Writer{format: format, base: base, out: bufio.NewWriterSize(out, 32<<10)}
	w.encoder = json.NewEncoder(w.out)
	w.encoder.SetEscapeHTML(false)
	if format == CSV {
		// Without a byte order mark, Excel reads the file in the system's old character set.
		_, w.err = w.out.WriteRune('\ufeff')
		w.writeRow(csvHeader())
	} else {
		writeLine(w, startLine{typed{typeExport}, formatVersion})
	}
	return w
}

// Site writes a record that is no link. It is for JSON Lines only. Write domains before any link, because an import
// needs a link's domain first, and webhooks after every link, so that an import does not tell them of each.
func (w *Writer) Site(r SiteRecord) error {
	w.records++
	switch {
	case r.Domain != nil:
		writeLine(w, domainLine{typed{typeDomain}, *r.Domain})
	case r.Block != nil:
		writeLine(w, blockLine{typed{typeBlock}, *r.Block})
	case r.Token != nil:
		writeLine(w, tokenLine{typed{typeToken}, *r.Token})
	case r.Person != nil:
		line := personLine{typed{typePerson}, *r.Person}
		line.SessionSeries = ""
		writeLine(w, line)
	case r.Webhook != nil:
		line := webhookLine{typed{typeWebhook}, *r.Webhook}
		line.Since = time.Time{}
		writeLine(w, line)
	case r.AbuseReport != nil:
		writeLine(w, abuseReportLine{typed{typeAbuseReport}, *r.AbuseReport})
	case r.SiteChange != nil:
		writeLine(w, siteChangeLine{typed{typeSiteChange}, fittingInRow(*r.SiteChange)})
	}
	return w.err
}

// fittingInRow shortens the values of a change that no import could read whole, such as one between a domain's largest files.
func fittingInRow(c store.SiteChange) store.SiteChange {
	if line, _ := json.Marshal(siteChangeLine{typed{typeSiteChange}, c}); len(line) <= MaxRow { // it came from JSON
		return c
	}
	c.Before, c.After = maps.Clone(c.Before), maps.Clone(c.After)
	for _, values := range []map[string]string{c.Before, c.After} {
		for name, value := range values {
			values[name] = link.Excerpt(value)
		}
	}
	return c
}

// Link writes a link, and in JSON Lines its History and Revisions too.
func (w *Writer) Link(l Link) error {
	w.records++
	if w.format == CSV {
		w.writeRow(w.csvCells(l))
		return w.err
	}
	writeLine(w, newLinkLine(l))
	days, err := historyLines(l.Ref, l.History, MaxHistory)
	w.err = cmp.Or(w.err, err)
	for i := 0; i < len(days) && w.err == nil; i++ {
		_, w.err = w.out.Write(days[i])
	}
	for _, revision := range l.Revisions {
		revision.Replaced, revision.HandedOverFrom = link.ID{}, "" // they mean nothing in another store
		writeLine(w, revisionLine{typed{typeRevision}, l.String(), revision})
	}
	return w.err
}

// Finish writes the line that marks JSON Lines as complete, and flushes the export.
func (w *Writer) Finish() error {
	if w.format == JSONLines {
		writeLine(w, endLine{typed{typeEnd}, w.records})
	}
	if w.err != nil {
		return w.err
	}
	return w.out.Flush()
}

func writeLine[T exportLine](w *Writer, line T) {
	if w.err == nil {
		w.err = w.encoder.Encode(line)
	}
}

func (w *Writer) writeRow(cells []string) {
	if w.err == nil {
		_, w.err = w.out.WriteString(CSVRow(cells...))
	}
}

// csvHeader names the cells of csvCells. An import recognises Billet's own CSV by this exact header.
func csvHeader() []string {
	return []string{
		"short_url", "domain", "key", "url", "title", "tags", "redirect_status", "forward_query",
		"starts_at", "expires_at", "disabled", "owner", "clicks", "created_at",
		"billet_options", "visits_spent", "billet_version", "external_id",
	}
}

// fewestColumns is how many of those every export has had. Columns are only ever added at the end.
const fewestColumns = 14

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

func parseVersionCell(text string) (time.Time, error) {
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
