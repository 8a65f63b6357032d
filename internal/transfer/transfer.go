// Package transfer owns the formats of import and export. It turns a file into
// records and back, and leaves to the creator whether a record is allowed.
package transfer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"billet/internal/clicks"
	"billet/internal/link"
)

const (
	// MaxRow is the most bytes in a row.
	MaxRow = 64 << 10
	// MaxHistory is the most bytes in one link's lines of clicks: some 14 years
	// of a link that has every name on every day.
	MaxHistory = 32 << 20
)

// Location is where a row begins.
type Location struct {
	Line int
	Item int // its number in a JSON list, which may be all on one line; else 0
}

// Record is one thing read from a file. It has Err, one of the pointers, or only a Note.
type Record struct {
	Location
	Err  *link.Error
	Note string // how the file is being read
	// NoteCause marks a Note to which a transport adds advice.
	NoteCause link.Cause
	Warning   string // what became of this row that its owner might not expect

	Link   *Link
	Token  *link.Token
	Domain *link.Domain
	Block  *link.Block
}

// Link is a link on its way in or out. On the way in, its Domain is the host
// that the file names, and what the file does not say is zero.
type Link struct {
	link.Link
	OldURL string // the short URL that it had, as far as the file says
	Clicks int64  // on the way out: all of them, without bots

	// These are in Billet's JSON Lines only.
	Native       bool
	Reused       bool // it is the link that a repeat of its request gets
	History      []clicks.DayTally
	HistoryBytes int
}

// Options settle what a file leaves open.
type Options struct {
	DateOrder DateOrder
	Zone      *time.Location // of times that name none
	Prefix    string         // a path that may come before the key in a short URL
}

// reader is one pass through a file.
type reader struct {
	lines  lines
	dates  dates
	prefix string
	// members is the names in the last JSON object.
	members *table
	yield   func(Record, error) bool
}

var errLeft = errors.New("the caller has left the loop")

// Read yields a file's records as it reads them, in whichever shape it has. A
// bad row is a Record with Err. An error is last, and means that the rest of the
// file cannot be read; it is a *link.Error unless it is the file's own.
func Read(file io.Reader, o Options) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxRow)
		r := &reader{lines: lines{text: text}, dates: dates{given: o.DateOrder, zone: o.Zone}, prefix: o.Prefix, yield: yield}
		if err := r.read(text); err != nil && !errors.Is(err, errLeft) {
			yield(Record{}, err)
		}
	}
}

func (r *reader) read(text *bufio.Reader) error {
	shape, head, err := shapeOf(text)
	switch kind := http.DetectContentType(head); {
	case err != nil:
		return err
	case shape == document:
		return r.readDocument(text)
	case shape == objectLines:
		return r.readObjectLines()
	case strings.Contains(kind, "zip") || strings.HasPrefix(string(head), "\xd0\xcf\x11\xe0"):
		return unreadable("this is a workbook or an archive; save it as CSV, or unpack it")
	}
	return r.readTable()
}

func (r *reader) emit(records ...Record) error {
	for _, record := range records {
		if !r.yield(record, nil) {
			return errLeft
		}
	}
	return nil
}

func (r *reader) note(format string, args ...any) error {
	return r.emit(Record{Note: fmt.Sprintf(format, args...)})
}

func unreadable(format string, args ...any) error {
	return link.Refuse(link.Invalid, "file", format, args...)
}

func badRow(format string, args ...any) *link.Error {
	return link.Refuse(link.Invalid, "", format, args...)
}

func errLongRow() *link.Error {
	return link.Refuse(link.OverLimit, "", "the row is over the limit of %d KiB", MaxRow>>10)
}

func errNotText() *link.Error {
	return badRow(`the row is not UTF-8; save the file as "CSV UTF-8" or in UTF-8`)
}
