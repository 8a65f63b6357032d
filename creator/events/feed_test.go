package events_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"billet/client"
	"billet/creator"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/events"
	"billet/creator/links"
	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
)

type harness struct{ creatortest.Harness }

func allowLoopback(c *creator.Config) { c.WebhookAllow = []string{"127.0.0.1"} }

// withFakeClock runs a test on a clock that moves only while every goroutine sleeps.
func withFakeClock(t *testing.T, test func(harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, allowLoopback)
		h.DB.NoNotices.Store(true)
		test(harness{h})
	})
}

func (h harness) create(key string) link.Link {
	return h.Create(links.Request{Key: key, Settings: link.Settings{URL: "example.com/" + key}}).Link
}

func (h harness) retitle(key, title string) error {
	_, err := h.Editor.Edit(h.Context(), creatortest.Member(), link.Ref{Key: key}, links.Patch{Fields: []string{"title"}, Values: link.Settings{Title: title}}, links.Precondition{})
	return err
}

func (h harness) read(caller auth.Principal, q events.Query) client.EventPage {
	h.Helper()
	page, err := h.Feed.Read(h.Context(), caller, q)
	h.Check(err)
	return page
}

// describe names each event by its type, key and version.
func describe(all []client.Event) string {
	var names []string
	for _, e := range all {
		names = append(names, fmt.Sprint(strings.TrimPrefix(e.Type, "link."), " ", e.Data.Link.Key, e.Data.Link.Version))
	}
	return strings.Join(names, ", ")
}

func (h harness) expectLog(want string) {
	h.Helper()
	if got := describe(h.read(creatortest.Member(), events.Query{}).Events); got != want {
		h.Errorf("the log has %s\nwant %s", got, want)
	}
}

