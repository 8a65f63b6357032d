// Package backoff owns the pause between two tries of something that failed.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Sleep waits for d, or returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

// Pause waits for a random time, so that rivals spread out. Its bound is 20 ms
// after the first failure, numbered 0, and doubles up to 640 ms.
func Pause(ctx context.Context, failure int) error {
	return Sleep(ctx, rand.N(20*time.Millisecond<<min(failure, 5)))
}
