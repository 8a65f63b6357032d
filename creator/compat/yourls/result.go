package yourls

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

// result is the answer to any action, each of which fills in only some fields.
type result struct {
	XMLName xml.Name `json:"-" xml:"result"`

	Status   string   `json:"status,omitempty" xml:"status,omitempty"`
	Code     string   `json:"code,omitempty" xml:"code,omitempty"`
	URL      *newLink `json:"url,omitempty" xml:"url,omitempty"`
	Keyword  string   `json:"keyword,omitempty" xml:"keyword,omitempty"`
	ShortURL string   `json:"shorturl,omitempty" xml:"shorturl,omitempty"`
	LongURL  string   `json:"longurl,omitempty" xml:"longurl,omitempty"`
	Title    *string  `json:"title,omitempty" xml:"title,omitempty"`

	Link    *countedLink  `json:"link,omitempty" xml:"link,omitempty"`
	Links   numberedLinks `json:"links,omitempty" xml:"links,omitempty"`
	Stats   *totals       `json:"stats,omitempty" xml:"stats,omitempty"`
	DBStats *totals       `json:"db-stats,omitempty" xml:"db-stats,omitempty"`
	Version string        `json:"version,omitempty" xml:"version,omitempty"`

	Message    string `json:"message,omitempty" xml:"message,omitempty"`
	StatusCode int    `json:"statusCode,omitempty" xml:"statusCode,omitempty"`
	ErrorCode  int    `json:"errorCode,omitempty" xml:"errorCode,omitempty"`
	Callback   string `json:"callback,omitempty" xml:"-"`

	simple string // the whole answer in the format of that name
}

// numberedLinks is written as link_1, link_2 and so on.
type numberedLinks []countedLink

func (links numberedLinks) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for i, l := range links {
		members = append(members, fmt.Appendf(nil, `"link_%d":%s`, i+1, endpoint.JSON(http.StatusOK, l).Body))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

func (links numberedLinks) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	err := e.EncodeToken(start)
	for i, l := range links {
		err = cmp.Or(err, e.EncodeElement(l, xml.StartElement{Name: xml.Name{Local: fmt.Sprint("link_", i+1)}}))
	}
	return cmp.Or(err, e.EncodeToken(start.End()))
}

// formatted turns an action into an operation that answers in the format that its caller chose.
func formatted(action func(context.Context, *endpoint.Call) (result, error)) func(context.Context, *endpoint.Call) (endpoint.Answer, error) {
	return func(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
		r, err := action(ctx, call)
		return r.answer(call), err
	}
}

func (r result) answer(call *endpoint.Call) endpoint.Answer {
	status := cmp.Or(r.StatusCode, r.ErrorCode, http.StatusOK)
	switch format := cmp.Or(call.Params.Get("format"), "xml"); {
	case format == "xml":
		body, _ := xml.Marshal(r) // a result holds only what XML can
		return endpoint.NewAnswer(status, "application/xml; charset=utf-8", append([]byte(xml.Header), body...))
	case format == "jsonp" && checkCallback(call) == nil:
		r.Callback = callbackOf(call)
		return endpoint.NewAnswer(status, "application/javascript; charset=utf-8", slices.Concat([]byte(r.Callback+"("), endpoint.JSON(status, r).Body, []byte(")")))
	case format == "json" || format == "jsonp":
		return endpoint.JSON(status, r)
	}
	// Only the status can tell a client that this text is not a short URL.
	return endpoint.NewAnswer(cmp.Or(r.ErrorCode, status), endpoint.PlainText, []byte(r.simple))
}

func callbackOf(call *endpoint.Call) string {
	return cmp.Or(call.Params.Get("callback"), call.Params.Get("jsonp"))
}

var callbackShape = regexp.MustCompile(`^[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*$`)

// checkCallback admits only a name, so that nobody can have a script of their own served from this host.
func checkCallback(call *endpoint.Call) error {
	const maxLength = 128
	name := callbackOf(call)
	if call.Params.Get("format") == "jsonp" && (len(name) > maxLength || !callbackShape.MatchString(name)) {
		return link.Refuse(link.Invalid, "callback", "must be a function's name of up to %d letters, digits, _, $ and dots", maxLength)
	}
	return nil
}
