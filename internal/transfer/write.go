package transfer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"billet/internal/link"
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

// Site writes the records that belong to no owner. It is for JSON Lines only. Call
// it before Link, because an import needs a link's domain before the link.
func (w *Writer) Site(domains []link.Domain, blocks []link.Block, tokens []link.Token) error {
	for _, domain := range domains {
		writeLine(w, domainLine{typed{typeDomain}, domain})
	}
	for _, block := range blocks {
		writeLine(w, blockLine{typed{typeBlock}, block})
	}
	for _, token := range tokens {
		writeLine(w, tokenLine{typed{typeToken}, token})
	}
	w.records += len(domains) + len(blocks) + len(tokens)
	return w.err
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
		writeLine(w, revisionLine{typed{typeRevision}, l.String(), revision})
	}
	return w.err
}

// Webhooks is for JSON Lines only. Call it after Link, so that an import does not tell them of every link.
func (w *Writer) Webhooks(hooks []link.Webhook) error {
	for _, hook := range hooks {
		hook.Since = time.Time{}
		writeLine(w, webhookLine{typed{typeWebhook}, hook})
	}
	w.records += len(hooks)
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
		"billet_options", "visits_spent",
	}
}

// firstReleaseColumns is how many of those the first release wrote.
const firstReleaseColumns = 14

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
	}
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
