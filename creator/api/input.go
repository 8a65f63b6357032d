package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"billet/creator/admission"
	"billet/internal/link"
)

const (
	maxBody      = 1 << 20
	maxBatchBody = 16 << 20
	// maxValues is more than the most rules need. Validation takes memory for each.
	maxValues = 12_000
)

// bufferBody reads a request's JSON, checks it, and puts it back for huma to read.
// A slow sender is waited for here, where it holds no place in the write queue.
// The caller must call release, even after an error.
func (a *api) bufferBody(r *http.Request, limit int64) (release func(), err error) {
	if r.ContentLength > limit {
		return func() {}, admission.TooLarge(limit)
	}
	body, release, err := a.bodies.Read(r.Body, limit)
	switch {
	case err != nil:
		return release, err
	case len(body) == 0 && strings.HasSuffix(r.Pattern, restorePath):
	case !utf8.Valid(body):
		// encoding/json would replace the bytes in silence.
		return release, link.Refuse(link.Invalid, "", "the request body is not valid UTF-8")
	case !json.Valid(body):
		return release, link.Refuse(link.Invalid, "", "the request body is not JSON: %v", json.Unmarshal(body, new(json.RawMessage)))
	}
	if limit == maxBody { // a batch is checked row by row
		if err := checkValueCount(body); err != nil {
			return release, err
		}
	}
	// curl -d calls its JSON a form.
	r.Header.Set("Content-Type", "application/json")
	r.Body = io.NopCloser(bytes.NewReader(body))
	return release, nil
}

// checkValueCount refuses JSON that has more than maxValues names and values.
func checkValueCount(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for range maxValues {
		if _, err := decoder.Token(); err != nil {
			return nil
		}
	}
	return link.Refuse(link.OverLimit, "", "the JSON has far more parts than a link's fields, with its limits of %d tags and %d rules", link.MaxTags, link.MaxRules)
}

// checkURL refuses a URL that would lose a parameter, or carry bytes that are
// not text to the store.
func checkURL(u *url.URL) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return link.Refuse(link.Invalid, "", "the query is not percent-encoded: %v", err)
	}
	for name, values := range query {
		if len(values) > 1 && name != "tag" && name != "type" {
			return link.Refuse(link.Invalid, name, "may be given only once")
		}
		// A script with an unset variable would otherwise be handed every link.
		if (name == "url" || name == "external_id") && values[0] == "" {
			return link.Refuse(link.Invalid, name, "must not be empty")
		}
		if !utf8.ValidString(strings.Join(values, " ")) {
			return link.Refuse(link.Invalid, name, "is not valid UTF-8")
		}
	}
	if !utf8.ValidString(u.Path) || len(u.Path) > 2048 {
		return link.Refuse(link.NotFound, "", "there is nothing with such a name")
	}
	return nil
}
