package clicks

import (
	"time"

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

// Before returns the range of the same length that ends where one from from to to begins.
func (r Range) Before(from, to time.Time) Range {
	r.From, r.To = from.Add(-to.Sub(from)), from
	// Whole days stay whole across a change to or from summer time.
	if from, to = from.In(r.Zone), to.In(r.Zone); from.Hour() == to.Hour() {
		const day = 24 * time.Hour
		r.From = from.AddDate(0, 0, -int(to.Sub(from).Round(day)/day))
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
