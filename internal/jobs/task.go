package jobs

import (
	"context"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
)

// Task is work without an end, which one process at a time does. It starts from the last
// checkpoint that anyone saved, and returns only when ctx ends or it cannot go on.
type Task func(ctx context.Context, from string, save func(checkpoint string)) error

func taskID(name string) link.ID { return link.ID(link.DigestOf("task", name)) }

// Keep runs a task whenever no other process does, until ctx ends.
func (r *Runner) Keep(ctx context.Context, name string, task Task) {
	for pause := time.Duration(0); backoff.Sleep(ctx, pause) == nil; {
		pause = renewEvery
		l, err := readLease(ctx, r.store, taskID(name), 0)
		if err == nil && time.Now().Before(l.claim.until) {
			pause = min(pause, time.Until(l.claim.until))
			continue
		}
		var taken bool
		if err == nil {
			taken, err = l.take(ctx)
		}
		if taken {
			from := l.checkpoint
			_, err = l.holdDuring(ctx, func(ctx context.Context) error { return task(ctx, from, l.save) })
		}
		if err != nil && ctx.Err() == nil {
			r.failures.Inc()
		}
	}
}

// Checkpoint returns the last that was stored for a task, by any process. It is empty if there is none.
func (r *Runner) Checkpoint(ctx context.Context, name string) (string, error) {
	l, err := readLease(ctx, r.store, taskID(name), 0)
	return l.checkpoint, err
}
