package web

import (
	"net/http"
	"net/url"
	"strings"

	"billet/internal/link"
)

// The UI's code and templates write every address from Prefix on. A proxy may serve
// the UI under a path of its own, which Billet cannot know, so each address is
// made relative to the present page as it is sent.

// rootFrom returns the address of the UI's first page, as seen from the one that r asks for.
func rootFrom(r *http.Request) string {
	if within, inUI := strings.CutPrefix(r.URL.EscapedPath(), Prefix); inUI {
		return "./" + strings.Repeat("../", strings.Count(within, "/"))
	}
	return "./" + strings.Repeat("../", max(0, strings.Count(r.URL.EscapedPath(), "/")-1)) + Prefix[1:]
}

// withRelativeAddresses rewrites a page. Users' text cannot be taken for an
// attribute here, because the templates escape its quotation marks.
func withRelativeAddresses(html, root string) string {
	var pairs []string
	for _, attribute := range []string{`href="`, `src="`, `action="`} {
		pairs = append(pairs, attribute+Prefix, attribute+root)
	}
	return strings.NewReplacer(pairs...).Replace(html)
}

// ToFirstPage redirects a request from outside the UI.
func ToFirstPage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Location", rootFrom(r))
	w.WriteHeader(http.StatusFound)
}

// goTo ends a request by sending the browser to one of the UI's pages.
func (rq request) goTo(address string) error { return rq.redirect(http.StatusSeeOther, address) }

func (rq request) redirect(status int, address string) error {
	// http.Redirect would make the address absolute again.
	rq.w.Header().Set("Location", rootFrom(rq.r)+strings.TrimPrefix(address, Prefix))
	rq.w.WriteHeader(status)
	return nil
}

// withinUI returns address if it is one of the UI's pages, and otherwise the first
// page. A sign-in link must not lead to another site, or climb out to a short link.
func withinUI(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, Prefix) || strings.Contains(u.Path, "/..") || strings.Contains(address, `\`) {
		return Prefix
	}
	return address
}

// listField, in an address or a form, has the query of the list that the person came from.
const listField = "list"

// listCameFrom is the address of that list, or of all links.
func (rq request) listCameFrom() string {
	query, _ := url.ParseQuery(rq.r.Form.Get(listField)) // what can be read of it will do
	return withValues(listPath, query)
}

// onward returns an address that remembers the same list as this request does.
func (rq request) onward(address string) string {
	return withMore(address, listField, rq.r.Form.Get(listField))
}

func linkPath(ref link.Ref, under string) string {
	return withQuery(listPath+"/"+url.PathEscape(ref.Key)+under, "domain", ref.Domain)
}

// withQuery adds parameters, given as name, value, name, value, that are not empty.
func withQuery(path string, params ...string) string {
	query := url.Values{}
	for i := 0; i < len(params); i += 2 {
		if params[i+1] != "" {
			query.Set(params[i], params[i+1])
		}
	}
	return withValues(path, query)
}

// withMore is withQuery for an address that may have a query already.
func withMore(address string, params ...string) string {
	more := withQuery("", params...)
	if more != "" && strings.Contains(address, "?") {
		return address + "&" + more[1:]
	}
	return address + more
}

func withValues(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
