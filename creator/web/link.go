package web

import (
	"cmp"
	"mime"
	"net/http"
	"strings"
	"time"

	"billet/creator/links"
	"billet/creator/stats"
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
	Chart    chart
	Rankings []ranking
	Form     form
	Try      tryView
	Warnings []string
	QR       qr.Code
}

// FormFirst puts the settings above the chart, where there is something in them to be seen at once.
func (l linkView) FormFirst() bool { return l.Posted }

// span is a range that a link's chart can show.
type span struct {
	name, label string
	days        int // 0 for all
}

func spans() []span {
	return []span{{"24h", "24h", 1}, {"7d", "7d", 7}, {"30d", "30d", 30}, {"90d", "90d", 90}, {"1y", "Year", 365}, {"all", "All", 0}}
}

func (v visit) rangeOf(s span) clicks.Range {
	now := time.Now().In(v.zone)
	switch s.days {
	case 0:
		return clicks.Range{Zone: v.zone}
	case 1:
		return clicks.Range{Zone: v.zone, ByHour: true, From: now.Add(-23 * time.Hour)}
	}
	return clicks.Range{Zone: v.zone, From: time.Date(now.Year(), now.Month(), now.Day()-s.days+1, 0, 0, 0, 0, v.zone).Round(time.Hour)}
}

func (v visit) ref() link.Ref {
	return link.Ref{Domain: v.r.URL.Query().Get("domain"), Key: v.r.PathValue("key")}
}

func (v visit) linkPage() error {
	l, err := v.Editor.Get(v.ctx, v.caller, v.ref())
	if err != nil {
		return err
	}
	return v.showLink(l, form{fields: v.editFields(l.Link), values: v.compareForm(l.Link).values}, "")
}

func (v visit) showLink(l stats.Counted, f form, failure string) error {
	chosen := spans()[2] // 30 days
	for _, s := range spans() {
		if s.name == v.r.Form.Get("range") {
			chosen = s
		}
	}
	var ranges []choice
	for _, s := range spans() {
		ranges = append(ranges, choice{s.label, linkPath(l.Ref, "", "range", s.name), s == chosen})
	}
	r := v.rangeOf(chosen)
	visits, err := v.Stats.ForLink(v.ctx, l.Link, r)
	if err != nil {
		return err
	}
	view := linkView{
		frame: v.frame(l.Key, "Links"), Link: v.show(l), Form: f, Failure: failure, MayEdit: v.caller.MayEdit(l.Link),
		Chart: newChart(visits.Count, visits.Series, r.ByHour, v.zone, ranges), Rankings: rankings(visits),
	}
	view.Chart.Imported = visits.Imported
	view.Try = v.try(l.Link)
	for _, warning := range v.Site.Warnings(l.Link) {
		view.Warnings = append(view.Warnings, sentence(warning))
	}
	view.Why = v.whyNotRedirecting(view.Link)
	if view.QR, err = qr.New(view.Link.ShortURL); err != nil {
		return err
	}
	v.render(v.statusOf(f.refusal), "link", view)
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
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", cmp.Or(mime.FormatMediaType("attachment", map[string]string{"filename": strings.ReplaceAll(l.Key, "/", "-") + "." + format}), "attachment"))
	_, _ = v.w.Write(data) // fails only if the visitor has left
	return nil
}

func (v visit) deletePage() error {
	l, err := v.Editor.Get(v.ctx, v.caller, v.ref())
	if err != nil {
		return err
	}
	v.render(http.StatusOK, "message", message{
		frame: v.frame("Delete this link?", "Links"), Subject: v.Site.Base.ShortURL(l.Ref), Confirm: "Delete", Back: linkPath(l.Ref, ""),
		Text: "Visitors will be told that it is gone, and you will no longer see its clicks. This cannot be undone; disabling it can.",
	})
	return nil
}

func (v visit) delete() error {
	if err := v.Editor.Delete(v.ctx, v.caller, v.ref(), links.Guard{IdempotencyKey: v.idempotencyKey()}); err != nil {
		return err
	}
	return v.goToWith(noticeDeleted, Prefix+"links")
}
