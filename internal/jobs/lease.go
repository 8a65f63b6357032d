package jobs

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// leaseLife is how long a part stays with a process that has died.
	leaseLife = 20 * time.Second
	// renewEvery is also how often the checkpoint is stored.
	renewEvery = 5 * time.Second
)

var errLeaseLost = errors.New("another process has taken over the part")

// lease is the state of one part of a run. In its claim, LinkID is the holder, Settled
// means done, and Key is the end of the lease in Unix milliseconds, a space and the checkpoint.
type lease struct {
	store  store.Claims
	claim  store.Claim
	until  time.Time
	holder link.ID // that this process writes

	mu         sync.Mutex
	checkpoint string
}

func readLease(ctx context.Context, s store.Claims, run link.ID, part int) (*lease, error) {
	name := link.DigestOf("part", string(run[:]), strconv.Itoa(part))
	claim, err := store.ZeroIfNotFound(s.Claim(ctx, name))
	claim.Name = name
	untilText, checkpoint, _ := strings.Cut(claim.Key, " ")
	until, _ := strconv.ParseInt(untilText, 10, 64) // 0 for a part that nobody has begun
	return &lease{store: s, claim: claim, until: time.UnixMilli(until), holder: link.NewID(), checkpoint: checkpoint}, err
}

func (l *lease) isDone() bool { return l.claim.Settled }

func (l *lease) save(checkpoint string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checkpoint = checkpoint
}

// take reports whether this process now holds the lease.
func (l *lease) take(ctx context.Context) (bool, error) {
	if time.Now().Before(l.until) {
		return false, nil
	}
	err := l.write(ctx, leaseLife, false)
	if errors.Is(err, errLeaseLost) {
		return false, nil
	}
	return err == nil, err
}

// write stores the checkpoint, and makes the lease last for life from now. It goes on
// if ctx is cancelled, because a write of unknown outcome would leave the lease held by nobody.
func (l *lease) write(ctx context.Context, life time.Duration, done bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewEvery)
	defer cancel()
	next := store.Claim{Name: l.claim.Name, Version: l.claim.Version + 1, LinkID: l.holder, Settled: done, ExpiresAt: link.Now().Add(stateLife)}
	l.mu.Lock()
	next.Key = strconv.FormatInt(time.Now().Add(life).UnixMilli(), 10) + " " + l.checkpoint
	l.mu.Unlock()
	stored, err := l.store.PutClaim(ctx, next)
	if err != nil {
		return err
	}
	if stored.LinkID != l.holder {
		return errLeaseLost
	}
	l.claim = stored
	return nil
}

// holdDuring renews the lease while work runs, and then gives it up, so that after
// an interruption the next process need not wait. Losing the lease is no error.
func (l *lease) holdDuring(ctx context.Context, work func(context.Context) error) (done bool, err error) {
	working, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for backoff.Sleep(working, renewEvery) == nil {
			// After any other error the lease still lasts for some more tries.
			if err := l.write(working, leaseLife, false); errors.Is(err, errLeaseLost) {
				stop(err)
			}
		}
	})
	workErr := work(working)
	stop(nil)
	renewing.Wait()

	if errors.Is(context.Cause(working), errLeaseLost) {
		return false, nil
	}
	err = l.write(ctx, 0, workErr == nil)
	if errors.Is(err, errLeaseLost) {
		return false, workErr
	}
	return l.isDone(), errors.Join(workErr, err)
}
