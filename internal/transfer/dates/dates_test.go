package dates

import (
	"testing"
	"time"
)

func osloDateParser(t *testing.T) *Parser {
	t.Helper()
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	return &Parser{Zone: oslo}
}

func TestDatesAreReadAsPeopleSpellThem(t *testing.T) {
	parser := osloDateParser(t)
	for want, spellings := range map[string][]string{
		"2024-03-25T00:00:00+01:00": {
			"2024-03-25", "2024/3/25", "2024.03.25.", "25/03/2024", "3/25/24", "25.3.24", "25-03-2024",
			"25 Mar 2024", "25-Mar-24", "March 25th, 2024", "Monday, 25 March 2024", "2024-Mar-25",
			"20240325", "45376", "3/25/2024 12:00 AM",
		},
		"2024-03-25T21:30:00+01:00": {
			"2024-03-25 21:30", "2024-03-25T21:30:00", "3/25/2024 9:30:00\u202fPM", "Mar 25, 2024 at 9:30 p.m.",
			"2024-03-25t20:30:00z", "2024-03-25 20:30:00 UTC", "2024-03-25T20:30:00+0000",
			"2024-03-25 15:30:00.000-05", "2024-03-26 02:00 +05:30",
			"Mon, 25 Mar 2024 20:30:00 GMT", "Mon Mar 25 21:30:00 2024",
			"Mon Mar 25 2024 21:30:00 GMT+0100 (Central European Standard Time)",
			"45376,8958333333", "1711398600", "1711398600000",
		},
		"2024-04-03T00:00:00+02:00": {"03.04.2024", "3 Apr 2024"},
		"2024-04-04T00:00:00+02:00": {"04/04/2024"},
	} {
		for _, text := range spellings {
			got, err := parser.Parse(text)
			if err != nil || got.In(parser.Zone).Format(time.RFC3339) != want {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestAnInvalidOrUnclearDateIsRefused(t *testing.T) {
	parser := osloDateParser(t)
	for _, text := range []string{
		"03/04/2024", "24-03-25", // ambiguous
		"2024-03-25 21:30 IST", "25 Mar 2024 21:30 EST", // a zone by name
		"2024-02-30", "13/13/2024", "1969-12-31", // no such date
		"2024-03-25 25:00", "2024-03-25 13:00 PM", "2024-03-25 21:30 +99:00", // no such time
		"March 2024", "2024", "30", "yesterday", "#####", // no whole date
	} {
		if got, err := parser.Parse(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
