package reports_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
	"billet/internal/transfer"
)

type harness struct{ creatortest.Harness }

func newHarness(t *testing.T) harness { return harness{creatortest.New(t)} }

func (h harness) link(key string, tags ...string) link.Link {
	return h.Create(links.Request{Key: key, Settings: link.Settings{URL: "https://example.com/" + key, Tags: tags}}).Link
}

func (h harness) report(caller auth.Principal, q reports.Query) reports.Report {
	h.Helper()
	if q.Zone == nil {
		q.Zone = time.UTC
	}
	r, err := h.Reporter.ForLinks(h.Context(), caller, q)
	h.Check(err)
	return r
}

func during(t *testing.T, from, to, zone string) reports.Period {
	r, err := clicks.ParseRange(from, to, "", zone)
	if err != nil {
		t.Fatal(err)
	}
	return reports.Period{Range: r, Compare: true}
}

// summary also fails the test unless every part of the report adds up to its total.
func (h harness) summary(r reports.Report) string {
	h.Helper()
	sums := map[string]int64{"links": r.OtherLinks.Clicks - r.Imported, "series": 0, "destinations": 0}
	text := fmt.Sprint(r.Clicks, ":")
	for _, l := range r.Links {
		sums["links"] += l.Clicks
		if l.Clicks > 0 {
			text += fmt.Sprint(" ", l.Key, "=", l.Clicks)
		}
	}
	for _, p := range r.Series {
		sums["series"] += p.Clicks
	}
	for _, d := range r.Destinations {
		sums["destinations"] += d.Clicks
	}
	for dimension, shares := range r.Shares {
		for _, share := range shares {
			sums[fmt.Sprint("dimension ", dimension)] += share.Clicks
		}
	}
	for part, sum := range sums {
		if sum != r.Clicks-r.Imported {
			h.Errorf("the %s add up to %d of %d", part, sum, r.Clicks-r.Imported)
		}
	}
	return text + fmt.Sprint(" others=", r.OtherLinks.Clicks)
}

func (h harness) expect(want string, caller auth.Principal, q reports.Query) reports.Report {
	h.Helper()
	r := h.report(caller, q)
	if got := h.summary(r); got != want {
		h.Errorf("%+v: got %s, want %s", q, got, want)
	}
	return r
}

// pad lists links that have no row, which is quicker than making them, and counts the same towards a limit.
func (h harness) pad(count int, list store.Term) {
	for range count {
		h.DB.AddHint(storetest.NewLink(), list)
	}
}

func (h harness) mustImport(file string) {
	h.Helper()
	sum, err := h.Importer.Import(h.Context(), creatortest.Member(), strings.NewReader(file), bulk.ImportOptions{}, creatortest.Unwatched{})
	if err != nil || sum.Failed > 0 {
		h.Fatalf("%+v, %v", sum, err)
	}
}

// released is a link as stored format 1 exports it: 4 clicks without dates, 3 at 08:00 UTC and 2 at 23:00.
const released = `{"type":"link","key":"old","url":"https://example.com/old","title":"=1+1","created_at":"2025-11-01T00:00:00Z","clicks":9,"click_days":1}
{"type":"clicks","key":"old","day":"2025-11-30","first_clicked_at":"2025-11-30T08:15:00Z","last_clicked_at":"2025-11-30T23:45:00Z",` +
	`"hours":[{"hour":8,"clicks":3,"bot_clicks":1},{"hour":23,"clicks":2,"bot_clicks":0}],"referrers":{"news.example":4,"direct":1}}
`

func TestAReportIsTheSumOfItsLinksAsTheyAreNow(t *testing.T) {
	h, member := newHarness(t), creatortest.Member()
	a, b, gone := h.link("a", "Spring"), h.link("b"), h.link("gone", "spring")
	theirs, err := h.Maker.Create(t.Context(), creatortest.Admin(), links.Request{Key: "theirs", Settings: a.Settings}, "")
	h.Check(err)
	h.Click(time.Now(), a, b, b, b, gone, gone, theirs.Link)
	spring := reports.Query{Tags: []string{"spring"}}
	h.expect("3: gone=2 a=1 others=0", member, spring)

	_, err = h.Editor.Edit(t.Context(), member, b.Ref, links.Patch{Fields: []string{"tags"}, Values: link.Settings{Tags: []string{"spring", "mail"}}}, links.Precondition{})
	h.Check(errors.Join(err, h.Editor.Delete(t.Context(), member, gone.Ref, links.Precondition{})))
	h.expect("4: b=3 a=1 others=0", member, spring)
	h.expect("3: b=3 others=0", member, reports.Query{Tags: []string{"spring", "mail"}})
	h.expect("4: b=3 others=1", member, reports.Query{Limit: 1, Domain: "default"})
	h.expect("5: b=3 theirs=1 a=1 others=0", creatortest.Admin(), spring)
	h.expect("4: b=3 a=1 others=0", creatortest.Admin(), reports.Query{Owner: member.Owner})
	h.expect("0: others=0", member, reports.Query{Tags: []string{"nobody's"}})

	for code, q := range map[link.Code]reports.Query{link.Forbidden: {Owner: "admin"}, link.Invalid: {Tags: []string{" "}}} {
		_, err = h.Reporter.ForLinks(t.Context(), member, q)
		h.Refused(code, err)
	}
}

