package web

import (
	"maps"
	"net/url"
)

const (
	// A cursor leads only onwards, so a page's address has the cursors of the
	// pages before it. Past maxPagesBack of them, the way back leads to the newest.
	backField    = "back"
	maxPagesBack = 50
)

// pager has the addresses of a list's other pages. Each is empty if there is no such page.
type pager struct{ Newest, Newer, Older string }

// newPager takes the cursor of the next page, which is empty at the end.
func (rq request) newPager(path string, filters url.Values, next string) (p pager) {
	pageAt := func(cursor string, back []string) string {
		if cursor == "" {
			return withValues(path, filters)
		}
		query := maps.Clone(filters)
		query["cursor"], query[backField] = []string{cursor}, back[max(0, len(back)-maxPagesBack):]
		return withValues(path, query)
	}
	cursor, back := rq.r.Form.Get("cursor"), rq.r.Form[backField]
	if len(back) > 0 {
		p.Newer = pageAt(back[len(back)-1], back[:len(back)-1])
	}
	if first := pageAt("", nil); cursor != "" && p.Newer != first {
		p.Newest = first
	}
	if next != "" {
		p.Older = pageAt(next, append(back, cursor))
	}
	return p
}
