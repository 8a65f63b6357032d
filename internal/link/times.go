package link

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a small container has no zones of its own
)

var utcOffset = regexp.MustCompile(`^([+-])(0\d|1[0-4]):([0-5]\d)$`)

// ParseZone reads the parameter tz. An empty one means UTC.
func ParseZone(tz string) (*time.Location, error) {
	if match := utcOffset.FindStringSubmatch(restorePlus(tz)); match != nil {
		hours, _ := strconv.Atoi(match[2])
		minutes, _ := strconv.Atoi(match[3])
		seconds := (hours*60 + minutes) * 60
		if match[1] == "-" {
			seconds = -seconds
		}
		return time.FixedZone(match[0], seconds), nil
	}
	zone, err := time.LoadLocation(tz)
	if err != nil || tz == "Local" {
		return nil, Refuse(Invalid, "tz", "must be a zone such as Europe/Oslo, or an offset such as +05:30")
	}
	return zone, nil
}

// ParseBound reads one end of a range of time: a date in zone, an RFC 3339 time, "now", or
// nothing for the zero time. A range includes the whole of a date at either end.
func ParseBound(field, text string, zone *time.Location, isEnd bool) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if IsNow(text) {
		return time.Now(), nil
	}
	bound, err := time.Parse(time.DateOnly, text)
	if err == nil {
		if isEnd {
			bound = bound.AddDate(0, 0, 1)
		}
		bound = DayStart(bound.Year(), bound.Month(), bound.Day(), zone)
	} else {
		bound, err = time.Parse(time.RFC3339, restorePlus(text))
	}
	if err != nil || bound.Year() < 1971 || bound.Year() > 9000 {
		return time.Time{}, Refuse(Invalid, field, "must be a date such as 2030-12-31, or an RFC 3339 time, after 1970; or now")
	}
	return bound, nil
}

// IsNow reports whether a time was given as the word "now".
func IsNow(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "now") }

// restorePlus repairs an offset whose plus sign was not escaped, and so arrived as a space.
func restorePlus(text string) string { return strings.Replace(text, " ", "+", 1) }

// DayStart is a day's first moment in a zone.
func DayStart(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	// Where clocks skip midnight, time.Date may give the last hour of the day before.
	if start.Hour() == 23 {
		return start.Add(time.Hour)
	}
	return start
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
