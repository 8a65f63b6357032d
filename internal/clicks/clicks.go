// Package clicks owns counting visits, telling what kind each was, and adding
// them up. It keeps no visitor's address.
//
// A visit is a redirect. One by a person is a click, and the rest are bots'.
// Visits go through three stages:
//
//  1. A redirector's Counter adds each to an accumulator in memory, one for each
//     link and hour (counter.go, accumulator.go). It does the same for the totals
//     of the link's owner and of the site, which are kept as if they were links (totals.go).
//  2. Every few seconds it flushes: each accumulator overwrites its own row in the
//     store with its running totals (flush.go). A day that has rows is called open.
//  3. Once redirectors no longer write to a day, creators add its rows to each
//     link's sums for the day, the month and all time, and close it (sum.go).
//
// A Reader adds the open days' rows to the sums (read.go, stats.go). The details of
// a row or a sum are a Tally (tally.go).
package clicks

import (
	"time"

	"billet/internal/units"
)

// writable reports whether a day's rows may still be written. A redirector drops
// clicks that it has not stored within 24 hours of their day's end, so that the
// day can then be summed once and for all.
func writable(day units.Day, now time.Time) bool { return day >= units.DayOf(now)-1 }
