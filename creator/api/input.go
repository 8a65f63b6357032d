package api

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"billet/creator/httpx"
	"billet/internal/link"
)

const maxBatchBody = 16 << 20

// bufferBody reads a request's JSON, checks it, and puts it back for huma to read.
// The caller must call release, even after an error.
func (a *api) bufferBody(r *http.Request, limit int64) (release func(), err error) {
	body, release, err := httpx.ReadJSON(a.Bodies, r, limit)
	// curl -d calls its JSON a form.
	r.Header.Set("Content-Type", "application/json")
	r.Body = io.NopCloser(bytes.NewReader(body))
	return release, err
}

// checkURL refuses a URL that would lose a parameter, or carry bytes that are
// not text to the store.
func checkURL(u *url.URL) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return link.Refuse(link.Invalid, "", "the query is not percent-encoded: %v", err)
	}
	for name, values := range query {
		if len(values) > 1 && name != "tag" && name != "type" && name != "column" {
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
