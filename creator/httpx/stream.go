package httpx

import (
	"errors"
	"io"
	"net/http"
	"time"

	"billet/client"
	"billet/internal/link"
)

// JSONLinesType is the content type of an export, and of an import's answer.
const JSONLinesType = "application/x-ndjson"

// maxSilence is how long an import or export waits for its other end. They have
// no limit on their whole time, as other requests do.
const maxSilence = 2 * time.Minute

// Stream reads a request's body and writes its answer, with no time limit while bytes keep moving.
type Stream struct {
	w       http.ResponseWriter
	body    io.Reader
	control *http.ResponseController
	header  http.Header // set at the first write
	begun   bool
}

// NewStream takes over a request. Until the first write, it can still be refused.
func NewStream(w http.ResponseWriter, body io.Reader, header http.Header) *Stream {
	s := &Stream{w: w, body: body, control: http.NewResponseController(w), header: header}
	// Here and below, the only error is that the connection has no deadlines, which does no harm.
	_ = s.control.SetWriteDeadline(time.Time{})
	return s
}

func (s *Stream) Read(p []byte) (int, error) {
	_ = s.control.SetReadDeadline(time.Now().Add(maxSilence))
	n, err := s.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, link.Refuse(link.RequestTimeout, "file", "stopped arriving before its end")
	}
	// After the body's end, a deadline that passed would cancel the request.
	if err != nil {
		_ = s.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

func (s *Stream) Write(p []byte) (int, error) {
	if !s.begun {
		for name, values := range s.header {
			s.w.Header()[name] = values
		}
		s.begun = true
	}
	s.ExtendWriteDeadline()
	n, err := s.w.Write(p)
	if err == nil {
		err = s.control.Flush()
	}
	if err != nil {
		return n, link.Refuse(link.RequestTimeout, "", "the answer was not being read")
	}
	return n, nil
}

// ExtendWriteDeadline gives the next write its time, even one that does not go through s.
func (s *Stream) ExtendWriteDeadline() { _ = s.control.SetWriteDeadline(time.Now().Add(maxSilence)) }

// Begun reports whether the answer has begun, so that it is too late for a refusal.
func (s *Stream) Begun() bool { return s.begun }

// Abort ends an export that has begun, so that neither the file nor the
// connection looks complete. It does not return.
func (s *Stream) Abort() {
	_, _ = io.WriteString(s, client.CutShort+"\n") // the reader may be what failed
	panic(http.ErrAbortHandler)
}

// SuspendWriteDeadline lets long work come before an answer. Call resume once that is ready to be sent.
func SuspendWriteDeadline(w http.ResponseWriter) (resume func()) {
	return NewStream(w, nil, nil).ExtendWriteDeadline
}

// ExportHeader returns the headers of an export's download.
func ExportHeader(format string) http.Header {
	contentType := JSONLinesType
	if format == "csv" {
		contentType = "text/csv; charset=utf-8"
	}
	return http.Header{
		"Content-Type":        {contentType},
		"Content-Disposition": {`attachment; filename="billet-` + time.Now().UTC().Format(time.DateOnly) + "." + format + `"`},
	}
}
