package cassandra

import "sync"

// onlyPeriod is the period to use with a directoryCache whose entries never go out of date.
const onlyPeriod = 0

// directoryCache remembers which rows this process has written to a directory.
//
// A directory is a table that lists the partitions in use in another table, so
// that a reader can find them without a scan. With the cache, a busy partition is
// listed once, and not again with each write to it. Only the latest period, such
// as a minute or a day, is remembered. Forgetting is safe: it costs a repeated write.
type directoryCache[T comparable] struct {
	mu      sync.Mutex
	period  int64
	entries map[T]bool
}

// has reports whether entry is known to be listed for period.
func (c *directoryCache[T]) has(period int64, entry T) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return period == c.period && c.entries[entry]
}

// add records entries as listed. Call it only after their write has succeeded.
func (c *directoryCache[T]) add(period int64, entries ...T) {
	const maxEntries = 10_000
	c.mu.Lock()
	defer c.mu.Unlock()
	if period < c.period {
		return
	}
	if period > c.period || c.entries == nil || len(c.entries) > maxEntries {
		c.period = period
		c.entries = map[T]bool{}
	}
	for _, entry := range entries {
		c.entries[entry] = true
	}
}
