package link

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

// Count is visits by people and by bots.
type Count struct {
	Clicks, Bots int64
}

// Add adds o to c.
func (c *Count) Add(o Count) { c.Clicks, c.Bots = c.Clicks+o.Clicks, c.Bots+o.Bots }

// Visits is people and bots together. It grows with every change to a ClickRow,
// so the stores use it to tell the newer of two writes.
func (c Count) Visits() int64 { return c.Clicks + c.Bots }

// ClickRow is one writer's running totals for a link, in one hour of a day. In stored format 1,
// a row covers the whole day. A writer is one in-memory counter in one redirector, so no two
// processes write the same row.
type ClickRow struct {
	Link   ID
	Day    Day
	Writer int64
	Count
	Detail []byte // in package clicks' format
}

// Period is what a ClickSum covers. The values are stored.
type Period string

// The periods.
const (
	OneDay   Period = "day"
	OneMonth Period = "month"
	AllTime  Period = "all" // its Start is 0
	// DayByHour repeats a OneDay sum, with each hour's detail kept apart. A day with one hour has none.
	DayByHour Period = "hours"
)

// ClickSum is all the writers' rows of a link, added up from Start to Through.
type ClickSum struct {
	Period  Period
	Start   Day
	Through Day
	Count
	Detail []byte
}
