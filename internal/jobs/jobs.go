// Package jobs owns sharing long work among processes. A job is split into parts.
// A process takes a lease on a part, and records checkpoints while it works, so
// that no other does the same, and any can go on where a dead one stopped.
//
// A lease can be lost without its holder noticing in time, so the work must be
// safe to do twice.
package jobs

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/tracing"
)

const (
	// stateLife is how long the store remembers an unfinished run.
	stateLife = 30 * 24 * time.Hour
	// lookAgainAfter is the pause while the parts that are left are leased to others.
	lookAgainAfter = 2 * time.Second
)

// Job is some work. Processes that run a job of the same name at once share one run of it.
type Job struct {
	Name     string
	Parts    []int
	Parallel int // how many parts this process works on at once

	// Work does one part. It starts from the last checkpoint that anyone saved, which is
	// empty at first. It may call save as often as it likes, since that does not wait.
	Work func(ctx context.Context, part int, from string, save func(checkpoint string)) error
	// Finish, unless it is nil, is called once all the parts are done.
	Finish func(ctx context.Context) error
}

// RunAlone does every part from its start, without leases or checkpoints, and so writes nothing.
func (job Job) RunAlone(ctx context.Context) error {
	working, ctx := errgroup.WithContext(ctx)
	working.SetLimit(job.Parallel)
	for _, part := range job.Parts {
		working.Go(func() error { return job.Work(ctx, part, "", func(string) {}) })
	}
	return working.Wait()
}

// Runner runs jobs of one kind. It keeps their state in claims.
type Runner struct {
	store               store.Claims
	kind                string
	partsDone, failures prometheus.Counter
}

// NewRunner labels its metrics with the kind. With a nil reg it exports none.
func NewRunner(s store.Claims, kind string, reg prometheus.Registerer) *Runner {
	metrics, labels := promauto.With(reg), prometheus.Labels{"kind": kind}
	return &Runner{
		store: s, kind: kind,
		partsDone: metrics.NewCounter(prometheus.CounterOpts{
			Name: "billet_job_parts_done_total", Help: "Parts of background jobs that this process finished.", ConstLabels: labels,
		}),
		failures: metrics.NewCounter(prometheus.CounterOpts{
			Name: "billet_job_errors_total", Help: "Parts of background jobs that failed, and are left for a later try.", ConstLabels: labels,
		}),
	}
}

// Run returns once every part is done, by this process or by others. It reports whether it
// joined a run that had begun earlier. After a run has finished, the next starts afresh.
func (r *Runner) Run(ctx context.Context, job Job) (joined bool, err error) {
	run, joined, err := r.joinOrStart(ctx, job.Name)
	if err != nil {
		return false, err
	}
	for left := job.Parts; ; {
		if left, err = r.workOnFreeParts(ctx, job, run.id, left); err != nil {
			return joined, err
		}
		if len(left) == 0 {
			break
		}
		if err := backoff.Sleep(ctx, lookAgainAfter); err != nil {
			return joined, err
		}
	}
	if job.Finish != nil {
		if err := job.Finish(ctx); err != nil {
			return joined, err
		}
	}
	run.version, run.isOver = run.version+1, true
	_, err = store.ZeroIfNotFound(r.store.PutClaim(ctx, run.encode()))
	return joined, err
}

// runClaim says which run of a job is the latest.
type runClaim struct {
	name    link.Digest
	version int64
	id      link.ID // names the leases of the run's parts
	isOver  bool
}

func (c runClaim) encode() store.Claim {
	return store.Claim{Name: c.name, Version: c.version, LinkID: c.id, Settled: c.isOver, ExpiresAt: link.Now().Add(stateLife)}
}

func decodeRunClaim(c store.Claim, err error) (runClaim, error) {
	return runClaim{name: c.Name, version: c.Version, id: c.LinkID, isOver: c.Settled}, err
}

func (r *Runner) joinOrStart(ctx context.Context, jobName string) (run runClaim, joined bool, err error) {
	run, err = decodeRunClaim(store.ReadClaim(ctx, r.store, link.DigestOf("job", jobName)))
	if err != nil || run.version > 0 && !run.isOver {
		return run, true, err
	}
	ours := runClaim{name: run.name, version: run.version + 1, id: link.NewID()}
	run, err = decodeRunClaim(r.store.PutClaim(ctx, ours.encode()))
	return run, run.id != ours.id, err
}

// workOnFreeParts returns the parts that others are still working on.
func (r *Runner) workOnFreeParts(ctx context.Context, job Job, run link.ID, parts []int) (leasedToOthers []int, err error) {
	working, ctx := errgroup.WithContext(ctx)
	working.SetLimit(job.Parallel)
	var mu sync.Mutex
	for _, part := range parts {
		working.Go(func() error {
			done, err := r.workOnPart(ctx, job, run, part)
			if !done {
				mu.Lock()
				defer mu.Unlock()
				leasedToOthers = append(leasedToOthers, part)
			}
			return err
		})
	}
	err = working.Wait()
	slices.Sort(leasedToOthers)
	return leasedToOthers, err
}

func (r *Runner) workOnPart(ctx context.Context, job Job, run link.ID, part int) (done bool, err error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	l, err := readLease(ctx, r.store, run, part)
	if err != nil || l.claim.isDone {
		return err == nil, err
	}
	if taken, err := l.take(ctx); err != nil || !taken {
		return false, err
	}
	from := l.checkpoint
	working, span := tracing.Begin(ctx, "job "+r.kind, trace.SpanKindInternal)
	span.SetAttributes(attribute.Int("billet.part", part))
	done, err = l.holdDuring(working, func(ctx context.Context) error { return job.Work(ctx, part, from, l.save) })
	tracing.End(span, err)
	if done {
		r.partsDone.Inc()
	} else if err != nil && ctx.Err() == nil {
		r.failures.Inc()
	}
	return done, err
}
