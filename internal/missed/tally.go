// Package missed owns finding the unknown keys that visitors ask for most, in bounded memory.
// Each redirector keeps a tally of its day, and overwrites its own row in the store with the top of it.
package missed

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"billet/internal/store"
)

const (
	// maxSeenOnce is the size of one generation of keys that were asked for once.
	maxSeenOnce = 32 << 10
	// maxRepeated is how many keys a tally counts. Any that has more than one in maxRepeated of the repeats is among them.
	maxRepeated = 1000
	// maxStored is how many of those go to the store.
	maxStored = 200
)

// tally counts a key from the second time that it is asked for. Until then it holds only a hash, since the key
// may be a mistyped secret. So a scan of random keys passes through the hashes, and displaces no key that is counted.
//
// Among the counted keys, it makes room as the Misra-Gries algorithm does. A count is never too high.
type tally struct {
	seed            maphash.Seed
	once, onceOlder map[uint64]struct{}
	repeated        map[string]*count
}

type count struct {
	visits int64
	credit int64 // a key loses one whenever another finds no room, and goes when it has none
}

func newTally() *tally {
	return &tally{seed: maphash.MakeSeed(), once: map[uint64]struct{}{}, repeated: map[string]*count{}}
}

// add reports whether any count changed. The name may point into a request's buffer, and is not kept.
func (t *tally) add(name string) (changed bool) {
	if c, isCounted := t.repeated[name]; isCounted {
		c.visits++
		c.credit++
		return true
	}
	if !t.wasSeen(maphash.String(t.seed, name)) {
		return false
	}
	if len(t.repeated) < maxRepeated {
		t.repeated[strings.Clone(name)] = &count{visits: 2, credit: 1}
		return true
	}
	maps.DeleteFunc(t.repeated, func(_ string, c *count) bool {
		c.credit--
		return c.credit == 0
	})
	return false
}

// wasSeen remembers a hash, or forgets it if it had it. Forgetting keeps a first visit from being counted twice.
func (t *tally) wasSeen(hash uint64) bool {
	for _, generation := range []map[uint64]struct{}{t.once, t.onceOlder} {
		if _, found := generation[hash]; found {
			delete(generation, hash)
			return true
		}
	}
	if len(t.once) == maxSeenOnce {
		t.once, t.onceOlder = map[uint64]struct{}{}, t.once
	}
	t.once[hash] = struct{}{}
	return false
}

// top is what goes to the store.
func (t *tally) top() store.Misses {
	all, top := store.Misses{}, store.Misses{}
	for name, c := range t.repeated {
		all[name] = c.visits
	}
	for _, name := range MostVisitedFirst(all)[:min(len(all), maxStored)] {
		top[name] = all[name]
	}
	return top
}

// MostVisitedFirst returns the names in m. Those with as many visits are in the order of their names.
func MostVisitedFirst(m store.Misses) []string {
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(cmp.Compare(m[b], m[a]), strings.Compare(a, b)) })
}
