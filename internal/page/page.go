// Package page owns the layout and stylesheet that all of Billet's pages share.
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

// ContentType is that of every page.
const ContentType = "text/html; charset=utf-8"

// Page is a short message to a visitor, perhaps with a link to follow.
type Page struct {
	Label   string // a word or two above the title
	Title   string
	Message string
	Target  string // a checked target
}

// HTML renders the page. The stylesheet is inline, so that a page needs no
// second route on a host that Billet may share.
func (p Page) HTML() []byte {
	var out bytes.Buffer
	// The template is fixed and the writer cannot fail.
	_ = layout.Execute(&out, struct {
		Page
		Style template.CSS
		// Href keeps schemes that the operator allowed, which html/template would not.
		Href template.URL
	}{p, template.CSS(style), template.URL(p.Target)})
	return out.Bytes()
}

// Style is the stylesheet, on which the web UI builds.
func Style() string { return style }

// Policy is a Content-Security-Policy that allows the stylesheet and nothing else.
func Policy() string {
	sum := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}
