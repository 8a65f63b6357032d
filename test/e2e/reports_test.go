package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func TestATagsReportAddsUpItsLinksAndCountsAVisitorOnceOnAllRedirectors(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		split := u.create(client.CreateRequest{URL: "example.com", Split: []client.Variant{{URL: "example.com/a", Weight: 1}, {URL: "example.com/b", Weight: 1}}})
		plain, deleted := u.create(client.CreateRequest{URL: "example.org", Tags: []string{"spring"}}), u.create(client.CreateRequest{URL: "example.net", Tags: []string{"spring"}})
		firstDay := time.Now().UTC().YearDay()
		for i := range 20 {
			// Each visitor follows both links, through different redirectors.
			for j, l := range []client.Link{split, plain} {
				f.browse("GET", f.Redirectors[(i+j)%len(f.Redirectors)].Public+"/"+l.Key, "User-Agent", fmt.Sprint(chrome, " Person/", i))
			}
		}
		overMidnight := time.Now().UTC().YearDay() != firstDay
		f.browse("GET", f.Redirectors[0].Public+"/"+plain.Key)
		f.browse("GET", f.Redirectors[0].Public+"/"+deleted.Key)
		f.check(u.Delete(f.Context(), deleted.Ref()))
		u.edit(split, client.Patch{Tags: &[]string{"Spring"}})

		f.eventually(time.Minute, func() error {
			r, err := u.Report(f.Context(), client.ReportQuery{Tags: []string{"spring"}, StatsQuery: client.StatsQuery{Zone: "Asia/Kolkata"}})
			byDestination := map[string]int64{}
			for _, d := range r.Destinations {
				byDestination[d.Name] += d.Clicks
			}
			if err == nil && (r.Clicks != 42 || r.Visitors != 21 && !overMidnight || len(r.Links) != 3 || !r.Links[2].Deleted || r.Links[0].Key != plain.Key || r.Links[1].Clicks != 20 ||
				byDestination["url"] != 22 || byDestination["split[0]"]+byDestination["split[1]"] != 20 || r.Referrers[0].Clicks != 42) {
				return fmt.Errorf("the report is %+v", r)
			}
			return err
		})

		never := u.create(client.CreateRequest{URL: "example.com/never", Tags: []string{"spring"}})
		page, err := u.List(f.Context(), client.Query{Tag: "spring", Sort: "clicks", Total: true, Limit: 1})
		if f.check(err); *page.Total != 3 || page.Links[0].Key != plain.Key {
			f.Errorf("the most clicked of %d is %+v", *page.Total, page.Links[0])
		}
		tags, err := u.CountedTags(f.Context(), "")
		if f.check(err); len(tags) != 1 || *tags[0].Links != 3 || *tags[0].Clicks != 42 {
			f.Errorf("the tags are %+v", tags)
		}
		var unclicked strings.Builder
		f.check(u.Export(f.Context(), &unclicked, client.ExportOptions{Format: "csv", Filter: &client.Filter{Tags: []string{"spring"}, Clicked: new(false)}}))
		if strings.Count(unclicked.String(), "\n") != 2 || !strings.Contains(unclicked.String(), never.URL) {
			f.Errorf("the export is %s", &unclicked)
		}
	})
}
