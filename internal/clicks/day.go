package clicks

import (
	"maps"
	"slices"

	"billet/internal/store"
	"billet/internal/units"
)

// DayTally is all of a link's visits on one UTC day.
type DayTally struct {
	Day units.Day
	Tally
	// Parts add up to the Tally, and let a range take some of its hours. There is one for each hour, and
	// perhaps another for the clicks that have no hourly detail. A day that cannot be split has no parts.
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
func (d *DayTally) sums() []store.ClickSum {
	sum := store.ClickSum{Period: store.OneDay, Start: d.Day, Through: d.Day, Count: d.Count(), Detail: d.Append(nil)}
	if d.Parts == nil {
		return []store.ClickSum{sum}
	}
	byHour := sum
	byHour.Period, byHour.Detail = store.DayByHour, encodeParts(d.Parts)
	return []store.ClickSum{sum, byHour}
}

// severalHours is the hourKeyOf a tally that has more than one.
const severalHours = -1

// hourKeyOf is the same for tallies that belong in the same part of a day.
func hourKeyOf(t *Tally) int64 {
	if len(t.Hours) != 1 {
		return severalHours
	}
	return t.Hours[0].Number
}

// AddUpDay takes one link's tallies of one day, and keeps those of each hour apart.
func AddUpDay(day units.Day, tallies []Tally) (DayTally, error) {
	byHour := map[int64]*tallyAdder{}
	for i := range tallies {
		key := hourKeyOf(&tallies[i])
		if byHour[key] == nil {
			byHour[key] = new(tallyAdder)
		}
		if err := byHour[key].add(&tallies[i]); err != nil {
			return DayTally{}, err
		}
	}
	var parts []Tally
	for _, key := range slices.Sorted(maps.Keys(byHour)) {
		parts = append(parts, byHour[key].tally())
	}
	whole, err := merge(parts...)
	if len(parts) == 1 {
		parts = nil
	}
	return DayTally{day, whole, parts}, err
}

func addUpEncoded(day units.Day, details [][]byte) (DayTally, error) {
	tallies := make([]Tally, len(details))
	for i, detail := range details {
		if err := tallies[i].decode(detail); err != nil {
			return DayTally{}, err
		}
	}
	return AddUpDay(day, tallies)
}

func addUpRows(rows []store.ClickRow) (DayTally, error) {
	details := make([][]byte, len(rows))
	for i, row := range rows {
		details[i] = row.Detail
	}
	return addUpEncoded(rows[0].Day, details)
}
