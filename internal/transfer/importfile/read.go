// Package importfile turns any file that an import takes into records. It tells the file's shape from its opening
// bytes (shape.go): text, a workbook, JSON Lines, or the JSON document of another shortener's API. Text is a table, a web
// server's redirects, or a plain list of URLs (text.go). This package finds the rows, and package rows says what they mean.
package importfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/dates"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

// Options say how to read what a file leaves ambiguous.
type Options struct {
	// DateOrder may be empty, and is then inferred from the file's dates.
	DateOrder dates.Order
	// Zone is the time zone of times that have no offset.
	Zone *time.Location
	// Prefix and Site are those of rows.Context.
	Prefix, Site string
	Columns      []rows.Choice
	// Sheet may be empty if only one sheet of a workbook has URLs.
	Sheet string
	// Unpacking lets the imports that share it unpack one workbook at a time. It may be nil.
	Unpacking *sync.Mutex
	// Preview, unless it is nil, is filled in by the time that the reading ends.
	Preview *Preview
}

// Preview is the start of a file, for a person who is to choose how it is read.
type Preview struct {
	Sheets  []string
	Sheet   string        // the one that was read, if any
	Columns []rows.Column // none if the format leaves no choice
}

// Read yields a file's records while it reads them.
//
// A bad row is a Record with Err, and reading goes on. An error ends the
// sequence, and means that the rest of the file cannot be read. It is a
// *link.Error or a *rows.Question, unless it came from file itself.
func Read(file io.Reader, options Options) iter.Seq2[transfer.Record, error] {
	return func(yield func(transfer.Record, error) bool) {
		options.Unpacking, options.Preview = cmp.Or(options.Unpacking, new(sync.Mutex)), cmp.Or(options.Preview, new(Preview))
		decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
		r := &reader{
			Options: options,
			lines:   textfile.Reader{Source: bufio.NewReaderSize(decoded, textfile.MaxRow)},
			context: rows.Context{Dates: dates.Parser{GivenOrder: options.DateOrder, Zone: options.Zone}, KeyPrefix: options.Prefix, Site: options.Site},
			survey:  rows.NewSurvey(options.Columns),
			yield:   yield,
		}
		err := r.read()
		options.Preview.Columns = r.survey.Preview()
		if err != nil && !errors.Is(err, errCallerStopped) {
			yield(transfer.Record{}, err)
		}
	}
}

// reader holds the state of one pass through a file.
type reader struct {
	Options
	lines   textfile.Reader
	context rows.Context
	survey  *rows.Survey
	// objectColumns are those of the JSON objects so far, by their members' names, which are slow to match.
	objectColumns map[string]*rows.Columns
	// notes wait for the first rows, so that a file which raises a question is refused with nothing else.
	notes []string
	yield func(transfer.Record, error) bool
}

func (r *reader) read() error {
	shape, err := detectShape(r.lines.Source)
	switch {
	case err != nil:
		return err
	case shape == shapeZip:
		return r.readWorkbook()
	case shape == shapeOtherBinary:
		return textfile.FileError("this is a compressed file, or a workbook that is old or has a password; unpack it, or save it as .xlsx or CSV")
	case r.Sheet != "":
		return link.Refuse(link.Invalid, "sheet", "is only for a workbook, and this file is text")
	case shape == shapeJSONDocument:
		return r.readDocument(r.lines.Source)
	case shape == shapeJSONLines:
		return r.readJSONLines()
	}
	return r.readText()
}

// errCallerStopped unwinds the reader when the caller of Read breaks out of its loop.
var errCallerStopped = errors.New("the caller stopped reading")

func (r *reader) emit(records ...transfer.Record) error {
	for _, record := range records {
		if !r.yield(record, nil) {
			return errCallerStopped
		}
	}
	return nil
}

func (r *reader) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// lookAhead is how many rows are read before the first is imported, if they may raise a
// question about a column. As many are searched for a date that shows how to read an ambiguous one.
const lookAhead = 1000

// emitRows turns rows into records until nextRow returns io.EOF. It reads one row at a time, unless it must look ahead.
func (r *reader) emitRows(nextRow func() (rows.Row, error)) error {
	var waiting []rows.Row
	var looksAhead bool
	for count := 1; ; count++ {
		row, readErr := nextRow()
		if readErr == nil {
			waiting = append(waiting, row)
			mayRaiseQuestion, hasAmbiguousDate := r.survey.Observe(row), row.ShowDatesTo(&r.context.Dates)
			// A bad row shows nothing of the columns, and a backup's row may be large.
			looksAhead = row.Decoded == nil && (looksAhead || hasAmbiguousDate || count < lookAhead && (mayRaiseQuestion || count == 1 && row.Err != nil))
			if looksAhead && len(waiting) < lookAhead {
				continue
			}
		}
		if len(waiting) == 0 && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if err := r.emitWaiting(waiting); err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
		waiting, looksAhead = waiting[:0], false
	}
}

func (r *reader) emitWaiting(waiting []rows.Row) error {
	if err := r.survey.Err(); err != nil {
		return err
	}
	var records []transfer.Record
	for _, note := range r.notes {
		records = append(records, transfer.Record{Note: note})
	}
	r.notes = nil
	if note := r.context.Dates.AnnounceInferredOrder(); note != "" {
		records = append(records, transfer.Record{Note: note, NoteCause: link.DateOrderGuessed})
	}
	err := r.emit(records...)
	for i := 0; err == nil && i < len(waiting); i++ {
		err = r.emit(waiting[i].Records(&r.context)...)
	}
	return err
}
