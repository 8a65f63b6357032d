package units

import (
	"testing"
	"time"
)

func TestRatesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"6000/m": "6000/m", "10 / Second": "10/s", "5/hour": "5/h", "1/d": "1/d", "0": "0",
		"": "", "100": "", "0/m": "", "-1/s": "", "1/month": "",
	} {
		var r Rate
		if err := r.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && r.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, r, err, want)
		}
	}
}

func TestSpansFollowTheCalendar(t *testing.T) {
	from := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"5y": "2032-03-01 00:00:00", "6mo": "2027-09-01 00:00:00", "2W": "2027-03-15 00:00:00", "30d": "2027-03-31 00:00:00",
		"12h": "2027-03-01 12:00:00", "15m": "2027-03-01 00:15:00", "90s": "2027-03-01 00:01:30",
		"6M": "", "5": "", "-1d": "", "1.5y": "", "9999y": "",
	} {
		var s Span
		err := s.UnmarshalText([]byte(text))
		if got := s.After(from).Format(time.DateTime); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %s, %v; want %q", text, got, err, want)
		}
	}
}
