package e2e

import (
	"fmt"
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
			if err == nil && (r.Clicks != 41 || r.Visitors != 21 && !overMidnight || len(r.Links) != 2 || r.Links[0].Key != plain.Key || r.Links[1].Clicks != 20 ||
				byDestination["url"] != 21 || byDestination["split[0]"]+byDestination["split[1]"] != 20 || r.Referrers[0].Clicks != 41) {
				return fmt.Errorf("the report is %+v", r)
			}
			return err
		})
	})
}