func (h harness) logClicks(l link.Link, n int) {
	clicks := eventlog.NewClicks(h.DB, 1<<20, time.Hour, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	for i := range n {
		clicks.Add(&eventlog.Click{
			LinkID: l.ID, Link: eventlog.Link{Key: l.Key, URL: l.URL, Owner: l.Owner, Version: l.Version}, At: time.Now(),
			Details: eventlog.Details{Referrer: fmt.Sprint("r", i, ".test"), Destination: l.URL + "/variant"},
		})
	}
	h.Check(clicks.Close(h.Context()))
}

func TestEachChangeIsOneEventAndWhatChangesNothingIsNone(t *testing.T) {
	h, member := harness{creatortest.New(t)}, creatortest.Member()
	h.create("a")
	h.create("a")
	h.Check(errors.Join(h.retitle("a", "x"), h.retitle("a", "x"), h.Editor.Delete(t.Context(), member, link.Ref{Key: "a"}, links.Precondition{})))
	h.Refused(link.NotFound, h.retitle("a", "y"))
	h.create("b")
	_, err := h.Maker.Create(t.Context(), creatortest.Admin(), links.Request{Key: "theirs", Settings: link.Settings{URL: "a.test"}}, "")
	h.Check(errors.Join(err, h.Editor.Delete(t.Context(), creatortest.Admin(), link.Ref{Key: "b"}, links.Precondition{})))
	h.create("b")
	h.expectLog("created a1, updated a2, deleted a3, created b1, deleted b2, created b3")

	for want, q := range map[string]events.Query{
		"created a1, created b1, created theirs1, created b3": {Types: []string{"link.created"}},
		"updated a2, deleted a3, deleted b2":                  {Types: []string{"link.deleted, LINK.UPDATED"}, Owner: member.Owner},
	} {
		if got := describe(h.read(creatortest.Admin(), q).Events); got != want {
			t.Errorf("%+v: got %s, want %s", q, got, want)
		}
	}
	for _, q := range []events.Query{{Types: []string{"link.made"}}, {Cursor: "nonsense"}, {Limit: 1001}, {Wait: time.Hour}} {
		_, err := h.Feed.Read(t.Context(), member, q)
		h.Refused(link.Invalid, err)
	}
	_, err = h.Feed.Read(t.Context(), member, events.Query{Owner: "admin"})
	h.Refused(link.Forbidden, err)
}

func TestAChangeWhoseCreatorDiedBeforeItsAnswerHasOneEventHoweverOftenItIsRetried(t *testing.T) {
	first := harness{creatortest.New(t)}
	next, member := harness{first.Another()}, creatortest.Member()
	dieBeforeTheAnswer := func(change func(harness) error) {
		t.Helper()
		first.DB.Hook = func(call string) error { return map[string]error{"Commit's answer": creatortest.ErrCrash}[call] }
		if err := change(first); !errors.Is(err, creatortest.ErrCrash) {
			t.Fatalf("the creator did not die: %v", err)
		}
		first.DB.Hook = nil
	}
	create := func(req links.Request, idempotencyKey string) func(harness) error {
		return func(h harness) error {
			_, err := h.Maker.Create(t.Context(), member, req, idempotencyKey)
			return err
		}
	}
	to := link.Settings{URL: "a.test"}
	for i, change := range []func(harness) error{
		create(links.Request{Settings: to}, ""), create(links.Request{Settings: to, NoReuse: true}, "once"), create(links.Request{Settings: to, Key: "a"}, ""),
		func(h harness) error { return h.retitle("a", "x") },
		func(h harness) error {
			return h.Editor.Delete(t.Context(), member, link.Ref{Key: "a"}, links.Precondition{IdempotencyKey: "delete"})
		},
		func(h harness) error {
			_, err := h.Importer.Import(t.Context(), member, strings.NewReader("key,url,created\nold,a.test,2019-01-01\n"), bulk.ImportOptions{}, creatortest.Unwatched{})
			return err
		},
	} {
		dieBeforeTheAnswer(change)
		first.Check(errors.Join(change(next), change(first)))
		if logged := next.read(member, events.Query{}).Events; len(logged) != i+1 {
			t.Fatalf("after the retries of change %d, the log has %s", i, describe(logged))
		}
	}

	// Another change comes before the retry, which then finds nothing left to do.
	cursor := next.read(member, events.Query{}).NextCursor
	dieBeforeTheAnswer(func(h harness) error { return h.retitle("old", "x") })
	next.Check(next.retitle("old", "y"))
	if logged := next.read(member, events.Query{Cursor: cursor}).Events; describe(logged) != "updated old2, updated old3" || logged[0].Data.Link.Title != "x" {
		t.Errorf("got %+v", logged)
	}
}

func TestAReaderMissesNothingWhateverItsPagesAndFilter(t *testing.T) {
	h := harness{creatortest.New(t)}
	h.logClicks(h.create("a"), 500)
	h.Check(h.retitle("a", "x"))
	all := h.read(creatortest.Member(), events.Query{Limit: 1000}).Events
	if len(all) != 502 || all[500].Data.Click.Referrer != "r499.test" || all[501].Type != client.LinkUpdated {
		t.Fatalf("there are %d events", len(all))
	}
	for _, limit := range []int{37, 213, 501} {
		var paged []client.Event
		for page := (client.EventPage{HasMore: true}); page.HasMore; {
			page = h.read(creatortest.Member(), events.Query{Cursor: page.NextCursor, Limit: limit})
			paged = append(paged, page.Events...)
		}
		if diff := cmp.Diff(all, paged); diff != "" {
			t.Errorf("in pages of %d: %.2000s", limit, diff)
		}
	}
	after := h.read(creatortest.Member(), events.Query{Cursor: all[17].Cursor, Limit: 1}).Events
	changes := h.read(creatortest.Member(), events.Query{Cursor: all[17].Cursor, Types: []string{client.LinkUpdated}})
	if after[0].ID != all[18].ID || describe(changes.Events) != "updated a2" || changes.HasMore {
		t.Errorf("after an event's own cursor come %s and %s", after[0].ID, describe(changes.Events))
	}
}

func TestAWaitEndsWithAnEventWithItsTimeOrWithAStop(t *testing.T) {
	withFakeClock(t, func(h harness) {
		waited := func(cursor string) (client.EventPage, time.Duration) {
			start := time.Now()
			page := h.read(creatortest.Member(), events.Query{Cursor: cursor, Wait: 30 * time.Second})
			return page, time.Since(start).Round(time.Second)
		}
		empty, whole := waited("")
		time.AfterFunc(10*time.Second-time.Millisecond, func() { h.create("a") })
		page, untilEvent := waited(empty.NextCursor)
		time.AfterFunc(5*time.Second, h.Feed.Drain)
		_, untilStop := waited(page.NextCursor)
		if got := fmt.Sprint(whole, untilEvent, untilStop, " ", describe(page.Events)); got != "30s 10s 5s created a1" {
			t.Errorf("got %s", got)
		}
	})
}

func TestEventsLastAWeekAndACursorFromBeforeThatIsRefused(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.create("a")
		unused := h.read(creatortest.Member(), events.Query{}).NextCursor
		kept := unused
		for day := range 8 {
			h = harness{h.Restart(24 * time.Hour)}
			kept = h.read(creatortest.Member(), events.Query{Cursor: kept}).NextCursor
			if day == 5 {
				h.expectLog("created a1")
			}
		}
		h.create("a") // which is found, and too old to be logged again
		h.create("b")
		h.expectLog("created b1")
		_, err := h.Feed.Read(h.Context(), creatortest.Member(), events.Query{Cursor: unused})
		h.Refused(link.CursorExpired, err)
		page, err := h.DB.EventsFrom(h.Context(), "", store.LogPosition{})
		if got := describe(h.read(creatortest.Member(), events.Query{Cursor: kept}).Events); got != "created b1" || len(page.Entries) != 1 {
			t.Errorf("an idle reader got %s, and %d entries are stored; %v", got, len(page.Entries), err)
		}
	})
}

func TestAPurgeKeepsALinksEventsAndErasesWhatTheyHold(t *testing.T) {
	withFakeClock(t, func(h harness) {
		options := link.Options{ExternalID: "order-1", Metadata: map[string]string{"secret": "secret"}}
		expiring := link.Settings{URL: "secret.test", Title: "secret", ExpiresAt: time.Now().Add(time.Second), Options: options}
		h.logClicks(h.Create(links.Request{Key: "gone", Settings: expiring}).Link, 1)
		h.create("kept")
		time.Sleep(2 * time.Second)
		purge := func() error {
			_, err := bulk.Purge(h.Context(), h.DB, bulk.PurgeOptions{EndedBefore: time.Now()}, func(bulk.PurgeSummary) {})
			return err
		}
		// The first purge dies just after it has deleted the link.
		h.DB.Hook = func(call string) error { return map[string]error{"Commit's answer": creatortest.ErrCrash}[call] }
		if err := purge(); !errors.Is(err, creatortest.ErrCrash) {
			t.Fatal(err)
		}
		h.DB.Hook = nil
		h.Check(purge())
		h.expectLog("created gone1, clicked gone1, created kept1, deleted gone2")
		logged := h.read(creatortest.Member(), events.Query{}).Events
		text, err := json.Marshal(logged)
		if err != nil || strings.Contains(string(text), "secret") || strings.Contains(string(text), "r0.test") || logged[2].Data.Link.URL == "" || logged[3].Data.Link.ExternalID != "order-1" {
			t.Errorf("got %s, %v", text, err)
		}
	})
}
