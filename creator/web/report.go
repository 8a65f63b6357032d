package web

import (
	"cmp"
	"maps"
	"mime"
	"net/url"
	"strings"
	"time"

	"billet/creator/reports"
	"billet/creator/site"
	"billet/internal/clicks"
	"billet/internal/link"
)

// linksOnReportPage is how many links the page lists. Its CSV has more.
const linksOnReportPage = 50

// span is a range that one click chooses.
type span struct {
	name, label string
	days        int // 0 for all
}

func spans() []span {
	return []span{{"24h", "24h", 1}, {"7d", "7d", 7}, {"30d", "30d", 30}, {"90d", "90d", 90}, {"1y", "Year", 365}, {"all", "All", 0}}
}

func (s span) rangeIn(zone *time.Location) clicks.Range {
	now := time.Now().In(zone)
	switch s.days {
	case 0:
		return clicks.Range{Zone: zone}
	case 1:
		return clicks.Range{Zone: zone, ByHour: true, From: now.Add(-23 * time.Hour)}
	}
	return clicks.Range{Zone: zone, From: link.DayStart(now.Year(), now.Month(), now.Day()-s.days+1, zone).Round(time.Hour)}
}

// chosenSpan is zero if the address has dates instead.
func (v visit) chosenSpan() span {
	query := v.r.URL.Query()
	if query.Get("from")+query.Get("to") != "" {
		return span{}
	}
	for _, s := range spans() {
		if s.name == query.Get("range") {
			return s
		}
	}
	return spans()[2]
}

// period reads the range from the address. One day is shown by the hour.
func (v visit) period() (p reports.Period, err error) {
	query := v.r.URL.Query()
	from, to := query.Get("from"), query.Get("to")
	if p.Range, err = clicks.ParseRange(from, to, "", cmp.Or(strings.TrimSpace(query.Get("tz")), v.zone.String())); err != nil {
		return p, err
	}
	p.ByHour = from == to
	if s := v.chosenSpan(); s != (span{}) {
		p.Range = s.rangeIn(p.Zone)
	}
	p.Compare = !v.wantsCSV()
	return p, nil
}

func (v visit) wantsCSV() bool { return v.r.URL.Query().Get("format") == "csv" }

func (v visit) downloadCSV(name string, report reports.Report) error {
	v.sendFile(name+"-clicks.csv", reports.CSVType, report.CSV(v.Site.Base))
	return nil
}

func (v visit) sendFile(name, contentType string, data []byte) {
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": strings.ReplaceAll(name, "/", "-")})
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", cmp.Or(disposition, "attachment"))
	_, _ = v.w.Write(data) // fails only if the visitor has left
}

// clicksView is a report as both a link's page and the page of reports show it.
type clicksView struct {
	reports.Report
	Chart    chart
	Rankings []ranking
	Ranges   []choice
	Dates    form
	Path     string     // of the page
	Subject  url.Values // the parameters that choose the links
	Download string
}

// DatesInUse keeps the dates in sight while they decide the range.
func (c clicksView) DatesInUse() bool {
	return c.Dates.Failed() || c.Dates.Value("from")+c.Dates.Value("to") != ""
}

// newClicksView shows a report, or else the reason why its range was refused.
func (v visit) newClicksView(path string, subject url.Values, report reports.Report, refusal *link.Error) clicksView {
	view := clicksView{Report: report, Path: path, Subject: subject, Chart: newChart(report), Rankings: rankings(report.Stats)}
	typed := v.queryValues("from", "to", "tz")
	view.Dates = form{refusal: refusal, values: maps.Clone(typed), fields: []field{
		{Name: "from", Label: "From", Type: "date"}, {Name: "to", Label: "Up to", Type: "date"}, {Name: "tz", Label: "Time zone"},
	}}
	view.Dates.values.Set("tz", cmp.Or(typed.Get("tz"), v.zone.String()))
	address := func(more url.Values) string {
		maps.Copy(more, subject)
		return withValues(path, more)
	}
	for _, s := range spans() {
		view.Ranges = append(view.Ranges, choice{s.label, address(url.Values{"range": {s.name}, "tz": typed["tz"]}), s == v.chosenSpan()})
	}
	download := v.queryValues("from", "to", "range", "period")
	download["tz"], download["format"] = view.Dates.values["tz"], []string{"csv"}
	view.Download = address(download)
	return view
}

type reportView struct {
	frame
	Filters form
	Range   url.Values // which the filters keep
	Clicks  clicksView
	Top     []shownLink
}

func (v visit) reportFields() []field {
	fields := []field{{Name: "tag", Label: "Tag"}}
	if domains := v.domainOptions(site.DefaultDomain); len(domains) > 1 {
		fields = append(fields, field{Name: "domain", Label: "Domain", Options: append([]option{{"", "Any"}}, domains...)})
	}
	if v.caller.IsAdmin() {
		fields = append(fields, field{Name: "owner", Label: "Owner"})
	}
	return fields
}

func (v visit) reportPage() error {
	subject := v.queryValues("tag", "domain", "owner")
	query := reports.Query{Tags: subject["tag"], Domain: subject.Get("domain"), Owner: subject.Get("owner")}
	if !v.wantsCSV() {
		query.Limit = linksOnReportPage
	}
	var report reports.Report
	var err error
	if query.Period, err = v.period(); err == nil {
		report, err = v.Reporter.ForLinks(v.ctx, v.caller, query)
	}
	if v.wantsCSV() && err == nil {
		return v.downloadCSV(cmp.Or(subject.Get("tag"), subject.Get("domain"), report.Owner, "site"), report)
	}

	view := reportView{frame: v.frame("Reports", "Reports"), Filters: form{fields: v.reportFields(), values: subject}, Range: v.queryValues("from", "to", "tz", "range")}
	var refusal *link.Error
	if err != nil {
		refusal = v.refusal(err)
	}
	view.Clicks = v.newClicksView(Prefix+"overview", subject, report, refusal)
	if refusal != nil && !view.Clicks.Dates.Has(refusal.Field) {
		view.Filters.refusal, view.Clicks.Dates.refusal = refusal, nil
	}
	for _, l := range report.Links {
		if l.Clicks > 0 {
			view.Top = append(view.Top, v.show(l))
		}
	}
	v.render(v.statusOf(refusal), "report", view)
	return nil
}
