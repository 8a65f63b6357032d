package clicks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a small container has no zones of its own

	"billet/internal/link"
)

// maxPoints bounds a series: over two years of hours, or fifty of days.
const maxPoints = 20_000

// Range says which visits to show, and how.
type Range struct {
	From, To time.Time // zero for the link's beginning, and for now
	ByHour   bool
	Zone     *time.Location
}

var offsetShape = regexp.MustCompile(`^([ +-])(0\d|1[0-4]):([0-5]\d)$`)

// ParseRange reads the parameters of a request, of which any may be empty. A
// date is a whole day in the zone, so the day that to names is included.
func ParseRange(from, to, by, tz string) (r Range, err error) {
	if r.ByHour = by == "hour"; !r.ByHour && by != "day" && by != "" {
		return r, link.Refuse(link.Invalid, "by", "must be hour or day")
	}
	if r.Zone, err = ParseZone(tz); err != nil {
		return r, err
	}
	moment := func(field, text string, days int) (time.Time, error) {
		t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
		if date, dateErr := time.Parse(time.DateOnly, text); dateErr == nil {
			t, err = r.dayStart(date.Year(), date.Month(), date.Day()+days).Round(time.Hour), nil
		}
		if text != "" && (err != nil || t.Year() < 1971 || t.Year() > 9000) {
			return t, link.Refuse(link.Invalid, field, "must be a date such as 2030-12-31, or an RFC 3339 time, after 1970")
		}
		return t, nil
	}
	if r.From, err = moment("from", from, 0); err != nil {
		return r, err
	}
	if r.To, err = moment("to", to, 1); err != nil {
		return r, err
	}
	if r.From.After(time.Now()) && to == "" {
		return r, link.Refuse(link.Invalid, "from", "lies in the future")
	}
	if to != "" && !r.From.Before(r.To) {
		return r, link.Refuse(link.Invalid, "to", "must be after from")
	}
	return r, nil
}

// ParseZone reads the parameter tz. Nothing is UTC.
func ParseZone(tz string) (*time.Location, error) {
	// A plus sign that was not escaped arrives as a space.
	if m := offsetShape.FindStringSubmatch(tz); m != nil {
		hours, _ := strconv.Atoi(m[2])
		minutes, _ := strconv.Atoi(m[3])
		seconds := (hours*60 + minutes) * 60
		if m[1] == "-" {
			seconds = -seconds
		}
		return time.FixedZone(strings.Replace(tz, " ", "+", 1), seconds), nil
	}
	zone, err := time.LoadLocation(tz)
	if err != nil || tz == "Local" {
		return nil, link.Refuse(link.Invalid, "tz", "must be a zone such as Europe/Oslo, or an offset such as +05:30")
	}
	return zone, nil
}

// dayStart is a day's first moment in the zone. Where clocks skip midnight,
// time.Date may give an hour of the day before.
func (r Range) dayStart(year int, month time.Month, day int) time.Time {
	t := time.Date(year, month, day, 0, 0, 0, 0, r.Zone)
	if t.Hour() == 23 {
		return t.Add(time.Hour)
	}
	return t
}

// Point is the visits in the hour or day that begins at Start.
type Point struct {
	Start time.Time
	link.Count
}

// series sorts hours into points. Visits are kept by UTC hour, so a day in a
// zone such as India's begins at the whole hour nearest to its midnight.
type series struct {
	from, to time.Time
	points   []Point
	starts   []int64 // each point's first hour
	total    link.Count
}

func hourOf(t time.Time) int64 { return t.Round(time.Hour).Unix() / 3600 }

func newSeries(r Range, beginning time.Time) (*series, error) {
	from, to := r.From, r.To
	if to.IsZero() {
		to = time.Now().Add(time.Nanosecond)
	}
	if from.IsZero() {
		from = beginning
	}
	s := &series{from: from.Truncate(time.Hour).In(r.Zone), to: to.Add(time.Hour - 1).Truncate(time.Hour).In(r.Zone)}
	if !s.from.Before(s.to) {
		s.from = s.to
		return s, nil
	}
	year, month, day := s.from.Add(30*time.Minute - 1).Date()
	for i := 0; ; i++ {
		start := s.from.Add(time.Duration(i) * time.Hour)
		if !r.ByHour {
			start = r.dayStart(year, month, day+i)
		}
		if hourOf(start) >= hourOf(s.to) {
			return s, nil
		}
		if i == maxPoints {
			return nil, link.Refuse(link.OverLimit, "from", "the range has more than %d points; shorten it, or go by day", maxPoints)
		}
		s.points, s.starts = append(s.points, Point{Start: start}), append(s.starts, hourOf(start))
	}
}

func (s *series) add(hours []Hour) {
	from, to := hourOf(s.from), hourOf(s.to)
	for _, h := range hours {
		if h.Number < from || h.Number >= to {
			continue
		}
		i, found := slices.BinarySearch(s.starts, h.Number)
		if !found {
			i = max(0, i-1)
		}
		s.points[i].Add(h.Count)
		s.total.Add(h.Count)
	}
}
