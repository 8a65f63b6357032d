package clicks

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestThePeriodBeforeHasTheSameHoursWholeDaysBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2025, 11, 6, 8, 20, 0, 0, time.UTC))) // a Thursday morning
		// A query is from, to and tz. Summer time ended in Oslo on 26 October, and skipped midnight in Santiago on 7 September.
		for query, want := range map[[3]string]string{
			{"2025-10-27", "2025-11-02", "Europe/Oslo"}:             "10-20 00:00 to 10-27 00:00",
			{"2025-10-20", "2025-10-26", "Europe/Oslo"}:             "10-13 00:00 to 10-20 00:00",
			{"2025-06-02T10:00:00Z", "2025-06-02T13:00:00Z", "UTC"}: "06-01 10:00 to 06-01 13:00",
			{"2025-06-02T22:00:00Z", "2025-06-03T02:00:00Z", "UTC"}: "05-31 22:00 to 06-01 02:00",
			{"2025-11-05T09:20:00Z", "", "UTC"}:                     "11-04 09:00 to 11-05 09:00",
			{"2025-10-31", "", "UTC"}:                               "10-24 00:00 to 10-30 09:00",
			{"2025-10-24", "", "Europe/Oslo"}:                       "10-10 00:00 to 10-23 10:00",
			{"2025-11-03", "2025-11-09", "UTC"}:                     "10-27 00:00 to 10-30 09:00",
			{"2025-11-08", "2025-11-09", "UTC"}:                     "11-06 00:00 to 11-06 00:00",
			{"2025-10-01", "2025-10-07", "Asia/Kolkata"}:            "09-24 00:30 to 10-01 00:30",
			{"2025-09-07", "2025-09-07", "America/Santiago"}:        "09-06 00:00 to 09-07 01:00",
		} {
			r, err := ParseRange(query[0], query[1], "", query[2])
			if err != nil {
				t.Fatal(err)
			}
			shown, err := newSeries(r.endingBy(time.Now()), time.Now())
			if err != nil {
				t.Fatal(err)
			}
			const layout = "01-02 15:04"
			before := r.Before(shown.from, shown.to)
			if got := before.From.In(r.Zone).Format(layout) + " to " + before.To.In(r.Zone).Format(layout); got != want {
				t.Errorf("%q: got %s, want %s", query, got, want)
			}
		}
	})
}

func TestSteadyClicksInAWeekInProgressAreAsBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thursday := time.Date(2025, 11, 6, 0, 0, 0, 0, time.UTC)
		time.Sleep(time.Until(thursday.Add(9 * time.Hour)))
		s, evenings, fridays := storetest.SQLite(t), storetest.NewLink(), storetest.NewLink()
		var rows []store.ClickRow
		for ago := 1; ago < 30; ago++ {
			day := thursday.AddDate(0, 0, -ago)
			rows = append(rows, rowWith(evenings.ID, tallyAt(day.Add(20*time.Hour), 50)))
			if day.Weekday() == time.Friday {
				rows = append(rows, rowWith(fridays.ID, tallyAt(day.Add(12*time.Hour), 100)))
			}
		}
		if err := s.PutClicks(t.Context(), rows); err != nil {
			t.Fatal(err)
		}
		week := Range{From: thursday.AddDate(0, 0, -6), Zone: time.UTC}
		for want, l := range map[int64]link.Link{300: evenings, 100: fridays} {
			now, nowErr := NewReader(s).Stats(t.Context(), l, week)
			before, err := NewReader(s).Stats(t.Context(), l, week.Before(now.From, now.To))
			if err = errors.Join(nowErr, err); err != nil || now.Clicks != want || before.Clicks != want {
				t.Errorf("got %d, and %d before, %v; want %d for both", now.Clicks, before.Clicks, err, want)
			}
		}
	})
}
