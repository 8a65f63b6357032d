package redirector

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"github.com/maypok86/otter/v2"

	"billet/internal/follow"
	"billet/internal/link"
	"billet/internal/resolve"
)

const (
	// refusalMaxAge is how long a 404 or 410 is repeated without asking the store.
	refusalMaxAge  = time.Second
	maxMissingKeys = 50_000
	maxDetours     = 10_000
	maxSharedReads = 4096
	// entryOverhead is the heap that a cached link takes beside its key, target and options.
	entryOverhead = 240
)

// cacheTime is the time since the cache was made. It is monotonic, and a third
// the size of a time.Time.
type cacheTime = time.Duration

// unconfirmed is the readAt of a link that was read without a quorum, or is about to change. It lies
// before the cache was made, so such a link is never fresh.
const unconfirmed cacheTime = -1

// entry is a cached link.
type entry struct {
	link resolve.Link
	// Clicks are counted under the id and the owner.
	id      link.ID
	owner   unique.Handle[string]
	version int64
	readAt  cacheTime // when the read began
}

func newEntry(stored link.Link, readAt cacheTime) *entry {
	return &entry{link: resolve.NewLink(stored), id: stored.ID, owner: unique.Make(stored.Owner), version: stored.Version, readAt: readAt}
}

// lookup names a search for a link.
type lookup struct {
	name  string // the link's Ref.String
	typed uint64 // a hash of the path as the visitor typed it, perhaps with capitals that name lacks
}

// findings is the result of a read of a link, or of a key's spellings.
type findings struct {
	entry     *entry // nil if there is no such link
	spellings []string
	err       error
}

func (f findings) foundNoLink() bool { return f.entry == nil && f.err == nil }

// miss is a read that found no link.
type miss struct {
	began     cacheTime
	spellings []string
}

// sharedRead is one read of the store, for which all who want that link wait.
type sharedRead struct {
	lookup lookup // of the request that started it
	began  cacheTime
	done   chan struct{}
	findings
}

// cache holds links under their Ref.String. Keys that were not found are kept
// apart, so that a scanner cannot evict links.
type cache struct {
	created     time.Time
	links       *otter.Cache[string, *entry]
	missing     *otter.Cache[lookup, miss]
	detours     *otter.Cache[string, detour] // by domain and path
	seed        maphash.Seed
	staleBefore atomic.Int64 // a cacheTime; what was read earlier must be read again

	// mu keeps a notice from slipping in while a read finishes. Without it: the
	// read gets version 1, the notice of version 2 finds nothing to drop, and then
	// the read caches version 1, which is served for follow.MaxCacheAge.
	mu       sync.Mutex
	reads    map[string]*sharedRead
	expected expectedVersions
}

func newCache(size ByteSize) *cache {
	// The caller does a cache's upkeep, which takes less than waking another thread for it.
	runInline := func(upkeep func()) { upkeep() }
	return &cache{
		created: time.Now(),
		links: otter.Must(&otter.Options[string, *entry]{
			MaximumWeight: uint64(size),
			Weigher:       func(name string, e *entry) uint32 { return uint32(entryOverhead + len(name) + e.link.ExtraBytes()) },
			Executor:      runInline,
		}),
		missing: otter.Must(&otter.Options[lookup, miss]{
			MaximumSize:      maxMissingKeys,
			ExpiryCalculator: otter.ExpiryWriting[lookup, miss](refusalMaxAge),
			Executor:         runInline,
		}),
		detours: otter.Must(&otter.Options[string, detour]{MaximumSize: maxDetours, Executor: runInline}),
		seed:    maphash.MakeSeed(),
		reads:   map[string]*sharedRead{},
	}
}

func (c *cache) close() {
	c.links.StopAllGoroutines()
	c.missing.StopAllGoroutines()
	c.detours.StopAllGoroutines()
}

func (c *cache) timeOf(t time.Time) cacheTime { return t.Sub(c.created) }

// isFresh reports whether e may be served without asking the store.
func (c *cache) isFresh(e *entry, now time.Time) bool {
	maxAge := follow.MaxCacheAge
	// The key of a link that has ended can be used again, and a create must
	// not have to wait for a notice. Nor is there one when a link is used up.
	if e.link.Ended(now) || e.link.MaxVisits() > 0 {
		maxAge = refusalMaxAge
	}
	return c.timeOf(now)-e.readAt < maxAge && e.readAt >= cacheTime(c.staleBefore.Load())
}

// knownMissing returns the same lookup's miss, if that was a moment ago.
func (c *cache) knownMissing(l lookup, now time.Time) (_ miss, known bool) {
	m, ok := c.missing.GetIfPresent(l)
	return m, ok && c.timeOf(now)-m.began < refusalMaxAge
}

// joinRead returns the read of a link that is under way, or starts one. Whoever
// starts it is the leader, and must fill it in and call finishRead. The read is
// nil if too many are under way.
func (c *cache) joinRead(l lookup) (read *sharedRead, leader bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if read, ok := c.reads[l.name]; ok {
		return read, false
	}
	if len(c.reads) >= maxSharedReads {
		return nil, false
	}
	read = &sharedRead{lookup: l, began: c.timeOf(time.Now()), done: make(chan struct{})}
	c.reads[l.name] = read
	return read, true
}

// finishRead caches what a read found, and wakes those who wait for it.
func (c *cache) finishRead(read *sharedRead) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(read.done)
	name := read.lookup.name
	if c.reads[name] != read {
		// A notice came during the read, so what it found may be out of date.
		return
	}
	delete(c.reads, name)
	if read.err != nil {
		return
	}
	if read.entry == nil {
		c.links.Invalidate(name)
		c.missing.Set(read.lookup, miss{read.began, read.spellings})
		return
	}
	cached, ok := c.links.GetEntryQuietly(name)
	if ok && cached.Value.version > read.entry.version {
		// The answer came from a replica that lags.
		read.entry = cached.Value
		return
	}
	if c.expected.hasLater(name, read.entry.version) {
		read.entry.readAt = unconfirmed
	}
	// The name and the target share one allocation, so that comparing the name
	// also brings the target into the processor's cache.
	joined := name + read.entry.link.Target
	read.entry.link.Target = joined[len(name):]
	c.links.Set(joined[:len(name)], read.entry)
}

// Changed implements follow.Listener. It drops an older copy of the link, and any read of it under way.
func (c *cache) Changed(notice link.Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected.add(notice)
	delete(c.reads, notice.Name)
	cached, ok := c.links.GetEntryQuietly(notice.Name)
	if ok && cached.Value.version < notice.Version {
		c.links.Invalidate(notice.Name)
	}
}

// Missed implements follow.Listener. The links become stale but stay, to be served in an outage.
func (c *cache) Missed() { c.staleBefore.Store(int64(c.timeOf(time.Now()))) }
