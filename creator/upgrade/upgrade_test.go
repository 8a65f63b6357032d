package upgrade_test

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/upgrade"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// countWithoutTotals stores clicks as a redirector of format 1 did, all from one referrer.
func countWithoutTotals(h creatortest.Harness, l link.Link, at time.Time, count int64) {
	tally := clicks.Tally{First: at.UnixMilli(), Last: at.UnixMilli(), Hours: []clicks.Hour{{Number: at.Unix() / 3600, Count: link.Count{Clicks: count}}}}
	tally.Shares[clicks.Referrers] = []clicks.Share{{Name: "old.example", Clicks: count}}
	row := store.ClickRow{Link: l.ID, Day: units.DayOf(at), Writer: at.UnixNano(), Count: tally.Count(), Detail: tally.Append(nil)}
	h.Check(h.DB.PutClicks(h.Context(), []store.ClickRow{row}))
}

func runUpgrade(h creatortest.Harness) {
	h.Check(upgrade.Run(h.Context(), h.DB, slog.New(slog.DiscardHandler)))
}

func expectTotals(h creatortest.Harness, want string) {
	h.Helper()
	for _, owner := range []string{"shop", ""} {
		report, err := h.Reporter.Overview(h.Context(), creatortest.Admin(), owner, 30, 10)
		h.Check(err)
		got := fmt.Sprint(report.Clicks, ":")
		for _, l := range report.Links {
			got += fmt.Sprintf(" %s=%d", l.Key, l.Clicks)
		}
		if got != want {
			h.Errorf("the totals of %q are %s, want %s", owner, got, want)
		}
	}
}

func newLink(h creatortest.Harness, key string) link.Link {
	return h.Create(links.Request{Key: key, Settings: link.Settings{URL: "example.com/" + key}}).Link
}

func TestTheTotalsGetThePastOfFormat1AndLaterWhatItsRedirectorsStillCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		time.Sleep(10 * time.Minute)
		kept, gone := newLink(h, "kept"), newLink(h, "gone")
		countWithoutTotals(h, kept, time.Now().AddDate(0, 0, -9), 100)
		countWithoutTotals(h, kept, time.Now(), 10)
		countWithoutTotals(h, gone, time.Now(), 1000)
		h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), gone.Ref, links.Precondition{}))
		for range 2 {
			runUpgrade(h)
			expectTotals(h, "1110: kept=110")
		}

		// In the same hour, an old redirector counts before it is replaced, and a new one after.
		time.Sleep(time.Minute)
		countWithoutTotals(h, kept, time.Now(), 5)
		h.Click(time.Now(), kept, kept)
		h = h.Restart(0)
		time.Sleep(time.Hour)
		expectTotals(h, "1117: kept=117")
	})
}

func TestTheTotalsOfFormat2GetOnlyWhatTheyLack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		l, upgradedAt := newLink(h, "kept"), time.Now()
		countWithoutTotals(h, l, upgradedAt.AddDate(0, 0, -9), 100)
		countWithoutTotals(h, l, upgradedAt, 10)
		h.Click(upgradedAt, l, l, l)
		h = h.Restart(3 * time.Hour)
		h.Click(time.Now(), l)

		// The second run finds the record of a first that was interrupted at its very end.
		for range 2 {
			h.Check(h.DB.DeleteRecord(t.Context(), "totals", "start"))
			_, err := h.DB.AddRecord(t.Context(), "totals", "start", `{"since":"`+upgradedAt.Add(2*time.Hour).Format(time.RFC3339)+`"}`)
			h.Check(err)
			runUpgrade(h)
			expectTotals(h, "114: kept=114")
		}
	})
}

func TestTwoProcessesThatMendAtOnceAddTheClicksOnce(t *testing.T) {
	h := creatortest.New(t)
	l := newLink(h, "kept")
	countWithoutTotals(h, l, time.Now(), 10)
	tomorrow := time.Now().AddDate(0, 0, 1)
	first, second := clicks.NewTotalsMender(h.DB, time.Time{}, tomorrow), clicks.NewTotalsMender(h.DB, time.Time{}, tomorrow)
	h.Check(errors.Join(first.Add(t.Context(), []link.Link{l}), second.Add(t.Context(), []link.Link{l})))
	h.Check(errors.Join(first.Flush(t.Context()), second.Flush(t.Context())))
	expectTotals(h, "10: kept=10")
}
