package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"billet/creator"
	"billet/internal/link"
)

const pageSize = 20

// shownLink is a link with what depends on the moment and the viewer.
type shownLink struct {
	creator.Counted
	ShortURL string
	State    link.State
	Created  string
	Foreign  bool // another owner's
}

func (v visit) show(l creator.Counted) shownLink {
	return shownLink{l, v.service.ShortURL(l.Ref), v.service.State(l.Link), v.date(l.CreatedAt), l.Owner != v.caller.Owner}
}

func (v visit) showAll(links []creator.Counted) (shown []shownLink) {
	for _, l := range links {
		shown = append(shown, v.show(l))
	}
	return shown
}

// Initial stands in for the target's icon, which Billet never fetches.
func (l shownLink) Initial() string {
	return cmp.Or(strings.TrimPrefix(link.Split(l.URL).Host, "www."), l.URL)[:1]
}

// Page is the address of the link's page, or of something under it.
func (l shownLink) Page(under string) string { return linkPath(l.Ref, under) }

func linkPath(ref link.Ref, under string, params ...string) string {
	return withQuery(Prefix+"links/"+url.PathEscape(ref.Key)+under, append(params, "domain", ref.Domain)...)
}

// withQuery adds parameters, given as name, value, name, value, that are not empty.
func withQuery(path string, params ...string) string {
	query := url.Values{}
	for i := 0; i < len(params); i += 2 {
		if params[i+1] != "" {
			query.Set(params[i], params[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

type listView struct {
	frame
	Filter        creator.Filter
	Links         []shownLink
	Newest, Older string // addresses; empty for none
}

func (l listView) Filtered() bool { return l.Filter != creator.Filter{} }

func (v visit) listPage() error {
	f, cursor := creator.Filter{Search: strings.TrimSpace(v.r.Form.Get("q")), Tag: v.r.Form.Get("tag"), Owner: v.r.Form.Get("owner")}, v.r.Form.Get("cursor")
	page, err := v.service.List(v.ctx, v.caller, f, cursor, pageSize)
	if err != nil {
		return err
	}
	at := func(cursor string) string {
		return withQuery(Prefix+"links", "q", f.Search, "tag", f.Tag, "owner", f.Owner, "cursor", cursor)
	}
	view := listView{frame: v.frame("Links", "Links"), Filter: f, Links: v.showAll(page.Links)}
	if cursor != "" {
		view.Newest = at("")
	}
	if page.Next != "" {
		view.Older = at(page.Next)
	}
	v.render(http.StatusOK, "links", view)
	return nil
}
