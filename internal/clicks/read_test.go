package clicks

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestSeriesFollowTheViewersZoneToTheNearestHour(t *testing.T) {
	s, l := storetest.SQLite(t), storetest.NewLink()
	// A click in each hour around the end of summer time in Oslo, on 26 October 2025.
	for at := time.Date(2025, 10, 24, 0, 10, 0, 0, time.UTC); at.Day() < 29; at = at.Add(time.Hour) {
		if err := s.PutClicks(t.Context(), []store.ClickRow{rowWith(l.ID, tallyAt(at, 1))}); err != nil {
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
			_, err = NewReader(nil).NewAdder(r)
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

func TestWhatTheFirstReleaseLacksFollowsWhatItReads(t *testing.T) {
	tally := Tally{First: 1, Last: 3, Hours: []Hour{{5, link.Count{Clicks: 2}}}}
	released := string(tally.Append(nil))
	tally.Destinations, tally.TopLinks, tally.Visitors, tally.Identified = []Share{{"d", 1}}, []Share{{"k", 2}}, []byte("hll"), 2
	stored := released + "\x02\x02d\x02\x02\x02k\x04\x06hll\x04"
	decoded, err := decodeTally([]byte(stored))
	if got := string(tally.Append(nil)); got != stored || err != nil || !cmp.Equal(tally, decoded) {
		t.Errorf("wrote %q, and read %+v, %v", got, decoded, err)
	}
	if TotalID("shop", "go.test") != link.ID(link.DigestOf("total", "shop", "go.test")) || WithoutLabel(LinkDestination(link.Place{Rule: 3, Variant: 1}, "", "")) != "rules[2].split[0] 51d8e999" {
		t.Error("a stored name has changed")
	}
}
