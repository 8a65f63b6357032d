package endpoint

import (
	"bytes"
	"encoding/json"
	"net/http"

	"billet/creator/httpx"
	"billet/internal/link"
)

// Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// PlainText is a content type.
const PlainText = "text/plain; charset=utf-8"

// NewAnswer returns one that has a body.
func NewAnswer(status int, contentType string, body []byte) Answer {
	return Answer{status, http.Header{"Content-Type": {contentType}}, body}
}

// JSON returns an answer with body as its JSON.
func JSON[Body any](status int, body Body) Answer {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	// Shell scripts cut URLs out of the text, and would not undo \u0026.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // the APIs' types hold only what JSON can
	return NewAnswer(status, "application/json", bytes.TrimSpace(encoded.Bytes()))
}

// The refusals that only these APIs have.
const (
	NoRoute     link.Code = "no_route"
	WrongMethod link.Code = "wrong_method"
	// NotKept means that Billet has nothing from which to give a true answer.
	NotKept link.Code = "not_kept"
)

// StatusOf is the HTTP status of a refusal. All three APIs say 400 where Billet's own says 409 or 422.
func StatusOf(code link.Code) int {
	switch code {
	case NoRoute:
		return http.StatusNotFound
	case WrongMethod:
		return http.StatusMethodNotAllowed
	case NotKept:
		return http.StatusNotImplemented
	}
	status := httpx.StatusOf(code)
	if status == http.StatusConflict || status == http.StatusUnprocessableEntity {
		return http.StatusBadRequest
	}
	return status
}
