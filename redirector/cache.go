package redirector

import (
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"github.com/maypok86/otter/v2"

	"billet/internal/feed"
	"billet/internal/link"
)

const (
	// refusalLife is how long a 404 or 410 is repeated without asking the store.
	refusalLife = time.Second
	maxMisses   = 50_000
	// entryOverhead is the heap that a link takes beside its key and target.
	entryOverhead = 240
)

// entry is what a redirect needs of a link.
type entry struct {
	url     string
	id      link.ID
	owner   unique.Handle[string]
	window  link.Window
	version int64
	// loaded is when the read began, on the cache's clock.
	loaded time.Duration
	// verdict is the generation of the last rules checked, with "blocked" in its low bit.
	verdict atomic.Uint64

	status       int16
	forwardQuery bool
	anyCase      bool
	withdrawn    bool // deleted or disabled
	unconfirmed  bool // read without a quorum
}

func newEntry(l link.Link, loaded time.Duration) *entry {
	return &entry{
		url: l.URL, id: l.ID, owner: unique.Make(l.Owner), window: l.Window(), version: l.Version, loaded: loaded, status: int16(l.Status),
		forwardQuery: l.ForwardQuery, anyCase: !l.Generated(), withdrawn: l.Deleted || l.Disabled != link.Enabled,
	}
}

func (e *entry) state(now time.Time) link.State {
	if e.withdrawn {
		return link.Disabled
	}
	return e.window.State(now)
}

// blocked checks the target once for each change of the rules.
func (e *entry) blocked(rules *link.Site) bool {
	verdict := e.verdict.Load()
	if verdict>>1 != rules.Generation()>>1 {
		verdict = rules.Generation() &^ 1
		if _, blocked := rules.Block(e.url); blocked {
			verdict |= 1
		}
		e.verdict.Store(verdict)
	}
	return verdict&1 == 1
}

// flight is a read of the store that all who miss on its key share.
type flight struct {
	asked string // the key as the first of them spelt it
	done  chan struct{}
	entry *entry // nil if there is no such link
	err   error
}

// miss is a key that the store lacked when a visitor asked for it, or for it in capitals.
type miss struct{ name, asked string }

// cache holds links under their Ref.String. Misses are kept apart, so that a
// scanner cannot evict links.
type cache struct {
	epoch     time.Time
	links     *otter.Cache[string, *entry]
	misses    *otter.Cache[miss, time.Duration] // when the read began
	distrusts atomic.Int64                      // what was loaded before this is stale

	// mu orders a flight's landing and a notice. Without it: the flight reads
	// version 1, the notice of version 2 finds nothing to drop, and then the
	// flight stores version 1, which is served until the backstop.
	mu      sync.Mutex
	flights map[string]*flight
}

func newCache(size ByteSize) *cache {
	return &cache{
		epoch: time.Now(),
		links: otter.Must(&otter.Options[string, *entry]{
			MaximumWeight: uint64(size),
			Executor:      inline,
			Weigher:       func(name string, e *entry) uint32 { return uint32(entryOverhead + len(name) + len(e.url)) },
		}),
		misses: otter.Must(&otter.Options[miss, time.Duration]{
			MaximumSize:      maxMisses,
			ExpiryCalculator: otter.ExpiryWriting[miss, time.Duration](refusalLife),
			Executor:         inline,
		}),
		flights: map[string]*flight{},
	}
}

// inline has the caller do a cache's upkeep, which takes less than waking another thread for it.
func inline(upkeep func()) { upkeep() }

func (c *cache) close() {
	c.links.StopAllGoroutines()
	c.misses.StopAllGoroutines()
}

// clock is monotonic, and smaller to keep than a time.Time.
func (c *cache) clock(now time.Time) time.Duration { return now.Sub(c.epoch) }

func (c *cache) fresh(e *entry, now time.Time) bool {
	life := feed.MaxCacheAge
	// The key of a link that has ended can be used again, and a create must
	// not have to wait for a notice.
	if e.withdrawn || e.window.Expires != 0 && e.window.State(now) == link.Expired {
		life = refusalLife
	}
	return c.clock(now)-e.loaded < life && int64(e.loaded) >= c.distrusts.Load() && !e.unconfirmed
}

func (c *cache) missed(m miss, now time.Time) bool {
	read, ok := c.misses.GetIfPresent(m)
	return ok && c.clock(now)-read < refusalLife
}

// board joins the flight for m's key, or starts one that the caller must land.
// It returns nil if there are too many.
func (c *cache) board(m miss) (f *flight, pilot bool) {
	const maxFlights = 4096
	c.mu.Lock()
	defer c.mu.Unlock()
	if f, ok := c.flights[m.name]; ok || len(c.flights) >= maxFlights {
		return f, false
	}
	f = &flight{asked: m.asked, done: make(chan struct{})}
	c.flights[m.name] = f
	return f, true
}

// land keeps what a flight found, unless a notice came while it was out.
func (c *cache) land(name string, f *flight, began time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(f.done)
	if c.flights[name] != f {
		return
	}
	delete(c.flights, name)
	switch held, ok := c.links.GetEntryQuietly(name); {
	case f.err != nil:
	case f.entry == nil:
		c.links.Invalidate(name)
		c.misses.Set(miss{name, f.asked}, began)
	case ok && held.Value.version > f.entry.version:
		f.entry = held.Value
	default:
		// Side by side, the key's comparison fetches the target from memory too.
		joined := name + f.entry.url
		f.entry.url = joined[len(name):]
		c.links.Set(joined[:len(name)], f.entry)
	}
}

// Changed implements feed.Listener.
func (c *cache) Changed(name string, version int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.flights, name)
	if held, ok := c.links.GetEntryQuietly(name); ok && held.Value.version < version {
		c.links.Invalidate(name)
	}
}

// Missed implements feed.Listener. The links stay, to be served in an outage.
func (c *cache) Missed() { c.distrusts.Store(int64(c.clock(time.Now()))) }
