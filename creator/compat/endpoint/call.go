package endpoint

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"billet/creator/auth"
	"billet/internal/link"
)

// Call is one request, with what is known of it so far.
type Call struct {
	Request   *http.Request
	Operation string // its name
	Caller    auth.Principal
	Params    url.Values
	// Subject is the part of the path that names a link or a group.
	Subject string

	body []byte
	held []func() // each gives back a share of a budget
}

func (c *Call) release() {
	for _, release := range c.held {
		release()
	}
}

func (c *Call) readQuery() (err error) {
	// PHP takes a semicolon as an ordinary character, and so its clients may leave one unescaped.
	if c.Params, err = url.ParseQuery(strings.ReplaceAll(c.Request.URL.RawQuery, ";", "%3B")); err != nil {
		return link.Refuse(link.Invalid, "", "the query is not percent-encoded: %v", err)
	}
	return checkText(c.Params)
}

// ReadForm adds the fields of a posted form to the Params, where they replace those of the query.
func (c *Call) ReadForm() error {
	// The token may be in the form, so strangers get this far. This is enough for the longest target and title.
	const maxForm = 64 << 10
	r := c.Request.Clone(c.Request.Context())
	r.URL.RawQuery, r.Body = "", http.MaxBytesReader(nil, r.Body, maxForm)
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(maxForm)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return link.Refuse(link.TooLarge, "", "the form is over the limit of %d KiB", maxForm>>10)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return link.Refuse(link.Invalid, "", "the form cannot be read: %v", err)
	}
	for name, values := range r.PostForm {
		c.Params[name] = values
	}
	return checkText(r.PostForm)
}

// checkText keeps bytes that are not text from reaching the store.
func checkText(params url.Values) error {
	for name, values := range params {
		if !utf8.ValidString(strings.Join(values, " ")) {
			return link.Refuse(link.Invalid, strings.ToValidUTF8(name, "?"), "is not valid UTF-8")
		}
	}
	return nil
}

// Int reads a parameter that is a whole number from least to most.
func (c *Call) Int(name string, fallback, least, most int) (int, error) {
	text := c.Params.Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, link.Refuse(link.Invalid, name, "must be a whole number from %d to %d, not %.30q", least, most, text)
	}
	return n, nil
}

// Decode reads the call's JSON. It ignores names that Body lacks, as the other shorteners do.
func Decode[Body any](c *Call) (body Body, err error) {
	if err = json.Unmarshal(c.body, &body); err == nil {
		return body, nil
	}
	wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return body, link.Refuse(link.Invalid, "", "the request body cannot be read: %v", err)
	case wrongType.Field == "":
		return body, link.Refuse(link.Invalid, "", "the request body must be a JSON object")
	}
	return body, link.Refuse(link.Invalid, wrongType.Field, "cannot be a JSON %s", wrongType.Value)
}

// Optional is a field of JSON that tells null from being left out. After a null, its Value is zero.
type Optional[T any] struct {
	Given bool
	Value T
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	*o = Optional[T]{Given: true}
	return json.Unmarshal(data, &o.Value)
}

// ParseTime reads a date or a time in ISO 8601, which is in UTC unless it has an offset. Empty text is the zero time.
func ParseTime(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		// A plus sign that was not escaped in a query arrives as a space.
		if t, err := time.Parse(layout, strings.Replace(text, " ", "+", 1)); err == nil {
			_, err := link.CheckTime(field, link.GivenTime(t))
			return t, err
		}
	}
	return time.Time{}, link.Refuse(link.Invalid, field, "must be a time such as 2030-12-31T18:00:00+01:00, not %.40q", text)
}
