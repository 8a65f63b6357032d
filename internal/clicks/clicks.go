// Package clicks owns what is stored of visits, the names that they are counted under, and adding them up.
//
// A visit is a redirect. One by a person is a click, and the rest are bots'.
// Visits go through three stages:
//
//  1. Redirectors store them as rows, with package counting. They do the same for the totals of the
//     link's owner and of the site, which are kept as if they were links (totals.go). A day that has rows is called open.
//  2. Once redirectors no longer write to a day, creators add its rows to each
//     link's sums for the day, the month and all time, and close it (sum.go).
//  3. A Reader adds the open days' rows to the sums (read.go), and an Adder does so for many links in a range (adder.go).
//
// The details of a row or a sum are a Tally (tally.go).
package clicks

import (
	"time"

	"billet/internal/units"
)

// Writable reports whether a day's rows may still be written. A redirector drops
// clicks that it has not stored within 24 hours of their day's end, so that the
// day can then be summed once and for all.
func Writable(day units.Day, now time.Time) bool { return day >= units.DayOf(now)-1 }
