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

func (rq request) reportFormPage() error {
	return rq.showReportForm(form{fields: reportFields(), values: url.Values{"url": {rq.r.Form.Get("url")}}})
}

func (rq request) showReportForm(f form) error {
	if !rq.Abuse.Open {
		return errNoPage()
	}
	rq.render(rq.statusOf(f.refusal), "report-form", reportFormView{rq.frame("Report a link", ""), f})
	return nil
}

func (rq request) reportAbuse() error {
	typed := rq.r.PostForm
	if err := rq.Abuse.Add(rq.ctx, rq.proxies.VisitorOf(rq.r), typed.Get("url"), typed.Get("reason"), rq.idempotencyKey()); err != nil {
		return rq.showReportForm(rq.failedForm(reportFields(), err))
	}
	return rq.goToWith(noticeReported, ReportPath)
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

func (rq request) abusePage() error {
	reports, err := rq.Abuse.List(rq.ctx, rq.caller)
	if err != nil {
		return err
	}
	view := abuseView{frame: rq.frame("Abuse", "Admin"), AdminTabs: rq.adminTabs("abuse"), Open: rq.Abuse.Open}
	for _, r := range reports {
		view.Reports = append(view.Reports, shownReport{
			Reported: r, ShortURL: rq.Site.Base.ShortURL(r.Ref()), Page: linkPath(r.Ref(), ""), State: rq.Site.State(r.Link),
			Last: rq.dateAndTime(r.LastAt), Action: Prefix + "admin/abuse/" + r.Name() + "/resolve",
		})
	}
	rq.render(http.StatusOK, "abuse", view)
	return nil
}

func (rq request) toAbusePage() error { return rq.goTo(Prefix + "admin/abuse") }

func (rq request) resolveReport() error {
	// A button has one value, so that of a block is its host.
	action, host := abuse.Action(rq.r.PostForm.Get("action")), rq.r.PostForm.Get("block")
	if host != "" {
		action = abuse.Block
	}
	seen, _ := strconv.ParseInt(rq.r.PostForm.Get("seen"), 10, 64) // 0, and so no time, if there is none
	err := rq.Abuse.Resolve(rq.ctx, rq.caller, rq.r.PathValue("id"), abuse.Resolution{Action: action, Host: host, SeenUpTo: link.FromMillis(seen)})
	switch {
	case link.HasCode(err, link.VersionMismatch):
		return rq.goToWith(noticeReportedAgain, Prefix+"admin/abuse")
	case isNotFound(err):
		return rq.goToWith(noticeResolvedAlready, Prefix+"admin/abuse")
	case err != nil:
		return err
	}
	done := map[abuse.Action]notice{abuse.Disable: noticeDisabled, abuse.Block: noticeBlocked, abuse.Dismiss: noticeDismissed}
	return rq.goToWith(done[action], Prefix+"admin/abuse")
}
