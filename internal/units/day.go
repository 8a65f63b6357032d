package units

import "time"

// Day counts UTC days from 1970.
type Day int32

const secondsPerDay = 24 * 60 * 60

// DayOf is the UTC day in which t falls.
func DayOf(t time.Time) Day { return Day(t.Unix() / secondsPerDay) }

// Start is the day's first moment.
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Month is the first day of the day's month.
func (d Day) Month() Day { return d - Day(d.Start().Day()-1) }
