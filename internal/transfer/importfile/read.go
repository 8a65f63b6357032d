// Package importfile turns any file that an import takes into records. It tells the file's shape from its opening
// bytes (shape.go): a table, a plain list of URLs, Netlify's redirects, JSON Lines, or the JSON document of another
// shortener's API. It then finds the rows, and package rows says what they mean.
package importfile

import (
	"bufio"
	"errors"
	"io"
	"iter"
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
	// Prefix is the path before the key in this Billet's short URLs. It is removed
	// from the short URLs in the file.
	Prefix string
}

// Read yields a file's records while it reads them.
//
// A bad row is a Record with Err, and reading goes on. An error ends the
// sequence, and means that the rest of the file cannot be read. It is a
// *link.Error, unless it came from file itself.
func Read(file io.Reader, options Options) iter.Seq2[transfer.Record, error] {
	return func(yield func(transfer.Record, error) bool) {
		decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
		text := bufio.NewReaderSize(decoded, textfile.MaxRow)
		r := &reader{
			lines:     textfile.Reader{Source: text},
			dates:     dates.Parser{GivenOrder: options.DateOrder, Zone: options.Zone},
			keyPrefix: options.Prefix,
			yield:     yield,
		}
		if err := r.read(text); err != nil && !errors.Is(err, errCallerStopped) {
			yield(transfer.Record{}, err)
		}
	}
}

// reader holds the state of one pass through a file.
type reader struct {
	lines     textfile.Reader
	dates     dates.Parser
	keyPrefix string
	// objectColumns are those of the last JSON object. Most objects have the same
	// members as the one before, so their names need not be matched again.
	objectColumns *rows.Columns
	yield         func(transfer.Record, error) bool
}

func (r *reader) read(text *bufio.Reader) error {
	shape, err := detectShape(text)
	if err != nil {
		return err
	}
	switch shape {
	case shapeJSONDocument:
		return r.readDocument(text)
	case shapeJSONLines:
		return r.readJSONLines()
	case shapeArchive:
		return textfile.FileError("this is a workbook or an archive; save it as CSV, or unpack it")
	default:
		return r.readTableOrList()
	}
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

func (r *reader) emitNote(note string) error { return r.emit(transfer.Record{Note: note}) }

// dateLookAhead is how many rows are searched for a date that shows how to read an ambiguous one.
const dateLookAhead = 1000

// emitRows turns rows into records until nextRow returns io.EOF. It usually reads one row at a time.
// After an ambiguous date it reads ahead, since later dates may show the file's order.
func (r *reader) emitRows(nextRow func() (rows.Row, error)) error {
	for {
		var batch []rows.Row
		var readErr error
		for wanted := 1; len(batch) < wanted; {
			var next rows.Row
			if next, readErr = nextRow(); readErr != nil {
				break
			}
			batch = append(batch, next)
			if next.ShowDatesTo(&r.dates) {
				wanted = dateLookAhead
			}
		}
		if note := r.dates.AnnounceInferredOrder(); note != "" {
			if err := r.emit(transfer.Record{Note: note, NoteCause: link.DateOrderGuessed}); err != nil {
				return err
			}
		}
		for i := range batch {
			if err := r.emit(batch[i].Records(&r.dates, r.keyPrefix)...); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}
