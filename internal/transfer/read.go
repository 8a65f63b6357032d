package transfer

import (
	"bufio"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"billet/internal/link"
)

// Read yields a file's records while it reads them.
//
// A bad row is a Record with Err, and reading goes on. An error ends the
// sequence, and means that the rest of the file cannot be read. It is a
// *link.Error, unless it came from file itself.
func Read(file io.Reader, options Options) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
		text := bufio.NewReaderSize(decoded, MaxRow)
		r := &reader{
			lines:     lineReader{text: text},
			dates:     dateParser{givenOrder: options.DateOrder, zone: options.Zone},
			keyPrefix: options.Prefix,
			yield:     yield,
		}
		if err := r.read(text); err != nil && !errors.Is(err, errCallerStopped) {
			yield(Record{}, err)
		}
	}
}

// reader holds the state of one pass through a file.
type reader struct {
	lines     lineReader
	dates     dateParser
	keyPrefix string
	// objectColumns are those of the last JSON object. Most objects have the same
	// members as the one before, so their names need not be matched again.
	objectColumns *columns
	yield         func(Record, error) bool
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
		return fileError("this is a workbook or an archive; save it as CSV, or unpack it")
	default:
		return r.readTableOrList()
	}
}

// errCallerStopped unwinds the reader when the caller of Read breaks out of its loop.
var errCallerStopped = errors.New("the caller stopped reading")

func (r *reader) emit(records ...Record) error {
	for _, record := range records {
		if !r.yield(record, nil) {
			return errCallerStopped
		}
	}
	return nil
}

func (r *reader) emitNote(note string) error {
	return r.emit(Record{Note: note})
}

// fileError says why the rest of the file cannot be read.
func fileError(format string, args ...any) error {
	return link.Refuse(link.Invalid, "file", format, args...)
}

// rowError says why one row cannot be read.
func rowError(format string, args ...any) *link.Error {
	return link.Refuse(link.Invalid, "", format, args...)
}

func errRowTooLong() *link.Error {
	return link.Refuse(link.OverLimit, "", "the row is over the limit of %d KiB", MaxRow>>10)
}

func errRowNotUTF8() *link.Error {
	return rowError(`the row is not UTF-8; save the file as "CSV UTF-8" or in UTF-8`)
}
