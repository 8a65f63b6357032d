package clicks

import (
	"testing"
	"testing/synctest"
	"time"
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
