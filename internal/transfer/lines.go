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

type line struct {
	number    int
	text, end string // the end is empty if the file stops without one
	long      bool   // past MaxRow, so its text was dropped
}

func (l line) blank() bool { return !l.long && strings.TrimSpace(l.text) == "" }

// lines reads lines that end in LF, CRLF or CR, and takes some back. Unlike a
// bufio.Scanner, it goes on after a long line, and never hands over the part of
// a line that came before a failed read: half a URL is still a URL.
type lines struct {
	text   *bufio.Reader
	number int
	back   []line // the next is last
	err    error
}

// next returns io.EOF after the last line, and any error again and again.
func (ls *lines) next() (l line, err error) {
	if n := len(ls.back) - 1; n >= 0 {
		l, ls.back = ls.back[n], ls.back[:n]
		return l, nil
	}
	if ls.err == nil {
		l, ls.err = ls.read()
	}
	if ls.err == nil && strings.HasSuffix(l.text, client.CutShort) {
		ls.err = unreadable("the export that made it was cut short at line %d, so it lacks links; export again", l.number)
	}
	return l, ls.err
}

func (ls *lines) unread(taken ...line) {
	for _, l := range slices.Backward(taken) {
		ls.back = append(ls.back, l)
	}
}

func (ls *lines) read() (line, error) {
	ls.number++
	l := line{number: ls.number}
	var text []byte
	for l.end == "" {
		if _, err := ls.text.Peek(1); errors.Is(err, io.EOF) && (len(text) > 0 || l.long) {
			break
		} else if err != nil {
			return l, err
		}
		ready, _ := ls.text.Peek(ls.text.Buffered()) // cannot fail
		if i := bytes.IndexAny(ready, "\r\n"); i >= 0 {
			ready, l.end = ready[:i], string(ready[i:i+1])
		}
		if text = append(text, ready...); l.long || len(text) > MaxRow {
			text, l.long = nil, true
		}
		_, _ = ls.text.Discard(len(ready) + len(l.end)) // they are buffered
	}
	if l.text = string(text); l.end == "\r" {
		if after, _ := ls.text.Peek(1); string(after) == "\n" { // a failure comes again with the next line
			_, _ = ls.text.Discard(1)
			l.end = "\r\n"
		}
	}
	return l, nil
}
