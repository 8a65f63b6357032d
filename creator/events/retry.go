package events

import (
	"math/rand/v2"
	"time"
)

// The pause after a failure doubles from the first to the last.
const firstRetry, lastRetry = time.Second, 5 * time.Minute

// retry says when to try again: an event, or a whole webhook that has been asked to slow down. The zero retry is at once.
type retry struct {
	Pause time.Duration `json:"pause"` // after the last failure
	DueAt time.Time     `json:"due_at"`
}

func (r retry) isDue(now time.Time) bool { return !r.DueAt.After(now) }

// after returns the retry that follows a failure. It waits at least as long as the receiver asked.
func (r retry) after(failure outcome, now time.Time) retry {
	// Requests that were under way together fail together, and count as one failure.
	if r.isDue(now) {
		r.Pause = min(max(firstRetry, 2*r.Pause), lastRetry)
	}
	// The jitter keeps all that failed at one moment from coming back at one moment.
	wait := max(r.Pause, failure.retryAfter)
	if dueAt := now.Add(wait + rand.N(wait/5)); dueAt.After(r.DueAt) {
		r.DueAt = dueAt
	}
	return r
}
