package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"billet/creator/search"
	"billet/creator/stats"
	"billet/internal/link"
)

const pageSize = 20

// shownLink is a link with what depends on the moment and the viewer.
type shownLink struct {
	stats.Counted
	ShortURL string
	State    link.State
	Created  string
	Foreign  bool // another owner's
}

func (v visit) show(l stats.Counted) shownLink {
	return shownLink{l, v.Site.Base.ShortURL(l.Ref), v.Site.State(l.Link), v.date(l.CreatedAt), l.Owner != v.caller.Owner}
}

func (v visit) showAll(all []stats.Counted) (shown []shownLink) {
	for _, l := range all {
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
	Filter        search.Filter
	Links         []shownLink
	Newest, Older string // addresses; empty for none
}

func (l listView) Filtered() bool { return l.Filter != search.Filter{} }

func (v visit) listPage() error {
	f := search.Filter{Search: strings.TrimSpace(v.r.Form.Get("q")), Tag: v.r.Form.Get("tag"), Owner: v.r.Form.Get("owner")}
	cursor := v.r.Form.Get("cursor")
	page, err := v.Index.List(v.ctx, v.caller, f, cursor, pageSize)
	if err != nil {
		return err
	}
	pageAt := func(cursor string) string {
		return withQuery(Prefix+"links", "q", f.Search, "tag", f.Tag, "owner", f.Owner, "cursor", cursor)
	}
	view := listView{frame: v.frame("Links", "Links"), Filter: f, Links: v.showAll(page.Links)}
	if cursor != "" {
		view.Newest = pageAt("")
	}
	if page.Next != "" {
		view.Older = pageAt(page.Next)
	}
	v.render(http.StatusOK, "links", view)
	return nil
}
