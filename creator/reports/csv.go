package reports

import (
	"strconv"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/transfer"
)

// CSVType is the content type of CSV.
const CSVType = "text/csv; charset=utf-8"

// CSV returns the report as one table. The first column names each row's section, by which a spreadsheet can filter.
func (r Report) CSV(base link.Base) []byte {
	// Without a byte order mark, Excel reads the file in the system's old character set.
	table := []byte("\ufeff")
	row := func(cells ...string) {
		padded := [8]string{}
		copy(padded[:], cells)
		table = append(table, transfer.CSVRow(padded[:]...)...)
	}
	number := func(n int64) string { return strconv.FormatInt(n, 10) }

	row("section", "name", "clicks", "bot_clicks", "visitors", "url", "short_url", "title")
	row("total", r.From.Format(time.RFC3339)+"/"+r.To.Format(time.RFC3339), number(r.Clicks), number(r.Bots), number(r.Visitors))
	step, layout := "day", time.DateOnly
	if r.ByHour {
		step, layout = "hour", time.RFC3339
	}
	for _, p := range r.Series {
		row(step, p.Start.Format(layout), number(p.Clicks), number(p.Bots))
	}
	sections := []string{clicks.Referrers: "referrer", clicks.Countries: "country", clicks.Devices: "device", clicks.Browsers: "browser", clicks.Systems: "system"}
	for dimension, section := range sections {
		for _, share := range r.Shares[dimension] {
			row(section, share.Name, number(share.Clicks))
		}
	}
	for _, d := range r.Destinations {
		row("destination", d.Name, number(d.Clicks), "", "", d.URL)
	}
	for _, l := range r.Links {
		row("link", l.Key, number(l.Clicks), number(l.Bots), "", l.URL, base.ShortURL(l.Ref), l.Title)
	}
	if r.OtherLinks.Visits() > 0 {
		row("link", "(other links)", number(r.OtherLinks.Clicks), number(r.OtherLinks.Bots))
	}
	for _, note := range r.Notes() {
		row("note", note)
	}
	return table
}
