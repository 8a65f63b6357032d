package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func (u user) expectUpdate(req client.UpdateRequest, matched, changed int64) {
	u.Helper()
	if sum, err := u.Update(u.Context(), req, nil); err != nil || sum.Matched != matched || sum.Changed != changed || sum.Failed > 0 {
		u.Fatalf("got %+v, %v; want %d matched and %d changed", sum, err, matched, changed)
	}
}

// expectListed looks in the list of all links, in a tag's, in a target's, and by a part of a word.
func (u user) expectListed(l client.Link, want bool) {
	u.Helper()
	for _, q := range []client.Query{{}, {Tag: l.Tags[0]}, {URL: l.URL}, {Search: l.Title[1:]}} {
		q.Owner = u.owner
		if keys := u.listKeys(q); slices.Contains(keys, l.Key) != want || len(keys) > 1 {
			u.Fatalf("%+v lists %v; want %s there: %t", q, keys, l.Key, want)
		}
	}
}

func TestALinkIsEditedDeletedBroughtBackAndHandedToAndFroWithItsClicks(t *testing.T) {
	t.Parallel()
	onEachStore(t, []string{"--click-flush", "100ms"}, func(f fixture) {
		u, heir, admin := f.member(), f.member(), f.admin()
		l := u.create(client.CreateRequest{URL: "example.com/" + unique(), Title: unique(), Tags: []string{unique()}})
		f.browse("GET", l.ShortURL, "User-Agent", chrome)
		u.edit(l, client.Patch{URL: new("example.com/wrong")})
		_, err := u.Restore(f.Context(), l.Ref(), 1)
		f.check(err)
		for range 2 {
			u.expectUpdate(client.UpdateRequest{Filter: client.Filter{Tags: l.Tags}, Delete: true}, 1, 1)
			f.withinTwoSeconds(func() error { return f.isGone(l) })
			u.expectListed(l, false)
			_, err = u.Undelete(f.Context(), l.Ref())
			f.check(err)
			f.withinTwoSeconds(func() error { return f.redirects(l) })
			u.expectListed(l, true)
		}
		for _, pair := range [][2]user{{u, heir}, {heir, u}, {u, heir}} {
			admin.expectUpdate(client.UpdateRequest{Filter: client.Filter{Owner: pair[0].owner}, Set: &client.Patch{Owner: &pair[1].owner}}, 1, 1)
			pair[0].expectListed(l, false)
			pair[1].expectListed(l, true)
		}
		if keys := admin.listKeys(client.Query{Search: l.Title[1:]}); len(keys) != 1 {
			f.Errorf("the site lists %v", keys)
		}
		f.eventually(time.Minute, func() error {
			if got, err := heir.Get(f.Context(), l.Ref()); err != nil || got.Clicks != 1 {
				return fmt.Errorf("the heir sees %d clicks: %w", got.Clicks, err)
			}
			return nil
		})
		history, err := heir.History(f.Context(), l.Ref(), "")
		f.check(err)
		var actions []string
		for _, change := range history.Changes {
			actions = append(actions, change.Action)
		}
		if got := strings.Join(actions, " "); got != "updated updated updated restored deleted restored deleted restored updated created" {
			f.Errorf("the history is %s", got)
		}

		// The history moves to another Billet, and goes on from there.
		elsewhere := single(t).member()
		elsewhere.importFile(strings.ReplaceAll(heir.exportFile("jsonl"), `"`+l.Key+`"`, `"`+elsewhere.owner+`"`), 1, 0)
		if back, err := elsewhere.Restore(f.Context(), client.Ref{Key: elsewhere.owner}, 2); err != nil || back.Version != 11 || back.URL != "https://example.com/wrong" {
			f.Errorf("got %+v, %v", back, err)
		}
	})
}

func TestAVisitorReportsALinkFromItsPreviewAndAnAdminDisablesIt(t *testing.T) {
	t.Parallel()
	onEachStore(t, []string{"--public"}, func(f fixture) {
		l, admin := f.member().shorten(), f.admin()
		form := admin.api + "/-/report"
		if preview, err := f.send("GET", l.ShortURL+"+", ""); err != nil || !strings.Contains(preview.body, form+"?url="+url.QueryEscape(l.ShortURL)) {
			f.Fatalf("the preview does not lead to the form: %v %s", err, preview.body)
		}
		f.inParallel(4, 4, func(int) error {
			sent, err := f.send("POST", form, url.Values{"url": {l.ShortURL}, "reason": {"Phishing"}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
			if err == nil && sent.status != http.StatusSeeOther {
				return fmt.Errorf("the report got %d", sent.status)
			}
			return err
		})
		reports, err := admin.AbuseReports(f.Context())
		if err != nil || len(reports) != 1 || reports[0].Count != 4 || f.metric(f.Creators[0], "billet_abuse_reports_waiting") != 1 {
			f.Fatalf("got %+v, %v", reports, err)
		}
		f.check(admin.ResolveAbuseReport(f.Context(), reports[0].ID, client.Resolution{Action: "disable"}))
		f.withinTwoSeconds(func() error { return f.isGone(l) })
		changes, err := admin.SiteHistory(f.Context(), "")
		resolved := slices.ContainsFunc(changes.Changes, func(c client.SiteChange) bool { return c.Subject == l.Key && c.After["outcome"] == "disabled" })
		if err != nil || !resolved || f.metric(f.Creators[0], "billet_abuse_reports_waiting") != 0 {
			f.Errorf("got %+v, %v", changes, err)
		}
	})
}

func TestTickedLinksAreDeletedAndOneIsBroughtBackInABrowser(t *testing.T) {
	t.Parallel()
	f := single(t)
	u, b := f.member(), f.browser()
	links := u.createMany(3)
	b.signIn(u)
	b.open(u.api + "/-/links")
	b.press("[data-tick-all]")
	b.press(fmt.Sprintf("[name=link][value=%q]", links[0].Key))
	b.click("#change-ticked")
	b.fill("switch", "delete")
	b.fill("add_tags", "")
	b.typeAndSubmit("")
	b.fill("add_tags", "")
	b.typeAndSubmit("") // which must not confirm
	b.expectText("#plan", "Would be deleted2")
	b.doubleClick("[name=confirmed]")
	b.expectText(".notice", "Deleted 2 links")

	b.open(u.api + "/-/links/" + links[1].Key)
	b.doubleClick("main .button.primary")
	b.expectText("#state", "active")
	b.back()
	b.expectText("#state", "active")
	b.open(u.api + "/-/links/" + links[1].Key + "/history")
	b.expectText(".changes", "Restored")
	if keys := u.listKeys(client.Query{}); len(keys) != 2 {
		t.Errorf("%v are left", keys)
	}
}
