package redirector

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	quorumTimeout  = 3 * time.Second
	replicaTimeout = time.Second
)

var errNoQuorum = errors.New("the store has no quorum")

// asker is who wants a link. Finding a visitor's address takes work, and so waits until the store must be read.
type asker struct {
	req *fasthttp.RequestCtx
	// typedKey may point into the request's buffer.
	typedKey string
}

// findLink returns the link that answers to what a visitor typed, and the Ref
// that it is stored under. The entry is nil if the store is sure that there is
// none. The key may point into a request's buffer, and is not kept.
func (r *Redirector) findLink(req *fasthttp.RequestCtx, typed link.Ref, now time.Time) (*entry, link.Ref, error) {
	who := asker{req, typed.Key}
	found, err := r.fromCacheOrStore(typed, who, now)
	if found != nil || err != nil {
		return found, typed, err
	}
	for _, spelling := range link.OtherSpellings(typed.Key) {
		ref := link.Ref{Domain: typed.Domain, Key: spelling.Key}
		found, err = r.fromCacheOrStore(ref, who, now)
		if err != nil || found != nil && (!spelling.Lowered || found.link.IgnoresCase()) {
			return found, ref, err
		}
	}
	return nil, typed, nil
}

// fromCacheOrStore returns the link at ref, or nil. If the store fails, a stale
// copy is better than no answer.
func (r *Redirector) fromCacheOrStore(ref link.Ref, who asker, now time.Time) (*entry, error) {
	cached, isCached := r.cache.links.GetIfPresent(ref.String())
	if isCached && r.cache.isFresh(cached, now) {
		r.metrics.hits.Inc()
		return cached, nil
	}
	// From here on the keys outlive the request's buffer.
	ref.Key = strings.Clone(ref.Key)
	if isCached && r.quorumIsDown() {
		// The store is known to be down, so the visitor need not wait for another timeout.
		r.refreshInBackground(ref)
		r.metrics.stale.Inc()
		return cached, nil
	}
	visitor := visitorOf(who.req, r.proxies)
	loaded, err := r.load(ref, strings.Clone(who.typedKey), visitor, now)
	if err != nil && isCached {
		r.metrics.stale.Inc()
		return cached, nil
	}
	if errors.Is(err, errShed) {
		r.triage.delayRefusal(visitor)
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
		_, _ = r.load(ref, ref.Key, netip.Addr{}, time.Now()) // readStore logs a failure
	})
}

// load brings a link into the cache, with one read for any number of concurrent requests.
func (r *Redirector) load(ref link.Ref, typedKey string, visitor netip.Addr, now time.Time) (*entry, error) {
	wanted := lookup{name: ref.String(), typedKey: typedKey}
	if r.cache.isKnownMissing(wanted, now) {
		r.metrics.knownMissing.Inc()
		return nil, nil
	}
	r.metrics.misses.Inc()
	read := r.shareRead(ref, wanted, visitor)
	// A shared read that began before this request may have missed a create. Billet
	// allows a 404 to outlast a create only for a key that was just answered 404
	// as typed. A read for "Sale" also tries "sale", and its "not found" must not
	// reach a visitor who typed "sale". That visitor gets a second, later read.
	foundNothing := read.entry == nil && read.err == nil
	if foundNothing && read.lookup != wanted {
		read = r.shareRead(ref, wanted, visitor)
	}
	return read.entry, read.err
}

// shareRead joins or leads a read of ref, and returns it once it has finished.
func (r *Redirector) shareRead(ref link.Ref, wanted lookup, visitor netip.Addr) *sharedRead {
	read, leader := r.cache.joinRead(wanted)
	if read == nil {
		r.metrics.shed.Inc()
		return &sharedRead{err: errShed}
	}
	if leader {
		read.entry, read.err = r.readIfAdmitted(ref, read.began, visitor)
		r.cache.finishRead(read)
	}
	<-read.done
	return read
}

func (r *Redirector) readIfAdmitted(ref link.Ref, began cacheTime, visitor netip.Addr) (*entry, error) {
	gate := r.triage.gateFor(visitor, ref.String())
	if !gate.enter() {
		r.metrics.shed.Inc()
		return nil, errShed
	}
	admitted := time.Now()
	found, err := r.readStore(ref, began)
	took := time.Since(admitted)
	gate.leave(took)
	r.metrics.loadTime.Observe(took.Seconds())
	if err == nil {
		r.triage.noteRead(visitor, ref.String(), found != nil)
	}
	return found, err
}

// quorumIsDown reports whether both the feed and the last read of a link have failed.
func (r *Redirector) quorumIsDown() bool { return r.feed.Failing() && r.quorumFailing.Load() }

// readStore asks a quorum, and failing that any one replica. A single replica may
// lack a link that exists, so only a quorum can say that there is none.
func (r *Redirector) readStore(ref link.Ref, began cacheTime) (*entry, error) {
	// One read at a time finds out whether the quorum is back. The others need not wait for its timeout.
	if r.quorumIsDown() {
		if !r.probingQuorum.TryLock() {
			if found := r.readAnyReplica(ref); found != nil {
				return found, nil
			}
			return nil, errNoQuorum
		}
		defer r.probingQuorum.Unlock()
	}
	ctx, cancel := context.WithTimeout(context.Background(), quorumTimeout)
	defer cancel()
	stored, err := r.store.LinkForRedirect(ctx, ref)
	notFound := errors.Is(err, store.ErrNotFound)
	r.quorumFailing.Store(err != nil && !notFound)
	if err == nil {
		return newEntry(stored, began), nil
	}
	if notFound {
		return nil, nil
	}
	r.outageLog.Do(func() { r.log.Warn("cannot read links from a quorum", "error", err) })
	if found := r.readAnyReplica(ref); found != nil {
		return found, nil
	}
	return nil, err
}

// readAnyReplica returns nil if no replica answers, or the one that does lacks the link.
func (r *Redirector) readAnyReplica(ref link.Ref) *entry {
	ctx, cancel := context.WithTimeout(context.Background(), replicaTimeout)
	defer cancel()
	stored, err := r.store.LinkFromAnyReplica(ctx, ref)
	if err != nil {
		return nil
	}
	return newEntry(stored, unconfirmed)
}
