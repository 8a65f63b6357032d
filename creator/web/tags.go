package web

import (
	"net/http"

	"billet/internal/link"
	"billet/internal/store"
)

type tagsView struct {
	frame
	Tags           []shownTag
	HasCounts      bool
	SearchedBackTo string // a date, if there are older links
	Older          string
}

type shownTag struct {
	store.Tag
	List, Report string // addresses
}

func (rq request) tagsPage() error {
	owner, cursor := rq.r.Form.Get("owner"), rq.r.Form.Get("cursor")
	view := tagsView{frame: rq.frame("Tags", "Links"), HasCounts: cursor == ""}
	page, err := rq.Index.Tags(rq.ctx, rq.caller, owner, cursor, view.HasCounts)
	if link.HasCause(err, link.TooManyLinks) {
		view.HasCounts = false
		page, err = rq.Index.Tags(rq.ctx, rq.caller, owner, cursor, false)
	}
	if err != nil {
		return err
	}
	for _, tag := range page.Tags {
		view.Tags = append(view.Tags, shownTag{tag, withQuery(listPath, "tag", tag.Name, "owner", owner), withQuery(Prefix+"overview", "tag", tag.Name, "owner", owner, "range", "all")})
	}
	if page.Next != "" {
		view.SearchedBackTo, view.Older = rq.dateAndTime(page.SearchedBackTo), withQuery(Prefix+"tags", "owner", owner, "cursor", page.Next)
	}
	rq.render(http.StatusOK, "tags", view)
	return nil
}
