package events_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/client"
	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/events"
	"billet/creator/links"
	"billet/internal/account"
	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
	"billet/internal/transfer"
)

// awaitNextMillisecond keeps two events from having the same time, which would leave their order open.
func awaitNextMillisecond() { time.Sleep(time.Until(link.Now().Add(time.Millisecond))) }

func (h harness) edit(caller auth.Principal, key string, p links.Patch) link.Link {
	h.Helper()
	awaitNextMillisecond()
	l, err := h.Editor.Edit(h.Context(), caller, link.Ref{Key: key}, p, links.Precondition{})
	h.Check(err)
	awaitNextMillisecond()
	return l.Link
}

func clickEvents(on bool) links.Patch {
	return links.Patch{Fields: []string{"click_events"}, Values: link.Settings{Options: link.Options{ClickEvents: on}}}
}

// allRecent follows Older to the end.
func (h harness) allRecent(caller auth.Principal, q events.RecentQuery) (all []events.Detailed) {
	h.Helper()
	for {
		page, err := h.Feed.Recent(h.Context(), caller, q)
		h.Check(err)
		if all, q.Cursor = append(all, page.Events...), page.Older; page.Older == "" {
			return all
		}
		if len(page.Events) != events.RecentPageSize {
			h.Fatalf("a page of %d events has another after it", len(page.Events))
		}
	}
}

func nameOf(kind string, at time.Time, l client.EventLink, previousOwner string, click *client.Click) string {
	return fmt.Sprintln(kind, at.UnixMilli(), l.ShortURL, l.Version, l.URL, l.Owner, previousOwner, click)
}

// expectRecentAgreesWithFeed tries every filter, for two owners and the site.
func (h harness) expectRecentAgreesWithFeed(keys ...string) {
	h.Helper()
	for _, caller := range []auth.Principal{creatortest.Member(), labs(), creatortest.Admin()} {
		for _, types := range [][]string{nil, {client.LinkCreated}, {client.LinkUpdated, client.LinkDeleted}, {client.LinkClicked}} {
			feed := h.read(caller, events.Query{Types: types, Limit: 1000}).Events
			for _, key := range append(keys, "", "absent") {
				var want, got []string
				for _, e := range slices.Backward(feed) {
					if key == "" || key == e.Data.Link.Key {
						want = append(want, nameOf(e.Type, e.Timestamp, e.Data.Link, e.Data.PreviousOwner, e.Data.Click))
					}
				}
				for _, e := range h.allRecent(caller, events.RecentQuery{Types: types, Link: link.Ref{Key: key}}) {
					got = append(got, nameOf(e.Type, e.At, e.Link, e.PreviousOwner, e.Click))
				}
				if !slices.Equal(got, want) {
					h.Fatalf("%s, for %q of the link %q, got\n%s\nwant\n%s", caller.Owner, types, key, got, want)
				}
			}
		}
	}
}

func labs() auth.Principal { return auth.Principal{ID: "l", Owner: "labs", Role: account.Member} }

func TestRecentEventsAreTheFeedsBackwardsWhateverTheFilter(t *testing.T) {
	h := harness{creatortest.New(t)}
	member, admin := creatortest.Member(), creatortest.Admin()
	keys := []string{"busy", "given", "reused", "purged", "a/é"}
	for _, key := range keys {
		h.create(key)
	}
	for i := range 120 {
		// Its click events go off and on, and some entries span two pages.
		if l := h.edit(member, "busy", clickEvents(i%2 == 0)); i%40 == 0 {
			h.logClicks(l, 70)
		}
	}
	h.logClicks(h.edit(member, "given", clickEvents(true)), 2)
	h.logClicks(h.edit(admin, "given", links.Patch{Owner: new("labs")}), 3)
	h.edit(labs(), "given", clickEvents(false))
	remove := func(key string) {
		h.Check(h.Editor.Delete(h.Context(), member, link.Ref{Key: key}, links.Precondition{}))
		awaitNextMillisecond()
	}
	remove("reused")
	h.create("reused")
	remove("purged")
	h.expectRecentAgreesWithFeed(keys...)

	_, err := bulk.Purge(h.Context(), h.DB, bulk.PurgeOptions{EndedBefore: time.Now()}, func(bulk.PurgeSummary) {})
	h.Check(err)
	h.expectRecentAgreesWithFeed(keys...)
	if purged := h.allRecent(member, events.RecentQuery{Link: link.Ref{Key: "purged"}}); len(purged) != 2 || purged[1].Change != nil || purged[1].Link.URL != "" {
		h.Errorf("a purged link has the events %+v", purged)
	}
}

func TestAnImportedLinksPastIsNoEvent(t *testing.T) {
	from := harness{creatortest.New(t)}
	from.create("moved")
	from.edit(creatortest.Member(), "moved", clickEvents(true))
	var backup strings.Builder
	from.Check(from.Exporter.Export(from.Context(), creatortest.Admin(), bulk.ExportOptions{Format: transfer.JSONLines}, &backup))

	h := harness{creatortest.New(t)}
	_, err := h.Importer.Import(h.Context(), creatortest.Admin(), strings.NewReader(backup.String()), bulk.ImportOptions{}, creatortest.Unwatched{})
	h.Check(err)
	h.edit(creatortest.Member(), "moved", clickEvents(false))
	h.expectLog("created moved2, updated moved3")
	h.expectRecentAgreesWithFeed("moved")
}

