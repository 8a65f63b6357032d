package web

import "net/url"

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
