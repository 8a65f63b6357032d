package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"billet/client"
)

// line is one line of a file.
type line struct {
	number  int
	text    string
	ending  string // "\n", "\r\n" or "\r"; empty if the file ends without one
	tooLong bool   // the line is over MaxRow, so its text was dropped
}

func (l line) isBlank() bool { return !l.tooLong && strings.TrimSpace(l.text) == "" }

// lineReader reads lines that end in LF, CRLF or CR, and lets them be unread.
//
// A bufio.Scanner would not do. It stops for good at a line that is too long, and
// when an upload breaks it returns the unfinished line, whose half of a URL
// would be imported as a whole one.
type lineReader struct {
	text       *bufio.Reader
	lastNumber int
	pushedBack []line // a stack: the next line is last
	err        error
}

// next returns the next line, or io.EOF after the last. Once it has met an
// error, it returns that error whenever no unread line is left.
func (r *lineReader) next() (line, error) {
	if last := len(r.pushedBack) - 1; last >= 0 {
		next := r.pushedBack[last]
		r.pushedBack = r.pushedBack[:last]
		return next, nil
	}
	if r.err != nil {
		return line{}, r.err
	}
	next, err := r.readLine()
	if err == nil && strings.HasSuffix(next.text, client.CutShort) {
		err = fileError("the export that made it was cut short at line %d, so it lacks links; export again", next.number)
	}
	r.err = err
	return next, err
}

// nextNotBlank is next, but skips blank lines.
func (r *lineReader) nextNotBlank() (line, error) {
	for {
		next, err := r.next()
		if err != nil || !next.isBlank() {
			return next, err
		}
	}
}

// unread makes next return these lines again, in the same order.
func (r *lineReader) unread(lines ...line) {
	for _, l := range slices.Backward(lines) {
		r.pushedBack = append(r.pushedBack, l)
	}
}

func (r *lineReader) readLine() (line, error) {
	r.lastNumber++
	result := line{number: r.lastNumber}
	var text []byte
	for result.ending == "" {
		chunk, ending, err := r.readChunk()
		if errors.Is(err, io.EOF) && (len(text) > 0 || result.tooLong) {
			break // the last line needs no ending
		}
		if err != nil {
			return line{}, err
		}
		text = append(text, chunk...)
		if result.tooLong || len(text) > MaxRow {
			text, result.tooLong = nil, true
		}
		result.ending = ending
	}
	result.text = string(text)
	if result.ending == "\r" && r.skipLineFeed() {
		result.ending = "\r\n"
	}
	return result, nil
}

// readChunk consumes the bytes that have arrived, up to the first CR or LF, which
// it returns as the ending. The chunk is valid until the next read.
func (r *lineReader) readChunk() (chunk []byte, ending string, err error) {
	if _, err := r.text.Peek(1); err != nil {
		return nil, "", err
	}
	// Peek and Discard cannot fail on bytes that are buffered.
	chunk, _ = r.text.Peek(r.text.Buffered())
	if i := bytes.IndexAny(chunk, "\r\n"); i >= 0 {
		chunk, ending = chunk[:i], string(chunk[i:i+1])
	}
	_, _ = r.text.Discard(len(chunk) + len(ending))
	return chunk, ending, nil
}

// skipLineFeed consumes the next byte if it is an LF, and reports whether it was.
func (r *lineReader) skipLineFeed() bool {
	next, _ := r.text.Peek(1) // reading the next line meets the same error
	if string(next) != "\n" {
		return false
	}
	_, _ = r.text.Discard(1) // it is buffered
	return true
}
