package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	"billet/internal/link"
)

const (
	maxBody      = 1 << 20
	maxBatchBody = 16 << 20
	// bodyBudget bounds the bytes of all the request bodies in a creator. The
	// first freeBytes of each are not counted, so that large uploads cannot shut
	// out ordinary writes.
	bodyBudget = 64 << 20
	freeBytes  = 32 << 10
	// maxValues is far more than any link needs. Validation takes memory for each.
	maxValues = 200
)

// requestTimeout is the code of a body that did not arrive, which only HTTP knows of.
const requestTimeout link.Code = "request_timeout"

// bufferBody reads a request's JSON and puts it back, checked. Bytes count
// against the budget as they arrive, so a slow sender holds only what it has
// sent, and no place in the queue. The caller must call release, whatever the error.
func (a *api) bufferBody(r *http.Request, limit int64) (release func(), err error) {
	var body bytes.Buffer
	var held int64
	release = func() { a.bodies.Release(held) }
	tooLarge := link.Refuse(link.TooLarge, "", "the request body is over the limit of %d MiB", limit>>20)
	if r.ContentLength > limit {
		return release, tooLarge
	}
	for err == nil {
		_, err = io.CopyN(&body, r.Body, freeBytes)
		n := max(0, int64(body.Len())-freeBytes) - held
		if int64(body.Len()) > limit {
			return release, tooLarge
		}
		if !a.bodies.TryAcquire(n) {
			return release, &link.Error{Code: link.Overloaded, Message: "too many large requests are under way, and this one was not tried", RetryAfter: time.Second}
		}
		held += n
	}
	switch {
	case !errors.Is(err, io.EOF):
		return release, link.Refuse(requestTimeout, "", "the request body did not arrive whole in time")
	case !utf8.Valid(body.Bytes()):
		// encoding/json would replace the bytes in silence.
		return release, link.Refuse(link.Invalid, "", "the request body is not valid UTF-8")
	case !json.Valid(body.Bytes()):
		return release, link.Refuse(link.Invalid, "", "the request body is not JSON: %v", json.Unmarshal(body.Bytes(), new(json.RawMessage)))
	}
	if limit == maxBody { // a batch is checked row by row
		if err := checkValues(body.Bytes()); err != nil {
			return release, err
		}
	}
	// curl -d calls its JSON a form.
	r.Header.Set("Content-Type", "application/json")
	r.Body = io.NopCloser(&body)
	return release, nil
}

func checkValues(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for range maxValues {
		if _, err := decoder.Token(); err != nil {
			return nil
		}
	}
	return link.Refuse(link.OverLimit, "", "the JSON has far more parts than a link's fields and its limit of %d tags", link.MaxTags)
}

// checkText refuses a URL that would lose a parameter, or carry bytes that are
// not text to the store.
func checkText(u *url.URL) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return link.Refuse(link.Invalid, "", "the query is not percent-encoded: %v", err)
	}
	for name, values := range query {
		if len(values) > 1 {
			return link.Refuse(link.Invalid, name, "may be given only once")
		}
		// A script with an unset variable would otherwise be handed every link.
		if name == "url" && values[0] == "" {
			return link.Refuse(link.Invalid, name, "must not be empty")
		}
		if !utf8.ValidString(values[0]) {
			return link.Refuse(link.Invalid, name, "is not valid UTF-8")
		}
	}
	if !utf8.ValidString(u.Path) || len(u.Path) > 2048 {
		return link.Refuse(link.NotFound, "", "there is nothing with such a name")
	}
	return nil
}
