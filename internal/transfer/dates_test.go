package transfer

import (
	"strings"
	"testing"
	"time"
)

func TestDatesAreReadAsPeopleSpellThem(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	for want, spellings := range map[string]string{
		"2024-03-25T00:00:00+01:00": "2024-03-25|2024/3/25|2024.03.25.|25/03/2024|3/25/24|25.3.24|25-03-2024|25 Mar 2024|25-Mar-24|March 25th, 2024|" +
			"Monday, 25 March 2024|20240325|45376|2024-Mar-25|3/25/2024 12:00 AM",
		"2024-03-25T21:30:00+01:00": "2024-03-25 21:30|2024-03-25T21:30:00|3/25/2024 9:30:00\u202fPM|Mar 25, 2024 at 9:30 p.m.|45376,8958333333|" +
			"2024-03-25t20:30:00z|2024-03-25 20:30:00 UTC|2024-03-25T20:30:00+0000|2024-03-25 15:30:00.000-05|2024-03-26 02:00 +05:30|" +
			"Mon, 25 Mar 2024 20:30:00 GMT|Mon Mar 25 2024 21:30:00 GMT+0100 (Central European Standard Time)|Mon Mar 25 21:30:00 2024|1711398600|1711398600000",
		"2024-04-03T00:00:00+02:00": "03.04.2024|3 Apr 2024",
		"2024-04-04T00:00:00+02:00": "04/04/2024",
	} {
		for text := range strings.SplitSeq(spellings, "|") {
			if got, err := (&dates{zone: oslo}).parse(text); err != nil || got.In(oslo).Format(time.RFC3339) != want {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{
		"03/04/2024", "24-03-25", "2024-02-30", "13/13/2024", "2024-03-25 25:00", "2024-03-25 13:00 PM", "2024-03-25 21:30 IST", "25 Mar 2024 21:30 EST",
		"March 2024", "2024", "30", "yesterday", "#####", "1969-12-31", "2024-03-25 21:30 +99:00",
	} {
		if got, err := (&dates{zone: oslo}).parse(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestAnAmbiguousDateIsSettledByTheFlagOrTheFileAndNeverGuessed(t *testing.T) {
	const (
		file         = "url,created\na.test,03/04/2024\n"
		april, march = " > a.test made=2024-04-03T00:00:00Z", " > a.test made=2024-03-04T00:00:00Z"
		refused      = `line 2: created_at: "03/04/2024" is ambiguous; say whether the day or the month is first`
		other        = " > b.test made=2024-03-25T00:00:00Z"
	)
	expect(t, Options{}, file, refused)
	expect(t, Options{}, file+"b.test,2024-03-25\n", refused, other)
	expect(t, Options{DateOrder: DayFirst}, file+"b.test,2024-03-25\n", april, other)
	expect(t, Options{DateOrder: MonthFirst}, file+"b.test,25/03/2024\n", march, `line 3: created_at: "25/03/2024" is no date in the order mdy`)
	expect(t, Options{DateOrder: YearFirst}, "url,created\nb.test,24-03-25\n", other)
	expect(t, Options{}, file+"b.test,25/03/2024\n", april, other)
	expect(t, Options{}, file+"b.test,3/25/24\n", march, other)
	expect(t, Options{}, file+"b.test,25/03/2024\nb.test,3/25/24\n", refused, other, other)
}
