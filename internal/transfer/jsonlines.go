package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"billet/internal/clicks"
	"billet/internal/link"
)

// tracker checks that an export which began also ends, with all that it had.
type tracker struct {
	began   int // its line; 0 between exports
	records int
}

// readObjectLines reads Billet's own lines by their type, and any other object by its members' names.
func (r *reader) readObjectLines() error {
	var export tracker
	return r.readRows(func() (row, error) {
		for {
			l, kind, err := r.objectLine()
			if errors.Is(err, io.EOF) && export.began > 0 || kind == "export" && export.began > 0 {
				err = unreadable("the export that begins on line %d has no last line, so it was cut short and lacks links; export again", export.began)
			}
			if err != nil {
				return row{}, err
			}
			switch kind {
			case "export", "end":
				if err := export.mark(l, kind); err != nil {
					return row{}, err
				}
				continue
			case "clicks":
				return row{done: []Record{{Location: Location{Line: l.number}, Err: badRow("these clicks follow no link that has room for them")}}}, nil
			}
			export.records++
			if l.long {
				return row{done: []Record{{Location: Location{Line: l.number}, Err: errLongRow()}}}, nil
			}
			if kind == "" {
				return r.objectRow(Location{Line: l.number}, []byte(l.text))
			}
			return row{done: []Record{r.nativeRecord(l, kind)}}, nil
		}
	})
}

// objectLine returns the next line that is not blank, and its type if that is one of Billet's.
func (r *reader) objectLine() (l line, kind string, err error) {
	for l, err = r.lines.next(); err == nil && l.blank(); {
		l, err = r.lines.next()
	}
	var t typed
	if err == nil && json.Unmarshal([]byte(l.text), &t) == nil && slices.Contains(strings.Fields("export end link clicks token domain block"), t.Type) {
		kind = t.Type
	}
	return l, kind, err
}

func (t *tracker) mark(l line, kind string) error {
	if kind == "export" {
		var start startLine
		if json.Unmarshal([]byte(l.text), &start) != nil || start.Format != format {
			return unreadable("it is in format %d and this Billet reads only %d, so import it into a newer one", start.Format, format)
		}
		*t = tracker{began: l.number}
		return nil
	}
	var end endLine
	if decodeLine(l, &end) != nil || t.began > 0 && end.Records > t.records {
		return unreadable("the export had %d records, and only %d are left; if that is meant, remove its first line", end.Records, t.records)
	}
	t.began = 0
	return nil
}

func decodeLine[T endLine | linkLine | clicksLine | tokenLine | domainLine | blockLine](l line, into *T) error {
	if !utf8.ValidString(l.text) {
		return errNotText()
	}
	decoder := json.NewDecoder(strings.NewReader(l.text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (r *reader) nativeRecord(l line, kind string) Record {
	out := Record{Location: Location{Line: l.number}}
	var err error
	switch kind {
	case "link":
		out.Link, err = r.nativeLink(l)
	case "token":
		var t tokenLine
		out.Token, err = &t.Token, decodeLine(l, &t)
	case "domain":
		var d domainLine
		out.Domain, err = &d.Domain, decodeLine(l, &d)
	case "block":
		var b blockLine
		out.Block, err = &b.Block, decodeLine(l, &b)
	}
	if err != nil {
		return Record{Location: out.Location, Err: badRow("%.300s", strings.TrimPrefix(err.Error(), "json: "))}
	}
	return out
}

// nativeLink reads a link with all of its days, or not at all: a second import
// would find the link there, and never bring the rest.
func (r *reader) nativeLink(first line) (*Link, error) {
	var l linkLine
	fault := decodeLine(first, &l)
	var history []clicks.DayTally
	var after link.Day
	days, size := 0, 0
	for ; days < l.Days; days++ {
		next, kind, err := r.objectLine()
		if err != nil {
			break // it comes again with the next line
		}
		if kind != "clicks" && kind != "" {
			r.lines.unread(next)
			break
		}
		if size += len(next.text); fault != nil {
			continue
		}
		var c clicksLine
		var day clicks.DayTally
		if err = decodeLine(next, &c); err == nil {
			day, err = c.tally(after)
		}
		switch history, after = append(history, day), day.Day; {
		case err != nil:
			fault = fmt.Errorf("its clicks on line %d: %w", next.number, err)
		case c.Domain != l.Domain || c.Key != l.Key:
			fault = fmt.Errorf("the clicks on line %d are another link's", next.number)
		case size > MaxHistory:
			fault = fmt.Errorf("its clicks are over the limit of %d MiB", MaxHistory>>20)
		}
	}
	if fault == nil && days < l.Days {
		fault = fmt.Errorf("only %d of its %d days of clicks follow it", days, l.Days)
	}
	if fault != nil {
		return nil, fault
	}
	out, err := l.link(history)
	if err == nil {
		out.HistoryBytes = size
	}
	return out, err
}
