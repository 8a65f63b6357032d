package links

import (
	"context"
	"sync"

	"billet/internal/link"
)

// rowLocks lets one request at a time in this creator write to a row. Correctness
// does not depend on it, but progress does: Cassandra's default Paxos collapses
// when a hundred transactions race on a row, and copes with one from each creator.
//
// To avoid deadlock, locks are taken in this order: idempotency claim, reuse claim, link.
type rowLocks struct {
	mu    sync.Mutex
	locks map[link.Digest]*rowLock
}

type rowLock struct {
	held  chan struct{} // a mutex that a context can stop waiting for
	users int           // the holder and the waiters; guarded by rowLocks.mu
}

// linkLockName names the lock of a link's row. A claim's lock has the claim's own name.
func linkLockName(ref link.Ref) link.Digest { return link.DigestOf("link", ref.String()) }

// Do runs write while it holds the named lock. It tells write whether another
// request had the lock first, in which case the row may have changed.
func (r *rowLocks) Do(ctx context.Context, name link.Digest, write func(waited bool) error) error {
	lock, inUse := r.use(name)
	defer r.stopUsing(name, lock)
	select {
	case lock.held <- struct{}{}:
		defer func() { <-lock.held }()
		return write(inUse)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// DoUnlessDone is Do, unless isDone finds that the work has been done. It asks
// once before taking the lock, so that repeats do not queue, and again after a wait.
func (r *rowLocks) DoUnlessDone(ctx context.Context, name link.Digest, isDone func() (bool, error), write func() error) error {
	done, err := isDone()
	if done || err != nil {
		return err
	}
	return r.Do(ctx, name, func(waited bool) error {
		if waited {
			done, err := isDone()
			if done || err != nil {
				return err
			}
		}
		return write()
	})
}

func (r *rowLocks) use(name link.Digest) (lock *rowLock, inUse bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lock, inUse = r.locks[name]
	if !inUse {
		if r.locks == nil {
			r.locks = map[link.Digest]*rowLock{}
		}
		lock = &rowLock{held: make(chan struct{}, 1)}
		r.locks[name] = lock
	}
	lock.users++
	return lock, inUse
}

func (r *rowLocks) stopUsing(name link.Digest, lock *rowLock) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lock.users--
	if lock.users == 0 {
		delete(r.locks, name)
	}
}
