package bulk

import (
	"context"
	"errors"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/backoff"
	"billet/internal/link"
)

// maxRetryWait is the longest that one link waits for its rate limit. One that would wait longer fails.
const maxRetryWait = time.Minute

// onWorkerWithRetries waits out a rate limit or a busy creator, as a client would.
func onWorkerWithRetries(ctx context.Context, queue *admission.Queue, caller auth.Principal, work func(context.Context) error) error {
	for ctx.Err() == nil {
		err := queue.OnWorker(ctx, caller, work)
		refusal, refused := errors.AsType[*link.Error](err)
		temporary := refused && (refusal.Code == link.RateLimited || refusal.Code == link.Overloaded)
		if !temporary || refusal.RetryAfter > maxRetryWait {
			return err
		}
		_ = backoff.Sleep(ctx, refusal.RetryAfter) // the loop's condition sees why it failed
	}
	return ctx.Err()
}
