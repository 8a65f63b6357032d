package cassandra

import "sync"

// entered remembers what this process has put in a directory for the latest
// period, so that a busy partition is entered once and not with each write.
type entered[T comparable] struct {
	mu      sync.Mutex
	period  int64
	entries map[T]bool
}

func (e *entered[T]) has(period int64, entry T) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return period == e.period && e.entries[entry]
}

func (e *entered[T]) add(period int64, entries ...T) {
	const maxEntries = 10_000
	e.mu.Lock()
	defer e.mu.Unlock()
	if period < e.period {
		return
	}
	if period > e.period || e.entries == nil || len(e.entries) > maxEntries {
		e.period, e.entries = period, map[T]bool{}
	}
	for _, entry := range entries {
		e.entries[entry] = true
	}
}
