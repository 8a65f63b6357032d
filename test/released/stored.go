package released

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// BusyKey is a link that every recording has, with both summed and recent clicks.
const BusyKey = "busy"

// Browser is the User-Agent of a visitor whose click counts.
const Browser = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

// CheckStoredData checks a deployment that was started on the data in one of the
// release's folders: all of it is there, and it can be built on.
func (r Release) CheckStoredData(t *testing.T, d *Deployment, folder string) {
	replay(t, d, r.Answers(t, folder).Exchanges)
	for _, format := range []string{"jsonl", "csv"} {
		t.Run("export as "+format, func(t *testing.T) { checkExport(t, d, format, r.File(t, folder, ExportFile(format))) })
	}
	t.Run("old links are found by parts of words", func(t *testing.T) { checkSearch(t, d) })
	// These change the data, so they come last.
	t.Run("the running totals have every click", func(t *testing.T) { checkTotals(t, d) })
	t.Run("new keys collide with no old one", func(t *testing.T) { checkNewKeys(t, d) })
	t.Run("an old link takes edits and clicks", func(t *testing.T) { checkOldLinkLivesOn(t, d) })
}

// checkSearch looks for each link by the second half of its target.
func checkSearch(t *testing.T, d *Deployment) {
	admin, err := d.Admin()
	must(t, err)
	all, err := admin.List(t.Context(), client.Query{})
	must(t, err)
	for _, l := range all.Links {
		part := strings.ToUpper(l.URL[len(l.URL)/2:])
		found, err := admin.List(t.Context(), client.Query{Search: part, State: l.State})
		must(t, err)
		if !slices.ContainsFunc(found.Links, func(f client.Link) bool { return f.Ref() == l.Ref() }) {
			t.Errorf("%.50s does not find %s", part, l.ShortURL)
		}
	}
}

// checkTotals compares a report that is added up from the links with the same one from the totals.
func checkTotals(t *testing.T, d *Deployment) {
	admin, err := d.Admin()
	must(t, err)
	fromLinks, err := admin.Report(t.Context(), client.ReportQuery{Filter: client.Filter{Clicked: new(true)}})
	must(t, err)
	fromTotals, err := admin.Report(t.Context(), client.ReportQuery{})
	must(t, err)
	summary := func(r client.Report) string {
		return fmt.Sprint(r.Clicks, r.BotClicks, r.Referrers, r.Countries, r.Links[0].Key)
	}
	if summary(fromTotals) != summary(fromLinks) {
		t.Errorf("the totals give %s, and the links %s", summary(fromTotals), summary(fromLinks))
	}
}

func checkNewKeys(t *testing.T, d *Deployment) {
	admin, err := d.Admin()
	must(t, err)
	for i := range 10 {
		target := fmt.Sprint("https://example.com/after-the-upgrade/", i)
		created, err := admin.Create(t.Context(), client.CreateRequest{URL: target})
		must(t, err)
		must(t, checkRedirect(t, d, http.MethodHead, created.Key, target))
	}
	// A creator that meets a taken key quietly takes another, so only this shows a counter that went back.
	collisions, err := d.Creator.Metric("billet_key_collisions_total")
	must(t, err)
	if collisions != 0 {
		t.Errorf("%v generated keys were already taken", collisions)
	}
}

func checkOldLinkLivesOn(t *testing.T, d *Deployment) {
	const patience = 20 * time.Second
	admin, err := d.Admin()
	must(t, err)
	before, err := admin.Get(t.Context(), client.Ref{Key: BusyKey})
	must(t, err)

	target := "https://example.com/edited-after-the-upgrade"
	_, err = admin.Edit(t.Context(), before.Ref(), client.Patch{URL: &target}, client.IfVersion(before.Version))
	must(t, err)
	// A HEAD is not a click, so exactly one is added.
	must(t, testbed.Eventually(t.Context(), patience, func() error { return checkRedirect(t, d, http.MethodHead, BusyKey, target) }))
	must(t, checkRedirect(t, d, http.MethodGet, BusyKey, target))
	must(t, testbed.Eventually(t.Context(), patience, func() error {
		after, err := admin.Get(t.Context(), before.Ref())
		if err != nil {
			return err
		}
		if after.Clicks != before.Clicks+1 {
			return fmt.Errorf("one more click took the link from %d to %d", before.Clicks, after.Clicks)
		}
		return nil
	}))
}

func checkRedirect(t *testing.T, d *Deployment, method, key, target string) error {
	response, err := d.Send(t.Context(), Request{Method: method, Path: "/" + key, Headers: map[string]string{"User-Agent": Browser}})
	if err != nil {
		return err
	}
	if location := response.Header.Get("Location"); location != target {
		return fmt.Errorf("%s answers %d %q, and should lead to %s", key, response.Status, location, target)
	}
	return nil
}
