package importfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
)

// shape is the kind of file that is being imported.
type shape int

const (
	shapeUndecided    shape = iota
	shapeText               // CSV, redirects, or a plain list of URLs
	shapeJSONLines          // one object a line
	shapeJSONDocument       // a list of objects, or objects that hold such a list
	shapeZip                // as a workbook is
	shapeOtherBinary        // which is refused
)

var (
	jsonListStart  = regexp.MustCompile(`^\[\s*[{\]]`)
	jsonListMember = regexp.MustCompile(`"(links|data)"\s*:\s*\[`)
)

const (
	// xlsSignature begins the workbooks of Excel 97, and those that have a password.
	xlsSignature = "\xd0\xcf\x11\xe0"
	// signatureBytes is enough of a file to recognise an archive.
	signatureBytes = 8
)

// detectShape peeks at the start of a file, and consumes nothing. It waits for no
// more bytes than it needs, so that the first rows of a slow upload are not delayed.
func detectShape(text *bufio.Reader) (shape, error) {
	for {
		_, err := text.Peek(text.Buffered() + 1)
		noMore := errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !noMore {
			return shapeUndecided, err
		}
		head, _ := text.Peek(text.Buffered()) // buffered bytes cannot fail
		if found := shapeOf(head, noMore); found != shapeUndecided {
			return found, nil
		}
	}
}

// shapeOf tells a file's shape from its first bytes. It always decides if noMore
// says that there are no further bytes to look at.
func shapeOf(head []byte, noMore bool) shape {
	trimmed := bytes.TrimSpace(head)
	switch {
	case jsonListStart.Match(trimmed):
		return shapeJSONDocument
	case bytes.HasPrefix(trimmed, []byte("{")):
		return shapeOfObjects(head, noMore)
	case len(trimmed) <= signatureBytes && !noMore:
		return shapeUndecided
	case http.DetectContentType(head) == "application/zip":
		return shapeZip
	case http.DetectContentType(head) == "application/x-gzip", bytes.HasPrefix(head, []byte(xlsSignature)):
		return shapeOtherBinary
	default:
		return shapeText
	}
}

// shapeOfObjects is shapeOf for a file that begins with a JSON object.
func shapeOfObjects(head []byte, noMore bool) shape {
	firstLine, _, lineEnded := bytes.Cut(bytes.TrimLeft(head, " \t\r\n"), []byte("\n"))
	switch {
	case jsonListMember.Match(head):
		return shapeJSONDocument
	case lineEnded && json.Valid(firstLine):
		return shapeJSONLines
	case !noMore:
		return shapeUndecided
	case string(bytes.TrimSpace(firstLine)) == "{": // as pretty-printed JSON begins
		return shapeJSONDocument
	default:
		return shapeJSONLines // whose first line is broken, or is the only one
	}
}
