// Package backoff owns the waits between retries, which end early with their context.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstLimit   = 20 * time.Millisecond
	maxDoublings = 5 // up to 640 ms
)

// Sleep waits for the duration. If the context ends first, it returns the context's error.
func Sleep(ctx context.Context, duration time.Duration) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

// Pause waits before a retry. The wait is random, so that callers who collided do
// not retry together. It is at most 20 ms after attempt 0, and that limit doubles
// with each attempt, up to 640 ms.
func Pause(ctx context.Context, attempt int) error {
	limit := firstLimit << min(attempt, maxDoublings)
	return Sleep(ctx, rand.N(limit))
}
