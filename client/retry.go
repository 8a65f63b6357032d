package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

// retry runs attempt until it succeeds, fails in a way that a retry cannot mend, or
// has used up the time for retries.
func (c *Client) retry(ctx context.Context, call call, attempt func() error) error {
	pauses := c.newBackoff()
	mayHaveWorked := false // whether any attempt so far may have taken effect
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		problem, isProblem := errors.AsType[*Problem](err)
		if call.isRemoval && mayHaveWorked && isProblem && problem.Code == "not_found" {
			return nil
		}
		if !hadNoEffect(err) {
			mayHaveWorked = true
		}
		isSafeToRetry := !call.notIdempotent || !mayHaveWorked
		if !isTemporary(err) || !isSafeToRetry || !pauses.wait(ctx, err) {
			return errors.Join(err, ctx.Err())
		}
	}
}

// networkError marks a request that got no complete response.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// isTemporary reports whether a retry may help.
func isTemporary(err error) bool {
	if problem, ok := errors.AsType[*Problem](err); ok {
		switch problem.Status {
		case http.StatusRequestTimeout, http.StatusTooManyRequests,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return true
		default:
			return false
		}
	}
	_, isNetworkError := errors.AsType[networkError](err)
	return isNetworkError
}

// hadNoEffect reports whether a request certainly changed nothing, because the
// server turned it away or was never reached.
func hadNoEffect(err error) bool {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status == http.StatusTooManyRequests || problem.Code == "overloaded"
	}
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && opErr.Op == "dial"
}

const (
	firstPause   = 50 * time.Millisecond
	maxDoublings = 6 // up to 3.2 seconds
	// maxRetryAfter, in seconds, keeps an absurd Retry-After from overflowing a time.Duration.
	maxRetryAfter = 1 << 20
)

// backoff spaces out the attempts of one call: exponentially, and with jitter.
type backoff struct {
	timeLeft time.Duration
	retries  int
	notice   func(time.Duration, error) // nil for none
}

func (c *Client) newBackoff() backoff { return backoff{timeLeft: c.retryFor, notice: c.beforeRetry} }

// wait sleeps before the next attempt, and longer if the cause is a Problem with
// a RetryAfter. It returns false if there is no time left, or ctx ends.
func (b *backoff) wait(ctx context.Context, cause error) bool {
	longest := firstPause << min(b.retries, maxDoublings)
	pause := longest/2 + rand.N(longest/2)
	if problem, ok := errors.AsType[*Problem](cause); ok && problem.RetryAfter > 0 {
		pause += time.Duration(min(problem.RetryAfter, maxRetryAfter)) * time.Second
	}
	if pause > b.timeLeft {
		return false
	}
	b.timeLeft -= pause
	b.retries++
	if b.notice != nil {
		b.notice(pause, cause)
	}

	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}
