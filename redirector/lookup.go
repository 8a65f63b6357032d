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

var errTooManyReads = errors.New("too many reads of the store are under way")

// findLink returns the link that answers to what a visitor typed, and the Ref
// that it is stored under. The entry is nil if the store is sure that there is
// none. The key may point into a request's buffer, and is not kept.
func (r *Redirector) findLink(typed link.Ref, now time.Time) (*entry, link.Ref, error) {
	found, err := r.fromCacheOrStore(typed, typed.Key, now)
	if found != nil || err != nil {
		return found, typed, err
	}
	for _, spelling := range link.OtherSpellings(typed.Key) {
		ref := link.Ref{Domain: typed.Domain, Key: spelling.Key}
		found, err = r.fromCacheOrStore(ref, typed.Key, now)
		if err != nil || found != nil && (!spelling.Lowered || found.link.IgnoresCase()) {
			return found, ref, err
		}
	}
	return nil, typed, nil
}

// fromCacheOrStore returns the link at ref, or nil. If the store fails, a stale
// copy is better than no answer.
func (r *Redirector) fromCacheOrStore(ref link.Ref, typedKey string, now time.Time) (*entry, error) {
	cached, isCached := r.cache.links.GetIfPresent(ref.String())
	if isCached && r.cache.isFresh(cached, now) {
		r.metrics.hits.Inc()
		return cached, nil
	}
	// From here on the keys outlive the request's buffer.
	ref.Key, typedKey = strings.Clone(ref.Key), strings.Clone(typedKey)
	if isCached && r.feed.Failing() && r.quorumFailing.Load() {
		// The store is known to be down, so the visitor need not wait for another timeout.
		r.refreshInBackground(ref)
		r.metrics.stale.Inc()
		return cached, nil
	}
	loaded, err := r.load(ref, typedKey, now)
	if err != nil && isCached {
		r.metrics.stale.Inc()
		return cached, nil
	}
	return loaded, err
}

// refreshInBackground loads one link at a time, to notice that the quorum is
// back even while the feed still fails.
func (r *Redirector) refreshInBackground(ref link.Ref) {
	if !r.refreshing.CompareAndSwap(false, true) {
		return
	}
	r.refreshes.Go(func() {
		defer r.refreshing.Store(false)
		_, _ = r.load(ref, ref.Key, time.Now()) // readStore logs a failure
	})
}

// load brings a link into the cache, with one read for any number of concurrent requests.
func (r *Redirector) load(ref link.Ref, typedKey string, now time.Time) (*entry, error) {
	wanted := lookup{name: ref.String(), typedKey: typedKey}
	if r.cache.isKnownMissing(wanted, now) {
		r.metrics.knownMissing.Inc()
		return nil, nil
	}
	r.metrics.misses.Inc()
	read := r.shareRead(ref, wanted)
	// A shared read that began before this request may have missed a create. Billet
	// allows a 404 to outlast a create only for a key that was just answered 404
	// as typed. A read for "Sale" also tries "sale", and its "not found" must not
	// reach a visitor who typed "sale". That visitor gets a second, later read.
	foundNothing := read.entry == nil && read.err == nil
	if foundNothing && read.lookup != wanted {
		read = r.shareRead(ref, wanted)
	}
	return read.entry, read.err
}

// shareRead joins or leads a read of ref, and returns it once it has finished.
func (r *Redirector) shareRead(ref link.Ref, wanted lookup) *sharedRead {
	read, leader := r.cache.joinRead(wanted)
	if read == nil {
		return &sharedRead{err: errTooManyReads}
	}
	if leader {
		read.entry, read.err = r.readStore(ref, read.began)
		r.metrics.loadTime.Observe((r.cache.timeOf(time.Now()) - read.began).Seconds())
		r.cache.finishRead(read)
	}
	<-read.done
	return read
}

// readStore asks a quorum, and failing that any one replica. A single replica may
// lack a link that exists, so only a quorum can say that there is none.
func (r *Redirector) readStore(ref link.Ref, began cacheTime) (*entry, error) {
	ctx, cancel := context.WithTimeout(context.Background(), quorumTimeout)
	defer cancel()
	stored, quorumErr := r.store.LinkForRedirect(ctx, ref)
	notFound := errors.Is(quorumErr, store.ErrNotFound)
	r.quorumFailing.Store(quorumErr != nil && !notFound)
	if quorumErr == nil {
		return newEntry(stored, began), nil
	}
	if notFound {
		return nil, nil
	}
	r.outageLog.Do(func() { r.log.Warn("cannot read links from a quorum", "error", quorumErr) })

	ctx, cancel = context.WithTimeout(context.Background(), replicaTimeout)
	defer cancel()
	stored, err := r.store.LinkFromAnyReplica(ctx, ref)
	if err != nil {
		return nil, quorumErr
	}
	return newEntry(stored, unconfirmed), nil
}
