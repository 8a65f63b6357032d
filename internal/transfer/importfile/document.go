package importfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

const (
	// maxJSONValue bounds the decoder's memory. It cannot skip a value without reading
	// all of it, so a value larger than this ends the import, and not just its row.
	maxJSONValue = 16 * textfile.MaxRow
	maxJSONDepth = 10
)

// readDocument reads the objects in a JSON document's lists of links.
func (r *reader) readDocument(text io.Reader) error {
	document := &documentReader{text: text}
	document.decoder = json.NewDecoder(document)
	err := r.emitRows(func() (rows.Row, error) {
		item, err := document.nextItem()
		if err != nil {
			return rows.Row{}, document.explain(err)
		}
		firstLine := document.currentLine() - countNewlines(item)
		return r.objectRow(transfer.Location{Line: firstLine, Item: document.itemCount}, item), nil
	})
	if warning := document.paging.warning(document.itemCount); err == nil && warning != "" {
		return r.emit(transfer.Record{Location: transfer.Location{Line: 1}, Warning: warning})
	}
	return err
}

// documentReader walks through a JSON document, and holds only one item at a time.
type documentReader struct {
	decoder *json.Decoder // reads text through the documentReader's Read
	text    io.Reader

	bytesRead    int64 // by the decoder, which reads ahead of what it has decoded
	newlinesRead int

	open      []json.Delim // the lists and objects around the decoder's position
	itemCount int
	foundList bool
	paging    paging
}

// Read feeds the decoder, counts lines, and enforces maxJSONValue.
func (d *documentReader) Read(p []byte) (int, error) {
	// Small reads keep currentLine cheap, since it scans all that was read ahead.
	const maxRead = 4 << 10
	if d.bytesRead-d.decoder.InputOffset() > maxJSONValue {
		return 0, link.Refuse(link.OverLimit, "file", "item %d is far over the limit of %d KiB for a row", d.itemCount, textfile.MaxRow>>10)
	}
	n, err := d.text.Read(p[:min(len(p), maxRead)])
	d.bytesRead += int64(n)
	d.newlinesRead += countNewlines(p[:n])
	return n, err
}

// currentLine returns the number of the line at the decoder's position.
func (d *documentReader) currentLine() int {
	readAhead, _ := io.ReadAll(d.decoder.Buffered()) // it is in memory, and cannot fail
	return 1 + d.newlinesRead - countNewlines(readAhead)
}

func countNewlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// nextItem returns the next item of a top-level list, or of a list that is an
// object's member "links" or "data", which Shlink puts inside "shortUrls". Several pages of an API may follow one another.
func (d *documentReader) nextItem() (json.RawMessage, error) {
	if err := d.seekItem(); err != nil {
		return nil, err
	}
	d.itemCount++
	var item json.RawMessage
	err := d.decoder.Decode(&item)
	return item, err
}

// seekItem moves the decoder to the start of the next item.
func (d *documentReader) seekItem() error {
	for !d.atItem() {
		token, err := d.nextToken()
		if err != nil {
			return err
		}
		// Each member's value is consumed below, so a string inside an object is a name.
		name, isString := token.(string)
		if !isString || len(d.open) == 0 {
			continue
		}
		if name == "links" || name == "data" || name == "shortUrls" {
			_, err = d.nextToken() // enters the value, if that is a list or an object
		} else {
			var value json.RawMessage
			err = d.decoder.Decode(&value)
			d.paging.note(name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *documentReader) atItem() bool {
	return len(d.open) > 0 && d.open[len(d.open)-1] == '[' && d.decoder.More()
}

// nextToken reads a token, and keeps track of the lists and objects that are open.
func (d *documentReader) nextToken() (json.Token, error) {
	token, err := d.decoder.Token()
	if errors.Is(err, io.EOF) && len(d.open) > 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	switch token {
	case json.Delim('['):
		d.open = append(d.open, '[')
		d.foundList = true
	case json.Delim('{'):
		if len(d.open) == 0 {
			d.paging.hasNext = false // this is the next page
		}
		d.open = append(d.open, '{')
	case json.Delim(']'), json.Delim('}'):
		d.open = d.open[:len(d.open)-1]
	}
	if len(d.open) > maxJSONDepth {
		return nil, textfile.FileError("the JSON is nested too deeply")
	}
	return token, nil
}

// explain words an error of nextItem for the user. The end of a good document stays io.EOF.
func (d *documentReader) explain(err error) error {
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return textfile.FileError("the JSON is broken at or after line %d: %v", d.currentLine(), syntaxErr)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return textfile.FileError("the JSON stops before its end, at line %d", d.newlinesRead+1)
	case errors.Is(err, io.EOF) && !d.foundList:
		return textfile.FileError(`the JSON has no list named "links" or "data"`)
	default:
		return err
	}
}

// paging is what the pages of an API say about the pages that follow them.
type paging struct {
	total   int  // the most links that any page said there are
	hasNext bool // said by the last page
}

// note reads a member that lies beside a page's list. A member that it does not know says nothing.
func (p *paging) note(name string, value json.RawMessage) {
	switch rows.NormalizeName(name) {
	case "pagination":
		var members map[string]json.RawMessage
		_ = json.Unmarshal(value, &members) // anything but an object has no members
		for name, value := range members {
			if rows.NormalizeName(name) != "pagination" { // deep nesting would be slow
				p.note(name, value)
			}
		}
	case "total", "totalitems": // Kutt and Shlink
		total, _ := strconv.Atoi(memberText(value))
		p.total = max(p.total, total)
	case "next", "nextcursor", "hasmore": // Bitly, Billet and others
		text := memberText(value)
		p.hasNext = p.hasNext || text != "" && text != "false"
	}
}

// warning is empty unless the file lacks some pages.
func (p *paging) warning(items int) string {
	const advice = "; fetch the other pages, and import them too"
	switch {
	case p.total > items:
		return fmt.Sprintf("the file says that there are %d links, and holds only %d", p.total, items) + advice
	case p.hasNext:
		return "the file says that another page of links follows" + advice
	}
	return ""
}
