package checkup

import (
	"cmp"
	"slices"
	"time"
)

// maxSkew is how far apart the clocks may be for changes and events to arrive as promised.
const maxSkew = 2 * time.Second

// Clock is how far another machine's clock is ahead of this one's: somewhere from Least to Most.
type Clock struct {
	Of          string
	Least, Most time.Duration
}

// ClockOf takes a time that a machine has just told, in answer to a question that was sent at askedAt.
func ClockOf(machine string, told, askedAt time.Time) Clock {
	return Clock{machine, time.Until(told), told.Sub(askedAt)}
}

// CompareClocks judges the two that are furthest apart, of these and this machine's.
func CompareClocks(others []Clock) Finding {
	if len(others) == 0 {
		return Clocks.Is(Unchecked, "no other machine told its time")
	}
	clocks := append([]Clock{{Of: "this machine"}}, others...)
	byLeast := func(a, b Clock) int { return cmp.Compare(a.Least, b.Least) }
	byMost := func(a, b Clock) int { return cmp.Compare(a.Most, b.Most) }
	ahead, behind := slices.MaxFunc(clocks, byLeast), slices.MinFunc(clocks, byMost)
	if skew := ahead.Least - behind.Most; skew > maxSkew {
		return Clocks.Is(Wrong, "%s is %v ahead of %s, and over %v can delay edits and lose events; run NTP on every machine",
			ahead.Of, skew.Round(100*time.Millisecond), behind.Of, maxSkew)
	}
	if slices.MaxFunc(clocks, byMost).Most-slices.MinFunc(clocks, byLeast).Least > maxSkew {
		return Clocks.Is(Unchecked, "the answers were too slow to show that they agree within %v, so try again", maxSkew)
	}
	return Clocks.Is(OK, "this machine and the %d that told their time agree within %v", len(others), maxSkew)
}
