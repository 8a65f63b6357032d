package bulk

import (
	"context"
	"encoding/binary"
	"sync"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// These are what an import keeps count of. Each takes bounded memory, however large the file.

// minuteCounts counts links by the minute of their creation. Each minute is one
// partition of the index, and a file may give millions of links the same minute.
// Several minutes share a counter, so a count can only be too high.
type minuteCounts [1 << 16]uint32

// add counts a link, and reports whether its minute still had room for it.
func (c *minuteCounts) add(created time.Time) bool {
	const maxPerMinute = 60_000 // what the index is sized for
	// The prime keeps dates without times from all falling on a few counters.
	count := &c[created.Unix()/60%65521]
	if *count == maxPerMinute {
		return false
	}
	*count++
	return true
}

// plannedWrites remembers what a dry run would have written so far, so that it
// notices a key that the file has twice. When it is full, it remembers no more.
type plannedWrites struct {
	mu       sync.Mutex
	contents map[uint64]uint64 // by name; both are the first half of a digest
}

// add reports whether this is the first write to name, and whether content is that of the first.
func (p *plannedWrites) add(name, content link.Digest) (isNew, sameContent bool) {
	const maxPlanned = 1_000_000 // some 35 MB
	shortName, shortContent := binary.BigEndian.Uint64(name[:]), binary.BigEndian.Uint64(content[:])
	p.mu.Lock()
	defer p.mu.Unlock()
	if first, seen := p.contents[shortName]; seen {
		return false, first == shortContent
	}
	if p.contents == nil {
		p.contents = map[uint64]uint64{}
	}
	if len(p.contents) < maxPlanned {
		p.contents[shortName] = shortContent
	}
	return true, true
}

// hasOther reports whether name has had a write with some other content.
func (p *plannedWrites) hasOther(name, content link.Digest) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	first, seen := p.contents[binary.BigEndian.Uint64(name[:])]
	return seen && first != binary.BigEndian.Uint64(content[:])
}

// recordCounts counts the tokens, domains and blocks, to keep each within its
// limit. It reads a kind from the store once, when the import first adds one.
type recordCounts struct {
	mu     sync.Mutex
	byKind map[string]int
}

// reserve counts one more record of a kind, or refuses it.
func (c *recordCounts) reserve(ctx context.Context, s store.RecordReader, kind string, limit int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKind == nil {
		c.byKind = map[string]int{}
	}
	if _, counted := c.byKind[kind]; !counted {
		all, err := s.Records(ctx, kind)
		if err != nil {
			return err
		}
		c.byKind[kind] = len(all)
	}
	if c.byKind[kind] >= limit {
		return link.Refuse(link.OverLimit, "", "the limit of %d %ss is reached", limit, kind)
	}
	c.byKind[kind]++
	return nil
}
