package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"billet/creator/links"
	"billet/internal/link"
)

// changesOnLinkPage is how many of its latest changes a link's own page shows.
const changesOnLinkPage = 5

// historyView is some of a link's changes.
type historyView struct {
	frame
	ShortURL, LinkPage string
	Deleted            bool
	Undo               string // until when a deleted link can be brought back; empty if it cannot
	Gone               string // why it cannot
	RestoreAction      string // empty if the caller may not restore
	Version            int64
	Changes            []shownChange
	Older              string
}

type shownChange struct {
	Version        int64
	When, By, What string
	Differences    []fieldChange
	CanGoBack      bool
}

type fieldChange struct{ Label, Before, After string }

func (rq request) history(f frame, from int64, limit int) (historyView, error) {
	page, err := rq.Editor.History(rq.ctx, rq.caller, rq.ref(), from, limit)
	if err != nil {
		return historyView{}, err
	}
	l := page.Link
	view := historyView{frame: f, ShortURL: rq.Site.Base.ShortURL(l.Ref), LinkPage: linkPath(l.Ref, ""), Deleted: l.Deleted, Version: l.Version}
	if f.MayWrite {
		view.RestoreAction = linkPath(l.Ref, "/restore")
	}
	if err := links.CheckUndoable(l); l.Deleted && err != nil {
		view.Gone = sentence(err.Error())
	} else if l.Deleted {
		view.Undo = rq.dateAndTime(l.UndoableUntil())
	}
	for _, entry := range page.Entries {
		change := rq.showChange(entry)
		change.CanGoBack = rq.caller.MayEdit(l) && view.Gone == "" && entry.Version != l.Version && entry.Action != link.ActionDeleted
		view.Changes = append(view.Changes, change)
	}
	if page.Next > 0 {
		view.Older = withQuery(linkPath(link.Ref{Key: l.Key}, "/history"), "domain", l.Domain, "from", strconv.FormatInt(page.Next, 10))
	}
	return view, nil
}

func (rq request) showChange(e links.Entry) shownChange {
	change := shownChange{Version: e.Version, When: rq.dateAndTime(e.At), By: author(e.By, e.ByName), What: capitalized(string(e.Action))}
	if e.Before == nil {
		change.Differences = []fieldChange{{Label: "Long URL", After: e.Settings.URL}}
		return change
	}
	changed, before := e.Changed(), *e.Before
	add := func(name string, c fieldChange) {
		if slices.Contains(changed, name) {
			c.Before = cmp.Or(c.Before, "None")
			change.Differences = append(change.Differences, c)
		}
	}
	for _, f := range settingFields(rq.zone) {
		d := differenceIn(f, f.show(before.Settings), f.show(e.Settings))
		add(f.Name, fieldChange{d.Label, d.Typed, d.Stored})
	}
	passwords := map[bool]string{true: "A password"}
	add("password", fieldChange{"Password", passwords[before.HasPassword], map[bool]string{true: "A new password"}[e.HasPassword]})
	switches := map[link.DisabledBy]string{link.Enabled: "Enabled", link.DisabledByOwner: "Disabled", link.DisabledByAdmin: "Disabled by an admin"}
	add("disabled", fieldChange{"State", switches[before.Disabled], switches[e.Disabled]})
	add("owner", fieldChange{"Owner", before.Owner, e.Owner})
	return change
}

func author(id, name string) string {
	if name == "" {
		return id
	}
	return name + " (" + id + ")"
}

func (rq request) historyPage() error { return rq.showHistory(http.StatusOK) }

func (rq request) showHistory(status int) error {
	from, _ := strconv.ParseInt(rq.r.URL.Query().Get("from"), 10, 64) // the newest, if it is not a number
	view, err := rq.history(rq.frame("History of "+rq.ref().Key, "Links"), max(0, from), 0)
	if err != nil {
		return err
	}
	rq.render(status, "history", view)
	return nil
}

func (rq request) restore() error {
	wanted, _ := strconv.ParseInt(rq.r.PostForm.Get("to"), 10, 64) // 0, which undoes a delete, if there is none
	guard := links.Precondition{IdempotencyKey: rq.idempotencyKey()}
	if seen, err := strconv.ParseInt(rq.r.PostForm.Get("version"), 10, 64); err == nil {
		guard.Versions = []int64{seen}
	}
	l, err := rq.Editor.Restore(rq.ctx, rq.caller, rq.ref(), wanted, guard)
	switch {
	case link.HasCode(err, link.VersionMismatch):
		return rq.goToWith(noticeNotRestored, linkPath(rq.ref(), "/history"))
	case err != nil:
		return err
	case wanted == 0:
		return rq.goToWith(noticeUndeleted, linkPath(l.Ref, ""))
	}
	return rq.goToWith(noticeRestored, linkPath(l.Ref, ""))
}