func TestADayWithoutHourlyDetailStillAddsUpAndSaysWhy(t *testing.T) {
	h := newHarness(t)
	h.mustImport(released)
	whole := h.expect("9: old=9 others=0", creatortest.Member(), reports.Query{})
	cut := h.expect("2: old=2 others=0", creatortest.Member(), reports.Query{Period: during(t, "2025-12-01", "2025-12-01", "Asia/Tokyo")})
	got := fmt.Sprint(whole.Imported, whole.Unsplit, whole.Shares[clicks.Referrers], cut.Unsplit, cut.Shares[clicks.Referrers], cut.Before.Clicks)
	if got != "4 0 [{news.example 4} {direct 1}] 2 [{other 2}] 3" || !strings.Contains(cut.Notes()[0], "2 of the clicks cannot be broken down") {
		t.Errorf("got %s, with the notes %q", got, cut.Notes())
	}
}

func TestManyLinksAreReadFromTotalsWhichSayThatTheyKeepDeletedLinks(t *testing.T) {
	h, member := newHarness(t), creatortest.Member()
	a, b, gone := h.link("a"), h.link("b"), h.link("gone")
	h.mustImport(released)
	h.Click(time.Now(), a, b, b, b, gone, gone)
	h.Check(h.Editor.Delete(t.Context(), member, gone.Ref, links.Precondition{}))
	h.pad(reports.DefaultLimit, store.Term{Scope: "shop", Text: store.AllLinks})

	h.DB.Calls = nil
	r := h.expect("15: old=9 b=3 a=1 others=2", member, reports.Query{})
	if !r.FromTotals || !strings.Contains(r.Notes()[0], "deleted links") || r.Visitors != 6 || len(h.DB.Calls) != 4 {
		t.Errorf("it has %d visitors and the notes %q, and read %d links", r.Visitors, r.Notes(), len(h.DB.Calls))
	}
	h.expect("3: old=3 others=0", member, reports.Query{Domain: "default", Period: during(t, "2025-11-30", "2025-11-30", "Asia/Tokyo")})
	h.pad(reports.DefaultLimit, store.Term{Text: store.AllLinks})
	if r := h.expect("6: b=3 a=1 others=2", creatortest.Admin(), reports.Query{}); !strings.Contains(r.Notes()[1], "members have imported") {
		t.Errorf("the site's notes are %q", r.Notes())
	}
	// A report that can list them all is added up from them.
	if r := h.expect("13: old=9 b=3 a=1 others=0", member, reports.Query{Limit: 2000}); r.FromTotals {
		t.Error("it came from the totals")
	}
}

func TestPastItsLimitAReportIsRefusedBeforeAnyLinkIsRead(t *testing.T) {
	h := newHarness(t)
	h.Click(time.Now(), h.link("a", "huge", "small"))
	h.Reporter.MaxLinks = 1200
	h.Check(reports.NoteHandOver(t.Context(), h.DB, "shop", "heir"))
	h.pad(1200, store.Term{Scope: "shop", Text: "tag:huge"})
	h.pad(1200, store.Term{Scope: "shop", Text: store.AllLinks})
	h.DB.Calls = nil
	for field, tags := range map[string][]string{"tag": {"huge"}, "from": nil} {
		_, err := h.Reporter.ForLinks(t.Context(), creatortest.Member(), reports.Query{Tags: tags, Period: during(t, "", "", "")})
		if refusal := h.Refused(link.OverLimit, err); refusal.Field != field || !strings.Contains(refusal.Message, "1200 links") || len(h.DB.Calls) > 0 {
			t.Errorf("got %v, after reading %d links", err, len(h.DB.Calls))
		}
	}
	h.expect("1: a=1 others=0", creatortest.Member(), reports.Query{Tags: []string{"huge", "small"}})
	from, to := time.Now().Add(3*time.Hour).Format(time.RFC3339), time.Now().Add(9*time.Hour).Format(time.RFC3339)
	if r := h.report(creatortest.Member(), reports.Query{Period: during(t, from, to, "")}); !r.FromTotals || r.Before != nil {
		t.Error("it is compared with a time that the totals do not cover")
	}
}

