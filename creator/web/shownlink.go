package web

import (
	"cmp"
	"net/url"
	"strings"

	"billet/internal/link"
)

// shownLink is a link with what depends on the moment and the viewer.
type shownLink struct {
	link.Counted
	ShortURL string
	State    link.State
	Created  string
	Foreign  bool // another owner's
	Tickable bool // the list gives it a checkbox
	// Range has the parameters of a report, which the link's own page is to keep.
	Range url.Values
}

func (rq request) show(l link.Counted) shownLink {
	return shownLink{Counted: l, ShortURL: rq.Site.Base.ShortURL(l.Ref), State: rq.Site.State(l.Link), Created: rq.date(l.CreatedAt), Foreign: l.Owner != rq.caller.Owner}
}

func (rq request) showAll(all []link.Counted) (shown []shownLink) {
	for _, l := range all {
		shown = append(shown, rq.show(l))
	}
	return shown
}

// Initial stands in for the target's icon, which Billet never fetches.
func (l shownLink) Initial() string {
	return cmp.Or(strings.TrimPrefix(link.Split(l.URL).Host, "www."), l.URL)[:1]
}

// BeforeKey is the part of the short URL that a narrow list may cut.
func (l shownLink) BeforeKey() string { return bare(strings.TrimSuffix(l.ShortURL, l.Key)) }

// Page is the address of the link's page, or of something under it.
func (l shownLink) Page(under string) string { return linkPath(l.Ref, under) }
