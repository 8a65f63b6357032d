package clicks

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a small container has no zones of its own

	"billet/internal/link"
)

// Range says which visits to show, and how.
type Range struct {
	From, To time.Time // zero for the link's beginning, and for now
	ByHour   bool
	Zone     *time.Location
}

// ParseRange reads the parameters of a request, of which any may be empty. A
// date is a whole day in the zone, so a date given as to is included.
func ParseRange(from, to, by, tz string) (Range, error) {
	if by != "hour" && by != "day" && by != "" {
		return Range{}, link.Refuse(link.Invalid, "by", "must be hour or day")
	}
	zone, err := ParseZone(tz)
	if err != nil {
		return Range{}, err
	}
	r := Range{ByHour: by == "hour", Zone: zone}
	if r.From, err = r.parseBound("from", from, 0); err != nil {
		return Range{}, err
	}
	if r.To, err = r.parseBound("to", to, 1); err != nil {
		return Range{}, err
	}
	if to == "" && r.From.After(time.Now()) {
		return Range{}, link.Refuse(link.Invalid, "from", "lies in the future")
	}
	if to != "" && !r.From.Before(r.To) {
		return Range{}, link.Refuse(link.Invalid, "to", "must be after from")
	}
	return r, nil
}

// parseBound reads one end of the range. A date stands for the start of the day that is daysLater.
func (r Range) parseBound(field, text string, daysLater int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	bound, err := time.Parse(time.DateOnly, text)
	if err == nil {
		bound = r.dayStart(bound.Year(), bound.Month(), bound.Day()+daysLater).Round(time.Hour)
	} else {
		bound, err = time.Parse(time.RFC3339, restorePlus(text))
	}
	if err != nil || bound.Year() < 1971 || bound.Year() > 9000 {
		return time.Time{}, link.Refuse(link.Invalid, field, "must be a date such as 2030-12-31, or an RFC 3339 time, after 1970")
	}
	return bound, nil
}

// restorePlus repairs an offset whose plus sign was not escaped, and so arrived as a space.
func restorePlus(text string) string { return strings.Replace(text, " ", "+", 1) }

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
		return nil, link.Refuse(link.Invalid, "tz", "must be a zone such as Europe/Oslo, or an offset such as +05:30")
	}
	return zone, nil
}

// dayStart is a day's first moment in the zone.
func (r Range) dayStart(year int, month time.Month, day int) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, r.Zone)
	// Where clocks skip midnight, time.Date may give the last hour of the day before.
	if start.Hour() == 23 {
		return start.Add(time.Hour)
	}
	return start
}