func TestAnExportKeepsHoursVisitorsAndDestinations(t *testing.T) {
	h, other := newHarness(t), newHarness(t)
	split := link.Options{Split: []link.Variant{{URL: "a.test", Weight: 1}, {URL: "b.test", Weight: 1}}}
	l := h.Create(links.Request{Key: "a", Settings: link.Settings{URL: "a.test", Options: split}}).Link
	midnight := time.Now().Truncate(24 * time.Hour).Add(-24 * time.Hour)
	for hour := range 4 {
		h.Click(midnight.Add(time.Duration(6*hour)*time.Hour), slices.Repeat([]link.Link{l}, hour+1)...)
	}
	var file strings.Builder
	h.Check(h.Exporter.Export(t.Context(), creatortest.Member(), bulk.ExportOptions{Format: transfer.JSONLines}, &file))
	// The day is moved far back for one copy, so that it is stored as sums.
	past := strings.NewReplacer(midnight.UTC().Format(time.DateOnly), "2025-03-01", `"key":"a"`, `"key":"b"`)
	other.mustImport(file.String() + past.Replace(file.String()))

	for _, day := range []string{midnight.UTC().Format(time.DateOnly), "2025-03-01"} {
		r := other.report(creatortest.Member(), reports.Query{Period: during(t, day+"T05:00:00Z", day+"T13:00:00Z", "")})
		if got := fmt.Sprint(r.Clicks, r.Visitors, r.Notes(), r.Destinations); got != "5 3 [] [{split[0] [split[0]]  3 0} {split[1] [split[1]]  2 0}]" {
			t.Errorf("%s: got %s", day, got)
		}
	}
	var again strings.Builder
	other.Check(other.Exporter.Export(t.Context(), creatortest.Member(), bulk.ExportOptions{Format: transfer.JSONLines}, &again))
	if parts := strings.Count(again.String(), `"clicks_part"`); parts != 8 {
		t.Errorf("the second export has %d parts", parts)
	}
}

func TestTheCSVHasEverySectionAndNoFormula(t *testing.T) {
	h := newHarness(t)
	h.mustImport(released)
	r := h.report(creatortest.Member(), reports.Query{Period: during(t, "2025-11-30", "2025-12-01", "+05:00")})
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(r.CSV(h.Site.Base)), "\ufeff"))).ReadAll()
	h.Check(err)
	var got []string
	for _, row := range rows {
		got = append(got, strings.TrimRight(strings.Join(row, "|"), "|"))
	}
	if diff := cmp.Diff([]string{
		"section|name|clicks|bot_clicks|visitors|url|short_url|title", "total|2025-11-30T00:00:00+05:00/2025-12-02T00:00:00+05:00|5|1|0",
		"day|2025-11-30|3|1", "day|2025-12-01|2|0", "referrer|news.example|4", "referrer|direct|1",
		"country|other|5", "device|other|5", "browser|other|5", "system|other|5", "destination|url|5",
		"link|old|5|1||https://example.com/old|https://sho.rt/old|'=1+1",
		"note|5 of the clicks have no record of who made them, so the number of visitors is too low.",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnImportsManyLinksMakeOneTotalAndAnAbsurdDateSpoilsNoReport(t *testing.T) {
	h := newHarness(t)
	file := `{"type":"link","key":"absurd","url":"a.test","created_at":"1970-01-02T00:00:00Z"}` + "\n"
	for i := range 40 {
		file += strings.ReplaceAll(released, `"key":"old"`, fmt.Sprintf(`"key":"old%d"`, i))
	}
	h.mustImport(file)
	fromLinks := h.report(creatortest.Member(), reports.Query{})
	h.pad(reports.DefaultLimit, store.Term{Scope: "shop", Text: store.AllLinks})
	fromTotals := h.report(creatortest.Member(), reports.Query{})
	imports, err := clicks.ImportedTotals("shop").All(t.Context(), h.DB)
	if h.summary(fromTotals)[:5] != "360: " || len(fromTotals.Links) != 40 || !cmp.Equal(fromLinks.Shares, fromTotals.Shares) || len(imports) != 1 {
		t.Errorf("the %d totals give %s and %v, and the links %v; %v", len(imports), h.summary(fromTotals), fromTotals.Shares, fromLinks.Shares, err)
	}
}

func TestAfterAHandOverBothOwnersReportsAreAddedUpFromTheirLinks(t *testing.T) {
	h := newHarness(t)
	moved, kept := h.link("moved"), h.link("kept")
	h.Click(time.Now(), moved, moved, kept)
	_, err := h.Editor.Edit(t.Context(), creatortest.Admin(), moved.Ref, links.Patch{Owner: new("heir")}, links.Precondition{})
	h.Check(err)
	for owner, want := range map[string]string{"shop": "1: kept=1 others=0", "heir": "2: moved=2 others=0"} {
		h.pad(reports.DefaultLimit, store.Term{Scope: owner, Text: store.AllLinks})
		h.expect(want, creatortest.Admin(), reports.Query{Owner: owner})
	}
}
