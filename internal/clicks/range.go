package clicks

import (
	"slices"
	"time"

	"billet/internal/link"
	"billet/internal/units"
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
	zone, err := link.ParseZone(tz)
	if err != nil {
		return Range{}, err
	}
	r := Range{ByHour: by == "hour", Zone: zone}
	if r.From, err = r.parseHour("from", from, false); err != nil {
		return Range{}, err
	}
	if r.To, err = r.parseHour("to", to, true); err != nil {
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

// Before returns the period with which the one from from to to, in whole hours, is compared. It has the same
// hours of the day, as many days earlier as that one touches. Hours that are yet to come are left out of it.
func (r Range) Before(from, to time.Time) Range {
	const day = 24 * time.Hour
	days := int(r.dateOfHour(to.Add(-time.Hour)).Sub(r.dateOfHour(from))/day) + 1
	// The last 24 hours touch two dates, but are one day.
	if start, end := from.In(r.Zone), to.In(r.Zone); start.Hour() == end.Hour() && to.Sub(from) > day/2 {
		days = int(to.Sub(from).Round(day) / day)
	}
	if endOfThisHour := time.Now().Truncate(time.Hour).Add(time.Hour); to.After(endOfThisHour) {
		to = link.Later(from, endOfThisHour)
	}
	r.From, r.To = r.daysBefore(from, days), r.daysBefore(to, days)
	return r
}

// dateOfHour returns the day in the zone in which most of an hour lies, as that date's midnight in UTC.
func (r Range) dateOfHour(start time.Time) time.Time {
	year, month, day := start.Add(30*time.Minute - time.Nanosecond).In(r.Zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// daysBefore goes by the zone's clocks, so it keeps the hour across a change to or from summer time.
func (r Range) daysBefore(hour time.Time, days int) time.Time {
	// Where summer time skips midnight, a day starts at another hour than the rest.
	year, month, day := r.dateOfHour(hour).Date()
	if hour.Equal(link.DayStart(year, month, day, r.Zone).Round(time.Hour)) {
		return link.DayStart(year, month, day-days, r.Zone).Round(time.Hour)
	}
	return hour.In(r.Zone).AddDate(0, 0, -days).Round(time.Hour)
}

// endingBy gives a range without a To the end that includes now.
func (r Range) endingBy(now time.Time) Range {
	if r.To.IsZero() {
		r.To = now.Add(time.Nanosecond)
	}
	return r
}

// parseHour is link.ParseBound, with a date's start rounded, because clicks are kept by the UTC hour.
func (r Range) parseHour(field, text string, isEnd bool) (time.Time, error) {
	bound, err := link.ParseBound(field, text, r.Zone, isEnd)
	if len(text) == len(time.DateOnly) {
		bound = bound.Round(time.Hour)
	}
	return bound, err
}

// hourRange is a Range widened to whole hours, as the Numbers of Hours. Its to is not included.
type hourRange struct{ from, to int64 }

// hours takes a range that has a To.
func (r Range) hours() hourRange {
	return hourRange{max(0, r.From.Unix()/3600), nearestHour(r.To.Add(time.Hour - time.Nanosecond).Truncate(time.Hour))}
}

func (r hourRange) firstDay() units.Day { return units.Day(r.from / 24) }
func (r hourRange) lastDay() units.Day  { return units.Day((r.to - 1) / 24) }

func (r hourRange) holds(hour Hour) bool { return r.from <= hour.Number && hour.Number < r.to }

// cuts reports whether the tally has hours both inside and outside the range.
func (r hourRange) cuts(t *Tally) bool {
	if len(t.Hours) == 0 || r.holds(t.Hours[0]) && r.holds(t.Hours[len(t.Hours)-1]) {
		return false
	}
	return slices.ContainsFunc(t.Hours, r.holds)
}
