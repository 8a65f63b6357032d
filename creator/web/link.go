package web

import (
	"cmp"
	"errors"
	"net/http"

	"billet/creator/links"
	"billet/creator/reports"
	"billet/internal/clicks"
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

func (v visit) ref() link.Ref {
	return link.Ref{Domain: v.r.URL.Query().Get("domain"), Key: v.r.PathValue("key")}
}

func (v visit) linkPage() error {
	l, err := v.Editor.Get(v.ctx, v.caller, v.ref())
	if isNotFound(err) {
		return v.showHistory(http.StatusNotFound) // which a deleted link still has
	}
	if err != nil {
		return err
	}
	if v.wantsCSV() {
		report, err := v.reportOn(l.Link)
		if err != nil {
			return err
		}
		return v.downloadCSV(l.Key, report)
	}
	return v.showLink(l, form{fields: v.editFields(l.Link), values: v.compareForm(l.Link).values}, "")
}

func (v visit) reportOn(l link.Link) (reports.Report, error) {
	period, err := v.period()
	if err != nil {
		return reports.Report{}, err
	}
	return v.Reporter.ForLink(v.ctx, l, period)
}

func (v visit) showLink(l clicks.Counted, f form, failure string) error {
	report, err := v.reportOn(l.Link)
	badRange, refused := errors.AsType[*link.Error](err)
	if err != nil && !refused {
		return err
	}
	view := linkView{
		frame: v.frame(l.Key, "Links"), Link: v.show(l), Form: f, Failure: failure, MayEdit: v.caller.MayEdit(l.Link),
		Clicks: v.newClicksView(linkPath(link.Ref{Key: l.Key}, ""), v.queryValues("domain"), report, badRange),
	}
	if view.History, err = v.history(view.frame, 0, changesOnLinkPage); err != nil {
		return err
	}
	if v.caller.IsAdmin() {
		view.HandOver = withQuery(manyPath, tickedField, l.String())
	}
	view.Try = v.try(l.Link)
	for _, warning := range v.Site.Warnings(l.Link) {
		view.Warnings = append(view.Warnings, sentence(warning))
	}
	view.Why = v.whyNotRedirecting(view.Link)
	if view.QR, err = qr.New(view.Link.ShortURL); err != nil {
		return err
	}
	v.render(v.statusOf(cmp.Or(f.refusal, badRange)), "link", view)
	return nil
}

func (v visit) whyNotRedirecting(l shownLink) string {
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
		return "This link expired on " + v.dateAndTime(l.ExpiresAt) + "."
	case l.State == link.Scheduled:
		return "This link starts on " + v.dateAndTime(l.StartsAt) + ". Until then, visitors are told that there is no link there yet."
	}
	return ""
}

func (v visit) downloadQR(format string) error {
	l, err := v.Editor.Find(v.ctx, v.caller, v.ref())
	if err != nil {
		return err
	}
	code, err := qr.New(v.Site.Base.ShortURL(l.Ref))
	if err != nil {
		return err
	}
	data, contentType, err := code.Image(format, 1024)
	if err != nil {
		return err
	}
	v.sendFile(l.Key+"."+format, contentType, data)
	return nil
}

func (v visit) deletePage() error {
	l, err := v.Editor.Get(v.ctx, v.caller, v.ref())
	if err != nil {
		return err
	}
	v.render(http.StatusOK, "message", message{
		frame: v.frame("Delete this link?", "Links"), Subject: v.Site.Base.ShortURL(l.Ref), Confirm: "Delete", Back: linkPath(l.Ref, ""),
		Text: "Visitors will be told that it is gone. For 30 days you can bring it back, with its clicks.",
	})
	return nil
}

func (v visit) delete() error {
	if err := v.Editor.Delete(v.ctx, v.caller, v.ref(), links.Guard{IdempotencyKey: v.idempotencyKey()}); err != nil {
		return err
	}
	return v.goToWith(noticeDeleted.about(v.ref()), Prefix+"links")
}
