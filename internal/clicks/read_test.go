package clicks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
	"billet/test/testbed/seeded"
)

// clickAt is the row of an accumulator that saw one click.
func clickAt(id link.ID, at time.Time, referrer string) link.ClickRow {
	a := newAccumulator(Visit{})
	a.add(at, classify(chrome), Country{}, referrer, true)
	var t Tally
	a.fillTally(&t)
	return link.ClickRow{Link: id, Day: link.DayOf(at), Writer: a.writer, Count: a.Count, Detail: t.Append(nil)}
}

// interruptedStore closes a number of days, and then fails to close any more.
type interruptedStore struct {
	store.Store
	closesLeft int
}

func (s *interruptedStore) CloseDay(ctx context.Context, day link.Day) error {
	if s.closesLeft == 0 {
		return errors.New("interrupted")
	}
	s.closesLeft--
	return s.Store.CloseDay(ctx, day)
}

func TestStatisticsMatchTheClicksHoweverFarSummingHasGot(t *testing.T) {
	s, ctx, now := storetest.SQLite(t), t.Context(), time.Now()
	seeded.Check(t, 25, func(t *rapid.T) {
		l := storetest.NewLink()
		ago := func(label string) time.Time {
			return now.Add(-time.Duration(rapid.IntRange(0, 100*24*60).Draw(t, label)) * time.Minute)
		}
		var times []time.Time
		for range rapid.IntRange(1, 25).Draw(t, "clicks") {
			times = append(times, ago("click"))
			if err := s.PutClicks(ctx, []link.ClickRow{clickAt(l.ID, times[len(times)-1], "t.co")}); err != nil {
				t.Fatal(err)
			}
		}
		date := ago("from")
		r, err := ParseRange(date.Format(time.DateOnly), date.AddDate(0, 0, rapid.IntRange(0, 70).Draw(t, "days")).Format(time.DateOnly),
			"day", rapid.SampledFrom([]string{"UTC", "America/New_York", "Pacific/Auckland"}).Draw(t, "zone"))
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]int64{}
		for _, at := range times {
			if !at.Before(r.From) && at.Before(r.To) {
				want[at.In(r.Zone).Format(time.DateOnly)]++
			}
		}

		// The answer must be the same before any summing (-1), and with more and more days closed.
		var unsummed Stats
		for i, closes := range []int{-1, 0, rapid.IntRange(1, 10).Draw(t, "closes"), 1000} {
			if closes >= 0 {
				_ = SumClosedDays(ctx, &interruptedStore{s, closes}, jobs.NewRunner(s, "test", nil)) // fails when it is interrupted
			}
			reader := NewReader(s)
			stats, err := reader.Stats(ctx, l, r)
			total, totalErr := reader.Total(ctx, l.ID)
			if err := errors.Join(err, totalErr); err != nil || total.Clicks != int64(len(times)) {
				t.Fatalf("the total is %d, %v; want %d", total.Clicks, err, len(times))
			}
			got := map[string]int64{}
			for _, p := range stats.Series {
				if p.Clicks > 0 {
					got[p.Start.Format(time.DateOnly)] = p.Clicks
				}
			}
			if i == 0 {
				unsummed = stats
			}
			if diff := cmp.Diff(want, got) + cmp.Diff(unsummed, stats); diff != "" {
				t.Fatalf("with up to %d days closed:\n%s", closes, diff)
			}
		}
		if days, err := s.OpenDays(ctx); len(days) > 3 || err != nil {
			t.Fatalf("the days %v are still open, %v", days, err)
		}
	})
}

func TestSeriesFollowTheViewersZoneToTheNearestHour(t *testing.T) {
	s, l := storetest.SQLite(t), storetest.NewLink()
	// A click in each hour around the end of summer time in Oslo, on 26 October 2025.
	for at := time.Date(2025, 10, 24, 0, 10, 0, 0, time.UTC); at.Day() < 29; at = at.Add(time.Hour) {
		if err := s.PutClicks(t.Context(), []link.ClickRow{clickAt(l.ID, at, Direct)}); err != nil {
			t.Fatal(err)
		}
	}
	// A query is from, to, by and tz.
	for query, want := range map[[4]string]string{
		{"2025-10-25", "2025-10-27", "day", "Europe/Oslo"}:              "25T00:00+02:00=24 26T00:00+02:00=25 27T00:00+01:00=24",
		{"2025-10-24", "2025-10-25", "", "Asia/Kolkata"}:                "24T00:00+05:30=19 25T00:00+05:30=24",
		{"2025-10-24", "2025-10-24", "", " 05:45"}:                      "24T00:00+05:45=18",
		{"", "2025-10-23", "day", "-08:00"}:                             "23T00:00-08:00=8",
		{"2025-10-26T00:30:00Z", "2025-10-26T01:01:00Z", "hour", "CET"}: "26T02:00+02:00=1 26T02:00+01:00=1",
		{"2025-10-28T22:00:00Z", "2025-10-29", "day", ""}:               "28T00:00Z=2 29T00:00Z=0",
		{"", "2020-01-01", "day", ""}:                                   "",
	} {
		r, err := ParseRange(query[0], query[1], query[2], query[3])
		if err != nil {
			t.Fatal(err)
		}
		stats, err := NewReader(s).Stats(t.Context(), l, r)
		var got []string
		for _, p := range stats.Series {
			got = append(got, fmt.Sprintf("%s=%d", p.Start.Format("02T15:04Z07:00"), p.Clicks))
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%q: got %q, %v; want %s", query, got, err, want)
		}
	}
}

func TestABadRangeNamesItsField(t *testing.T) {
	// A query is from, to, by and tz.
	for query, field := range map[[4]string]string{
		{"03/04/2025"}: "from", {"2999-01-01"}: "from", {"", "soon"}: "to", {"2025-02-02", "2025-02-01"}: "to", {"", "", "week"}: "by",
		{"", "", "", "Mars/Olympus"}: "tz", {"", "", "", "../etc"}: "tz", {"", "", "", "Local"}: "tz", {"1980-01-01", "", "hour"}: "from",
	} {
		r, err := ParseRange(query[0], query[1], query[2], query[3])
		if err == nil {
			_, err = newSeries(r, time.Now())
		}
		if e, ok := errors.AsType[*link.Error](err); !ok || e.Field != field {
			t.Errorf("%q: got %v, want a refusal of %s", query, err, field)
		}
	}
}

func TestATallyIsStoredAsTheseBytesAndDamageIsAnError(t *testing.T) {
	tally := Tally{First: 1, Last: 3, Hours: []Hour{{5, link.Count{Clicks: 2, Bots: 1}}}, Shares: [dimensions][]Share{Countries: {{"NO", 2}}}}
	const stored = "\x01\x02\x04\x02\x0a\x04\x02\x00\x02\x04NO\x04\x00\x00\x00"
	var decoded Tally
	if got, err := string(tally.Append(nil)), decoded.decode([]byte(stored)); got != stored || err != nil || !cmp.Equal(tally, decoded) {
		t.Errorf("wrote %q, and read %+v, %v", got, decoded, err)
	}
	for n := range len(stored) {
		if decoded.decode([]byte(stored[:n])) == nil {
			t.Errorf("the first %d bytes were taken for a whole", n)
		}
	}
}
