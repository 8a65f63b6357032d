package httpx

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"unicode/utf8"

	"billet/creator/admission"
	"billet/internal/link"
)

const (
	// MaxBody is the most bytes in the JSON of a request about one link.
	MaxBody = 1 << 20
	// maxValues is more than the most rules need. Decoding takes memory for each.
	maxValues = 12_000
)

// BearerToken is the token in a request's Authorization header, or empty.
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// ReadJSON reads a request's body, and checks that it is JSON. A slow sender is waited for here,
// where it holds no place in the write queue. The caller must call release, even after an error.
func ReadJSON(bodies *admission.Bodies, r *http.Request, limit int64) (body []byte, release func(), err error) {
	if r.ContentLength > limit {
		return nil, func() {}, admission.TooLarge(limit)
	}
	body, release, err = bodies.Read(r.Body, limit)
	switch {
	case err != nil:
	case !utf8.Valid(body):
		// encoding/json would replace the bytes in silence.
		err = link.Refuse(link.Invalid, "", "the request body is not valid UTF-8")
	case !json.Valid(body):
		err = link.Refuse(link.Invalid, "", "the request body is not JSON: %v", json.Unmarshal(body, new(json.RawMessage)))
	case limit == MaxBody: // a batch is checked row by row
		err = CheckValueCount(body)
	}
	return body, release, err
}

// CheckValueCount refuses JSON that has more names and values than any link needs.
func CheckValueCount(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for range maxValues {
		if _, err := decoder.Token(); err != nil {
			return nil
		}
	}
	return link.Refuse(link.OverLimit, "", "the JSON has far more parts than a link's fields, with its limits of %d tags and %d rules", link.MaxTags, link.MaxRules)
}

// SkipBody is for refusing a request whose body may be unread.
func SkipBody(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		// Otherwise net/http would wait for the rest of the body before it answers.
		w.Header().Set("Connection", "close")
	}
}