func TestAnOwnerWhoLostALinkLearnsOnlyThat(t *testing.T) {
	h := harness{creatortest.New(t)}
	h.create("given")
	h.edit(creatortest.Admin(), "given", links.Patch{Owner: new("labs"), Password: new("a secret"), Fields: []string{"expired_url"},
		Values: link.Settings{Options: link.Options{ExpiredURL: "secret.test"}}})
	for want, caller := range map[string]auth.Principal{"[owner]": creatortest.Member(), "[expired_url password owner]": labs()} {
		for _, ref := range []link.Ref{{}, {Key: "given"}} {
			change := h.allRecent(caller, events.RecentQuery{Link: ref})[0].Change
			if got := fmt.Sprint(change.Changed()); got != want || change.By != creatortest.Admin().ID {
				h.Errorf("%s is told that %s changed %s, want %s", caller.Owner, change.By, got, want)
			}
		}
	}
}

func TestRecentEventsGoBackAWeek(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.create("old")
		h.Check(h.retitle("old", "Old"))
		h = harness{h.Restart(store.EventLifetime + time.Hour)}
		h.Check(h.retitle("old", "New"))
		for _, ref := range []link.Ref{{}, {Key: "old"}} {
			if got := h.allRecent(creatortest.Member(), events.RecentQuery{Link: ref}); len(got) != 1 || got[0].Change.Before.Settings.Title != "Old" {
				h.Errorf("the link %q has %+v", ref, got)
			}
		}
	})
}

// slowLog takes a second of the fake clock for each page.
type slowLog struct{ events.FeedStore }

func (s slowLog) EventsBefore(ctx context.Context, scope string, before store.LogPosition) (store.OlderPage, error) {
	time.Sleep(time.Second)
	return s.FeedStore.EventsBefore(ctx, scope, before)
}

// fillLog logs the creation of some links that are not stored.
func fillLog(ctx context.Context, s store.EventWriter, count int) error {
	var entries []store.NewEntry
	for range count {
		l := storetest.NewLink()
		l.Owner = creatortest.Member().Owner
		entries = append(entries, eventlog.EntriesOf(store.Change{After: l})...)
	}
	return s.AppendEvents(ctx, entries)
}

func TestALongSearchSaysHowFarItGotAndHidesNoChangeOfALink(t *testing.T) {
	withFakeClock(t, func(h harness) {
		member := creatortest.Member()
		h.create("quiet")
		h.create("clicked")
		h.logClicks(h.edit(member, "clicked", clickEvents(true)), 1)
		time.Sleep(time.Hour)
		filledAt := time.Now()
		h.Check(fillLog(h.Context(), h.DB, 5*store.EntriesPerPage))
		feed := events.NewFeed(slowLog{h.DB}, h.Site.Base, admission.NewExpensive(prometheus.NewRegistry()))
		read := func(q events.RecentQuery) events.RecentPage {
			page, err := feed.Recent(h.Context(), member, q)
			h.Check(err)
			return page
		}

		if page := read(events.RecentQuery{Link: link.Ref{Key: "quiet"}}); len(page.Events) != 1 || page.Older != "" || !page.SearchedBackTo.IsZero() {
			h.Errorf("a link without click events has %+v", page)
		}
		for changes, q := range map[int]events.RecentQuery{2: {Link: link.Ref{Key: "clicked"}}, 0: {Types: []string{client.LinkClicked}}} {
			first := read(q)
			if len(first.Events) != changes || first.SearchedBackTo.Before(filledAt) || first.Older == "" {
				h.Fatalf("%+v: the first page is %+v", q, first)
			}
			q.Cursor = first.Older
			if second := read(q); len(second.Events) != 1 || second.Events[0].Click == nil || second.Older != "" || !second.SearchedBackTo.IsZero() {
				h.Errorf("%+v: the second page is %+v", q, second)
			}
		}
	})
}

func BenchmarkRecentAmong100000Events(b *testing.B) {
	db, first := storetest.SQLite(b), storetest.NewLink()
	first.Owner = creatortest.Member().Owner
	if _, err := storetest.Put(b.Context(), db, first); err != nil {
		b.Fatal(err)
	}
	if err := fillLog(b.Context(), db, 100_000); err != nil {
		b.Fatal(err)
	}
	feed := events.NewFeed(db, link.Base{}, admission.NewExpensive(prometheus.NewRegistry()))
	for name, q := range map[string]events.RecentQuery{"newest": {}, "oldest link": {Link: first.Ref}, "absent type": {Types: []string{client.LinkDeleted}}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if page, err := feed.Recent(b.Context(), creatortest.Member(), q); err != nil || !page.SearchedBackTo.IsZero() {
					b.Fatalf("searched back to %v; %v", page.SearchedBackTo, err)
				}
			}
		})
	}
}
