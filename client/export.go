package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// CutShort is written at the end of an export that failed part-way, so that the
// file cannot be mistaken for a complete one. Its unclosed quote also makes a CSV
// or JSON parser fail.
const CutShort = `,"THIS EXPORT WAS CUT SHORT AND LACKS LINKS`

// ExportOptions are the settings of an export. Every field may be empty.
type ExportOptions struct {
	Format string  // "jsonl" (the default), which loses nothing, or "csv"
	Owner  string  // lets an admin export one owner's links instead of everything
	Part   string  // lets an admin export a share of everything, such as "3/16"
	Filter *Filter // exports only the links that match
}

// Export writes the links of the caller's owner to w. An admin gets everything.
// It is retried only until the server starts to send. If it fails after that, it
// ends what it has written with [CutShort].
func (c *Client) Export(ctx context.Context, w io.Writer, o ExportOptions) error {
	path := withValues("/export", o.Filter.addTo(nonEmpty(map[string]string{"format": o.Format, "owner": o.Owner, "part": o.Part})))
	var body io.ReadCloser
	err := c.retry(ctx, call{}, func() (err error) {
		body, err = c.stream(ctx, http.MethodGet, path, nil)
		return err
	})
	if err != nil {
		return err
	}
	defer body.Close()

	var tail exportTail
	_, err = io.Copy(io.MultiWriter(w, &tail), body)
	if err == nil {
		// A proxy may turn a broken connection into a clean end, so the text itself must show that it is complete.
		if tail.isComplete(o.Format) {
			return nil
		}
		err = io.ErrUnexpectedEOF
	}
	if !tail.isMarkedCutShort() {
		_, _ = io.WriteString(w, CutShort+"\n") // w itself may be what failed, and err already says so
	}
	return fmt.Errorf("the export was cut short, and lacks links: %w", err)
}

// exportTail is a writer that keeps the last bytes of an export.
type exportTail []byte

func (t *exportTail) Write(p []byte) (int, error) {
	*t = lastBytes(append(*t, lastBytes(p)...))
	return len(p), nil
}

// lastBytes returns enough of the end of p to hold CutShort, or the last line of JSON Lines.
func lastBytes(p []byte) []byte {
	const enough = 100
	return p[max(0, len(p)-enough):]
}

func (t exportTail) isMarkedCutShort() bool { return bytes.HasSuffix(t, []byte(CutShort+"\n")) }

func (t exportTail) isComplete(format string) bool {
	if t.isMarkedCutShort() || !bytes.HasSuffix(t, []byte("\n")) {
		return false
	}
	return format == "csv" || bytes.Contains(t, []byte("\n"+`{"type":"end",`))
}
