package web

import (
	"cmp"
	"errors"
	"net/http"

	"billet/creator/links"
	"billet/creator/reports"
	"billet/internal/link"
	"billet/internal/qr"
)

type linkView struct {
	frame
	Link     shownLink
	MayEdit  bool
	Why      string // the link does not redirect; empty if it does
	Failure  string // what the form that was sent did not do
	Clicks   clicksView
	Form     form
	Try      tryView
	Warnings []string
	QR       qr.Code
	History  historyView
	HandOver string // the address of that form, for an admin
}

// FormFirst puts the settings above the chart, where there is something in them to be seen at once.
func (l linkView) FormFirst() bool { return l.Posted }

func (rq request) ref() link.Ref {
	return link.Ref{Domain: rq.r.URL.Query().Get("domain"), Key: rq.r.PathValue("key")}
}

func (rq request) linkPage() error {
	l, err := rq.Editor.Get(rq.ctx, rq.caller, rq.ref())
	if isNotFound(err) {
		return rq.showHistory(http.StatusNotFound) // which a deleted link still has
	}
	if err != nil {
		return err
	}
	if rq.wantsCSV() {
		report, err := rq.reportOn(l.Link)
		if err != nil {
			return err
		}
		return rq.downloadCSV(l.Key, report)
	}
	return rq.showLink(l, form{fields: rq.editFields(l.Link), values: rq.compareForm(l.Link).values}, "")
}

func (rq request) reportOn(l link.Link) (reports.Report, error) {
	period, err := rq.period()
	if err != nil {
		return reports.Report{}, err
	}
	return rq.Reporter.ForLink(rq.ctx, l, period)
}

func (rq request) showLink(l link.Counted, f form, failure string) error {
	report, err := rq.reportOn(l.Link)
	badRange, refused := errors.AsType[*link.Error](err)
	if err != nil && !refused {
		return err
	}
	view := linkView{
		frame: rq.frame(l.Key, "Links"), Link: rq.show(l), Form: f, Failure: failure, MayEdit: rq.caller.MayEdit(l.Link),
		Clicks: rq.newClicksView(linkPath(link.Ref{Key: l.Key}, ""), rq.queryValues("domain"), report, badRange),
	}
	if view.History, err = rq.history(view.frame, 0, changesOnLinkPage); err != nil {
		return err
	}
	if rq.caller.IsAdmin() {
		view.HandOver = withQuery(manyPath, tickedField, l.String())
	}
	view.Try = rq.try(l.Link)
	for _, warning := range rq.Site.Warnings(l.Link) {
		view.Warnings = append(view.Warnings, sentence(warning))
	}
	view.Why = rq.whyNotRedirecting(view.Link)
	if view.QR, err = qr.New(view.Link.ShortURL); err != nil {
		return err
	}
	rq.render(rq.statusOf(cmp.Or(f.refusal, badRange)), "link", view)
	return nil
}

func (rq request) whyNotRedirecting(l shownLink) string {
	switch {
	case l.State == link.Blocked:
		return "An admin has blocked a target of this link, so visitors are told that it is gone."
	case l.Disabled == link.DisabledByAdmin:
		return "An admin has disabled this link, and only an admin can enable or edit it."
	case l.State == link.Disabled && l.Disabled == link.Enabled:
		return "This link's domain was removed, so visitors are told that it is gone."
	case l.State == link.Expired && l.IsUsedUp():
		return "This link has had all the visits that it may have. Raising its limit brings it back."
	case l.State == link.Expired:
		return "This link expired on " + rq.dateAndTime(l.ExpiresAt) + "."
	case l.State == link.Scheduled:
		return "This link starts on " + rq.dateAndTime(l.StartsAt) + ". Until then, visitors are told that there is no link there yet."
	}
	return ""
}

func (rq request) downloadQR(format string) error {
	l, err := rq.Editor.Find(rq.ctx, rq.caller, rq.ref())
	if err != nil {
		return err
	}
	code, err := qr.New(rq.Site.Base.ShortURL(l.Ref))
	if err != nil {
		return err
	}
	data, contentType, err := code.Image(format, 1024)
	if err != nil {
		return err
	}
	rq.sendFile(l.Key+"."+format, contentType, data)
	return nil
}

func (rq request) deletePage() error {
	l, err := rq.Editor.Get(rq.ctx, rq.caller, rq.ref())
	if err != nil {
		return err
	}
	rq.render(http.StatusOK, "message", message{
		frame: rq.frame("Delete this link?", "Links"), Subject: rq.Site.Base.ShortURL(l.Ref), Confirm: "Delete", Back: linkPath(l.Ref, ""),
		Text: "Visitors will be told that it is gone. For 30 days you can bring it back, with its clicks.",
	})
	return nil
}

func (rq request) delete() error {
	if err := rq.Editor.Delete(rq.ctx, rq.caller, rq.ref(), links.Precondition{IdempotencyKey: rq.idempotencyKey()}); err != nil {
		return err
	}
	return rq.goToWith(noticeDeleted.about(rq.ref()), Prefix+"links")
}
