package cli

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// newLineScanner reads a list, however an editor saved it.
func newLineScanner(list io.Reader) *bufio.Scanner {
	const maxLine = 1 << 20
	lines := bufio.NewScanner(transform.NewReader(list, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	lines.Split(scanLines)
	return lines
}

// scanLines also ends a line at a lone carriage return, as old Mac programs save
// them. A URL parser drops those, and would join the whole list into one URL.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && data[end] == '\r' && end+1 < len(data) && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
