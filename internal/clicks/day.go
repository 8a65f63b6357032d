package clicks

import (
	"maps"
	"slices"

	"billet/internal/link"
)

// DayTally is all of a link's visits on one UTC day.
type DayTally struct {
	Day link.Day
	Tally
	// Parts add up to the Tally, and let a range take some of its hours. Each has one hour, but for
	// one that holds what was counted without hourly detail. A day that cannot be split has no parts.
	Parts []Tally
}

// finestTallies returns the day's parts, or the whole if it has none.
func (d *DayTally) finestTallies() []Tally {
	if d.Parts == nil {
		return []Tally{d.Tally}
	}
	return d.Parts
}

// sums returns the day as it is stored once it is closed.
func (d *DayTally) sums() []link.ClickSum {
	sum := link.ClickSum{Period: link.OneDay, Start: d.Day, Through: d.Day, Count: d.Count(), Detail: d.Append(nil)}
	if d.Parts == nil {
		return []link.ClickSum{sum}
	}
	byHour := sum
	byHour.Period, byHour.Detail = link.DayByHour, encodeParts(d.Parts)
	return []link.ClickSum{sum, byHour}
}

// dayAdder adds up one day's tallies, and keeps those of each hour apart. The key is the hour's number.
type dayAdder map[int64]*tallyAdder

// severalHours is the key in a dayAdder of the tallies that have more than one.
const severalHours = -1

func (d dayAdder) add(t *Tally) error {
	var key int64 = severalHours
	if len(t.Hours) == 1 {
		key = t.Hours[0].Number
	}
	if d[key] == nil {
		d[key] = new(tallyAdder)
	}
	return d[key].add(t)
}

func (d dayAdder) tally(day link.Day) (DayTally, error) {
	var parts []Tally
	for _, key := range slices.Sorted(maps.Keys(d)) {
		parts = append(parts, d[key].tally())
	}
	whole, err := merge(parts...)
	if len(parts) == 1 {
		parts = nil
	}
	return DayTally{day, whole, parts}, err
}

// AddUpDay takes one link's tallies of one day.
func AddUpDay(day link.Day, tallies []Tally) (DayTally, error) {
	adder := dayAdder{}
	for i := range tallies {
		if err := adder.add(&tallies[i]); err != nil {
			return DayTally{}, err
		}
	}
	return adder.tally(day)
}

// addUpRows is AddUpDay for rows.
func addUpRows(rows []link.ClickRow) (DayTally, error) {
	tallies := make([]Tally, len(rows))
	for i, row := range rows {
		if err := tallies[i].decode(row.Detail); err != nil {
			return DayTally{}, err
		}
	}
	return AddUpDay(rows[0].Day, tallies)
}
