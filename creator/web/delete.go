package web

import (
	"cmp"
	"net/http"
	"net/url"

	"billet/creator/links"
	"billet/internal/link"
)

// linkIDField is in every form about one link. A key can get a new link, and a page of the old one must not act on that.
const linkIDField = "link_id"

func (rq request) isForAnotherLink(l link.Link) bool {
	return rq.r.PostForm.Has(linkIDField) && rq.r.PostForm.Get(linkIDField) != idText(l.ID)
}

// findShownLink returns the link that the form's page showed, which may be deleted by now.
func (rq request) findShownLink() (link.Link, error) {
	l, err := rq.Editor.FindEvenDeleted(rq.ctx, rq.caller, rq.ref())
	if err == nil && rq.isForAnotherLink(l) {
		err = link.Refuse(link.VersionMismatch, "", "%s has got a new link since you opened that page, so nothing was done", bare(rq.Site.Base.ShortURL(l.Ref)))
	}
	return l, err
}

// onlyIfStill makes a change to l fail if another came first, unless that was the first of two clicks.
func (rq request) onlyIfStill(l link.Link) links.Precondition {
	return links.Precondition{Versions: []int64{l.Version}, IdempotencyKey: rq.idempotencyKey()}
}

func (rq request) deletePage() error {
	l, err := rq.Editor.Find(rq.ctx, rq.caller, rq.ref())
	if err := cmp.Or(err, rq.caller.RequireWriter()); err != nil {
		return err
	}
	shown := rq.show(link.Counted{Link: l})
	rq.render(http.StatusOK, "message", message{
		frame: rq.frame("Delete this link?", "Links"), Subject: bare(shown.ShortURL) + " → " + shown.LeadsTo(), Confirm: "Delete", Back: rq.pageOfForm(shown.Counted, clicksTab),
		Text:   "Visitors will be told that it is gone. For 30 days you can bring it back, with its clicks.",
		Hidden: url.Values{linkIDField: {shown.IDText()}},
	})
	return nil
}

func (rq request) delete() error {
	l, err := rq.findShownLink()
	if err != nil {
		return err
	}
	if err := rq.Editor.Delete(rq.ctx, rq.caller, l.Ref, rq.onlyIfStill(l)); err != nil {
		return err
	}
	return rq.goToWith(noticeDeleted.about(l.Ref), rq.listCameFrom())
}
