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

// leaseClaim is the stored state of one part of a run.
type leaseClaim struct {
	name       link.Digest
	version    int64
	holder     link.ID
	until      time.Time
	checkpoint string
	isDone     bool
}

func (c leaseClaim) encode() store.Claim {
	text := strconv.FormatInt(c.until.UnixMilli(), 10) + " " + c.checkpoint
	return store.Claim{Name: c.name, Version: c.version, Key: text, LinkID: c.holder, Settled: c.isDone, ExpiresAt: link.Now().Add(stateLife)}
}

func decodeLeaseClaim(c store.Claim, err error) (leaseClaim, error) {
	untilText, checkpoint, _ := strings.Cut(c.Key, " ")
	until, _ := strconv.ParseInt(untilText, 10, 64) // 0 for a part that nobody has begun
	return leaseClaim{name: c.Name, version: c.Version, holder: c.LinkID, until: time.UnixMilli(until), checkpoint: checkpoint, isDone: c.Settled}, err
}

// lease is this process's hold on a part, or its try for one.
type lease struct {
	store  store.Claims
	claim  leaseClaim // as it was last read or written
	holder link.ID    // that this process writes

	mu         sync.Mutex
	checkpoint string // the latest, which may not be stored yet
}

func readLease(ctx context.Context, s store.Claims, run link.ID, part int) (*lease, error) {
	claim, err := decodeLeaseClaim(store.ReadClaim(ctx, s, link.DigestOf("part", string(run[:]), strconv.Itoa(part))))
	return &lease{store: s, claim: claim, holder: link.NewID(), checkpoint: claim.checkpoint}, err
}

func (l *lease) save(checkpoint string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checkpoint = checkpoint
}

// take reports whether this process now holds the lease.
func (l *lease) take(ctx context.Context) (bool, error) {
	if time.Now().Before(l.claim.until) {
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
	l.mu.Lock()
	next := leaseClaim{name: l.claim.name, version: l.claim.version + 1, holder: l.holder, until: time.Now().Add(life), checkpoint: l.checkpoint, isDone: done}
	l.mu.Unlock()
	stored, err := decodeLeaseClaim(l.store.PutClaim(ctx, next.encode()))
	if err != nil {
		return err
	}
	if stored.holder != l.holder {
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
	return l.claim.isDone, errors.Join(workErr, err)
}
