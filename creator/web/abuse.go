package web

import (
	"net/http"
	"net/url"
	"strconv"

	"billet/creator/abuse"
	"billet/internal/link"
)

// ReportPath is the address of the form by which visitors report a link.
const ReportPath = Prefix + "report"

type reportFormView struct {
	frame
	Form form
}

func reportFields() []field {
	return []field{
		{Name: "url", Label: "Short link", Hint: "The address that you were given"},
		{Name: "reason", Label: "What is wrong with it?", Type: longTextControl, Hint: "Such as phishing, malware or spam, in up to 500 characters"},
	}
}

func (v visit) reportFormPage() error {
	return v.showReportForm(form{fields: reportFields(), values: url.Values{"url": {v.r.Form.Get("url")}}})
}

func (v visit) showReportForm(f form) error {
	if !v.Abuse.Open {
		return errNoPage()
	}
	v.render(v.statusOf(f.refusal), "report-form", reportFormView{v.frame("Report a link", ""), f})
	return nil
}

func (v visit) reportAbuse() error {
	typed := v.r.PostForm
	if err := v.Abuse.Add(v.ctx, v.proxies.VisitorOf(v.r), typed.Get("url"), typed.Get("reason"), v.idempotencyKey()); err != nil {
		return v.showReportForm(v.failedForm(reportFields(), err))
	}
	return v.goToWith(noticeReported, ReportPath)
}

type abuseView struct {
	frame
	AdminTabs []choice
	Open      bool
	Reports   []shownReport
}

type shownReport struct {
	abuse.Reported
	ShortURL, Page, Last, Action string
	State                        link.State
}

func (v visit) abusePage() error {
	reports, err := v.Abuse.List(v.ctx, v.caller)
	if err != nil {
		return err
	}
	view := abuseView{frame: v.frame("Abuse", "Admin"), AdminTabs: v.adminTabs("abuse"), Open: v.Abuse.Open}
	for _, r := range reports {
		view.Reports = append(view.Reports, shownReport{
			Reported: r, ShortURL: v.Site.Base.ShortURL(r.Ref()), Page: linkPath(r.Ref(), ""), State: v.Site.State(r.Link),
			Last: v.dateAndTime(r.LastAt), Action: Prefix + "admin/abuse/" + r.Name() + "/resolve",
		})
	}
	v.render(http.StatusOK, "abuse", view)
	return nil
}

func (v visit) toAbusePage() error { return v.goTo(Prefix + "admin/abuse") }

func (v visit) resolveReport() error {
	// A button has one value, so that of a block is its host.
	action, host := abuse.Action(v.r.PostForm.Get("action")), v.r.PostForm.Get("block")
	if host != "" {
		action = abuse.Block
	}
	seen, _ := strconv.ParseInt(v.r.PostForm.Get("seen"), 10, 64) // 0, and so no time, if there is none
	err := v.Abuse.Resolve(v.ctx, v.caller, v.r.PathValue("id"), abuse.Resolution{Action: action, Host: host, SeenUpTo: link.FromMillis(seen)})
	switch {
	case link.HasCode(err, link.VersionMismatch):
		return v.goToWith(noticeReportedAgain, Prefix+"admin/abuse")
	case isNotFound(err):
		return v.goToWith(noticeResolvedAlready, Prefix+"admin/abuse")
	case err != nil:
		return err
	}
	done := map[abuse.Action]notice{abuse.Disable: noticeDisabled, abuse.Block: noticeBlocked, abuse.Dismiss: noticeDismissed}
	return v.goToWith(done[action], Prefix+"admin/abuse")
}
