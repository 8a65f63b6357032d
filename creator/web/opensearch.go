package web

import (
	"encoding/xml"
	"fmt"
	"html"

	"billet/internal/link"
)

// openSearch tells a browser how to follow a key that is typed in its address bar. Browsers fetch it without a session.
func (rq request) openSearch() error {
	const description = xml.Header + `<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Billet</ShortName>
  <Description>Follow a short link by its key</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Url type="text/html" method="get" template="%s"/>
</OpenSearchDescription>
`
	rq.w.Header().Set("Content-Type", "application/opensearchdescription+xml")
	_, err := fmt.Fprintf(rq.w, description, html.EscapeString(rq.Site.Base.ShortURL(link.Ref{Key: "{searchTerms}"})))
	return err
}
