package transfer

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"billet/internal/link"
)

// Format is how an export is written.
type Format string

// The formats.
const (
	JSONLines Format = "jsonl" // loses nothing
	CSV       Format = "csv"   // living links, with their click totals
)

// Writer writes an export. Its first error is kept, and returned by each later call.
type Writer struct {
	format  Format
	base    link.Base
	out     *bufio.Writer
	json    *json.Encoder
	records int
	err     error
}

// NewWriter begins an export. Nothing reaches w until there is some bulk, so an
// early fault can still be answered as one.
func NewWriter(w io.Writer, f Format, base link.Base) *Writer {
	e := &Writer{format: f, base: base, out: bufio.NewWriterSize(w, 32<<10)}
	e.json = json.NewEncoder(e.out)
	e.json.SetEscapeHTML(false)
	if f == CSV {
		e.row(csvHeader()...)
	} else {
		encode(e, startLine{typed{"export"}, format})
	}
	return e
}

func encode[T startLine | endLine | linkLine | clicksLine | tokenLine | domainLine | blockLine](e *Writer, line T) {
	if e.err == nil {
		e.err = e.json.Encode(line)
	}
}

func (e *Writer) row(cells ...string) {
	if e.err == nil {
		_, e.err = e.out.WriteString(CSVRow(cells...))
	}
}

// Site writes what belongs to no owner. It goes before the links, which may
// need their domains, and only in JSON Lines.
func (e *Writer) Site(domains []link.Domain, blocks []link.Block, tokens []link.Token) error {
	for _, d := range domains {
		encode(e, domainLine{typed{"domain"}, d})
	}
	for _, b := range blocks {
		encode(e, blockLine{typed{"block"}, b})
	}
	for _, t := range tokens {
		encode(e, tokenLine{typed{"token"}, t})
	}
	e.records += len(domains) + len(blocks) + len(tokens)
	return e.err
}

func csvHeader() []string {
	return []string{
		"short_url", "domain", "key", "url", "title", "tags", "redirect_status", "forward_query",
		"starts_at", "expires_at", "disabled", "owner", "clicks", "created_at",
	}
}

// Link writes a link.
func (e *Writer) Link(l Link) error {
	if e.records++; e.format == CSV {
		e.row(e.base.ShortURL(l.Ref), l.Domain, l.Key, l.URL, l.Title, formatTags(l.Tags), strconv.Itoa(l.Status), strconv.FormatBool(l.ForwardQuery),
			formatTime(l.StartsAt), formatTime(l.ExpiresAt), strconv.FormatBool(l.Disabled != link.Enabled), l.Owner,
			strconv.FormatInt(l.Clicks, 10), formatTime(l.CreatedAt))
		return e.err
	}
	encode(e, lineOf(l))
	for _, d := range l.History {
		encode(e, clicksLineOf(l.Ref, d))
	}
	return e.err
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// Finish marks the export as whole, and sends the last of it.
func (e *Writer) Finish() error {
	if e.format == JSONLines {
		encode(e, endLine{typed{"end"}, e.records})
	}
	if e.err != nil {
		return e.err
	}
	return e.out.Flush()
}
