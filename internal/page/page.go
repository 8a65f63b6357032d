// Package page owns the small pages that a visitor sees in place of a redirect, and
// the stylesheet that they share with the web UI.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
)

var (
	//go:embed page.html
	layoutText string
	//go:embed style.css
	style string

	layout = template.Must(template.New("page").Parse(layoutText))
)

// ContentType is the Content-Type of every page.
const ContentType = "text/html; charset=utf-8"

// formScript is the forms' only script.
const formScript = ignoreSecondClick + "\n" + forgetPost

// ignoreSecondClick is needed because a browser drops the answer to the first of two
// clicks, and a link that works once would have nothing left for the second.
const ignoreSecondClick = `let sent = -Infinity;
onsubmit = (event) => { if (event.timeStamp - sent < 5000) event.preventDefault(); else sent = event.timeStamp; };
onpageshow = () => { sent = -Infinity; };`

// forgetPost turns the page that answers a wrong password into a GET in the browser's
// history. Going back to a POST that may not be cached shows an error.
const forgetPost = `history.replaceState(null, "", location.href);`

// Page is a short message to a visitor.
type Page struct {
	Label   string // a word or two above the title
	Title   string
	Message string
	// Target, unless empty, is shown under its Host, with a button that leads to Continue.
	Target, Host, Continue string
	// Report, unless empty, is where the visitor can report the link.
	Report string
	// PostTo, unless empty, is the address of a form with a button.
	PostTo       string
	AsksPassword bool
	Problem      string // with the password that was sent
	Referrer     string // unless empty, the form sends it back as the field "referrer"
}

// layoutData is what page.html is rendered with.
type layoutData struct {
	Page
	Style  template.CSS
	Script template.JS
}

// HTML renders the page. The stylesheet is inline, because a route for it would
// take a path on a host that Billet may share with another site.
func (p Page) HTML() []byte {
	var out bytes.Buffer
	// This cannot fail: the template is fixed, and a buffer takes every write.
	_ = layout.Execute(&out, layoutData{Page: p, Style: template.CSS(style), Script: formScript})
	return out.Bytes()
}

// Style returns the stylesheet, which the web UI extends.
func Style() string { return style }

// Policy returns a Content-Security-Policy that allows the inline stylesheet, by its hash, and nothing else.
func Policy() string { return policy(" form-action 'none';") }

// FormPolicy is Policy for a page with a form. It cannot limit where that goes,
// because browsers apply the limit to the redirect to the target too.
func FormPolicy() string { return policy(" script-src " + hashSource(formScript) + ";") }

func policy(aboutForms string) string {
	return "default-src 'none'; style-src " + hashSource(style) + "; base-uri 'none';" + aboutForms + " frame-ancestors 'none'"
}

func hashSource(text string) string {
	hash := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}
