package redirector

import (
	"context"
	"errors"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	quorumTimeout  = 3 * time.Second
	replicaTimeout = time.Second
)

var errTooManyLoads = errors.New("too many reads of the store are under way")

// find returns the link that answers to a key and where it is stored, or nil if
// the store is sure that there is none. The key may point into a request's
// buffer, and is not kept.
func (r *Redirector) find(ref link.Ref, now time.Time) (*entry, link.Ref, error) {
	asked := ref.Key
	e, err := r.get(ref, asked, now)
	if e != nil || err != nil {
		return e, ref, err
	}
	// Phones capitalise. Generated keys differ by case, so only a chosen one answers.
	if ref.Key = strings.ToLower(asked); ref.Key == asked {
		return nil, ref, nil
	}
	if e, err = r.get(ref, asked, now); e != nil && !e.anyCase {
		e = nil
	}
	return e, ref, err
}

// get returns the link stored under ref, for a visitor who typed asked.
func (r *Redirector) get(ref link.Ref, asked string, now time.Time) (*entry, error) {
	held, ok := r.cache.links.GetIfPresent(ref.String())
	if ok && r.cache.fresh(held, now) {
		r.metrics.hits.Inc()
		return held, nil
	}
	ref.Key, asked = strings.Clone(ref.Key), strings.Clone(asked)
	if ok && r.feed.Failing() && r.noQuorum.Load() {
		// The store is away, and a cached link must not wait to be told so.
		r.probe(ref)
	} else if e, err := r.load(ref, asked, now); err == nil || !ok {
		return e, err
	}
	r.metrics.stale.Inc()
	return held, nil
}

// probe loads a link in the background, one at a time, to notice a quorum that
// returns before the follower has.
func (r *Redirector) probe(ref link.Ref) {
	if r.probing.CompareAndSwap(false, true) {
		r.probes.Go(func() {
			defer r.probing.Store(false)
			_, _ = r.load(ref, ref.Key, time.Now()) // read has logged a failure
		})
	}
}

// load reads the store once for any number of concurrent misses.
func (r *Redirector) load(ref link.Ref, asked string, now time.Time) (*entry, error) {
	m := miss{ref.String(), asked}
	if r.cache.missed(m, now) {
		r.metrics.knownMisses.Inc()
		return nil, nil
	}
	r.metrics.misses.Inc()
	for late := true; ; late = false {
		f, pilot := r.cache.board(m)
		if f == nil {
			return nil, errTooManyLoads
		}
		if pilot {
			began := r.cache.clock(time.Now())
			f.entry, f.err = r.read(ref, began)
			r.cache.land(m.name, f, began)
		}
		<-f.done
		// A flight that left before this visitor came may have missed a create
		// that has since returned. Only the spelling that it was sent for may
		// be refused on its word.
		if f.entry != nil || f.err != nil || f.asked == asked || !late {
			return f.entry, f.err
		}
	}
}

// read asks a quorum, and failing that any replica, whose "no" proves nothing.
func (r *Redirector) read(ref link.Ref, began time.Duration) (*entry, error) {
	defer func() { r.metrics.loads.Observe((r.cache.clock(time.Now()) - began).Seconds()) }()
	ctx, cancel := context.WithTimeout(context.Background(), quorumTimeout)
	defer cancel()
	l, err := r.store.LinkForRedirect(ctx, ref)
	r.noQuorum.Store(err != nil && !errors.Is(err, store.ErrNotFound))
	if err == nil {
		return newEntry(l, began), nil
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	r.faultLog.Do(func() { r.log.Warn("cannot read links from a quorum", "error", err) })

	ctx, cancel = context.WithTimeout(context.Background(), replicaTimeout)
	defer cancel()
	if l, replicaErr := r.store.LinkFromAnyReplica(ctx, ref); replicaErr == nil {
		e := newEntry(l, began)
		e.unconfirmed = true
		return e, nil
	}
	return nil, err
}
