package transfer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"billet/internal/link"
)

type shape int

const (
	tabular     shape = iota
	objectLines       // JSON Lines
	document          // a JSON list, or objects that hold one, as APIs answer
)

var (
	listMember = regexp.MustCompile(`"(links|data)"\s*:\s*\[`)
	listStart  = regexp.MustCompile(`^\[\s*[{\]]`)
)

// shapeOf reads no further than it must, so that a slow sender's first rows do not wait.
func shapeOf(text *bufio.Reader) (_ shape, head []byte, err error) {
	for want := 1; ; want = len(head) + 1 {
		_, err = text.Peek(want)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return tabular, nil, err
		}
		head, _ = text.Peek(text.Buffered()) // cannot fail
		start := bytes.TrimSpace(head)
		first, _, whole := bytes.Cut(bytes.TrimLeft(head, " \t\r\n"), []byte("\n"))
		object := bytes.HasPrefix(start, []byte("{"))
		switch {
		case listStart.Match(start), object && listMember.Match(start):
			return document, head, nil
		case object && (whole && json.Valid(first) || err != nil && string(bytes.TrimSpace(first)) != "{"):
			return objectLines, head, nil
		case object && err != nil:
			return document, head, nil
		case err != nil, !object && len(start) > 8:
			return tabular, head, nil
		}
	}
}

// objectRow reads an object's members as a row's cells.
func (r *reader) objectRow(at Location, raw []byte) (row, error) {
	out := row{Location: at, columns: &columns{}}
	var object map[string]json.RawMessage
	switch {
	case len(raw) > MaxRow:
		out.err = errLongRow()
	case !utf8.Valid(raw): // encoding/json would replace the bytes in silence
		out.err = errNotText()
	case json.Unmarshal(raw, &object) != nil || object == nil:
		out.err = badRow("the row is not a JSON object")
	}
	if out.err != nil {
		return out, nil
	}
	// Most objects have the members of the one before.
	if names := slices.Sorted(maps.Keys(object)); r.members == nil || !slices.Equal(names, r.members.names) {
		first := r.members == nil
		if r.members = (&table{names: names, columns: columnsOf(names)}); first && r.members.columns.has(target) {
			if err := r.note("%s", r.members.columns.describe(names)); err != nil {
				return out, err
			}
		}
	}
	switch out.columns = &r.members.columns; {
	case !out.columns.has(target):
		out.err = badRow("the object has no url, long_url or target")
	case out.columns.problem != "":
		out.err = badRow("%s", out.columns.problem)
	}
	for f, i := range out.columns.at {
		if i < 0 {
			continue
		}
		// A text is unquoted and null is nothing. A number, a truth or a list stays as written.
		if member := object[r.members.names[i]]; json.Unmarshal(member, &out.cells[f]) != nil {
			out.cells[f] = string(member)
		}
	}
	return out, nil
}

// items walks through JSON without holding more than one item of its list.
type items struct {
	*json.Decoder
	text     io.Reader
	read     int64 // bytes handed to the decoder
	newlines int   // among them
	depth    []json.Delim
	count    int
	sawList  bool
}

const (
	// maxValue bounds what the decoder holds. It cannot skip a value that it has not read whole.
	maxValue = 16 * MaxRow
	maxDepth = 10
)

func (it *items) Read(p []byte) (int, error) {
	if it.read-it.InputOffset() > maxValue {
		return 0, link.Refuse(link.OverLimit, "file", "item %d is far over the limit of %d KiB for a row", it.count, MaxRow>>10)
	}
	n, err := it.text.Read(p[:min(len(p), 4<<10)])
	it.read, it.newlines = it.read+int64(n), it.newlines+bytes.Count(p[:n], []byte("\n"))
	return n, err
}

// line is the one that the decoder has come to.
func (it *items) line() int {
	ahead, _ := io.ReadAll(it.Buffered()) // it is in memory
	return 1 + it.newlines - bytes.Count(ahead, []byte("\n"))
}

// next finds the items of a top-level list, and of the lists named links or data
// in top-level objects, of which several pages may follow one another.
func (it *items) next() (raw json.RawMessage, err error) {
	for isValue := false; ; {
		if n := len(it.depth); n > 0 && it.depth[n-1] == '[' && it.More() {
			it.count++
			err = it.Decode(&raw)
			return raw, err
		}
		token, err := it.Token()
		if errors.Is(err, io.EOF) && len(it.depth) > 0 {
			err = io.ErrUnexpectedEOF
		}
		name, isName := token.(string)
		isName, isValue = isName && !isValue && len(it.depth) > 0, false
		switch {
		case err != nil:
			return nil, err
		case isName && (name == "links" || name == "data"):
			isValue = true
		case isName:
			if err := it.Decode(new(json.RawMessage)); err != nil {
				return nil, err
			}
		case token == json.Delim('['), token == json.Delim('{'):
			it.depth = append(it.depth, token.(json.Delim))
			it.sawList = it.sawList || token == json.Delim('[')
		case token == json.Delim(']'), token == json.Delim('}'):
			it.depth = it.depth[:len(it.depth)-1]
		}
		if len(it.depth) > maxDepth {
			return nil, unreadable("the JSON is nested too deeply")
		}
	}
}

func (r *reader) readDocument(text io.Reader) error {
	it := &items{text: text}
	it.Decoder = json.NewDecoder(it)
	return r.readRows(func() (row, error) {
		raw, err := it.next()
		if syntax, bad := errors.AsType[*json.SyntaxError](err); bad {
			return row{}, unreadable("the JSON is broken at or after line %d: %v", it.line(), syntax)
		}
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return row{}, unreadable("the JSON stops before its end, at line %d", it.newlines+1)
		case errors.Is(err, io.EOF) && !it.sawList:
			return row{}, unreadable(`the JSON has no list named "links" or "data"`)
		case err != nil:
			return row{}, err
		}
		return r.objectRow(Location{Line: it.line() - bytes.Count(raw, []byte("\n")), Item: it.count}, raw)
	})
}
