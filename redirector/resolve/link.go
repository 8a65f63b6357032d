package resolve

import (
	"sync/atomic"
	"unsafe"

	"billet/internal/link"
)

// Link is the part of a stored link on which a visitor's answer depends. A
// redirector caches hundreds of thousands, so the fields are ordered by size to
// leave no padding. It is safe for concurrent use once it is shared.
type Link struct {
	Target string
	// options is nil for a link that has none, as most do. It holds them all, so
	// a new field of link.Options reaches Decide with no change here.
	options *link.Options
	window  link.Window
	// lastBlockCheck caches whether Target is blocked. Its lowest bit is the answer,
	// and the other bits name the link.Site that gave it, so one atomic load reads both.
	lastBlockCheck atomic.Uint64

	status         int16
	forwardQuery   bool
	turnedOff      bool // deleted or disabled
	unknownOptions bool
	generatedKey   bool
}

// NewLink keeps what Decide needs of a stored link.
func NewLink(stored link.Link) Link {
	var options *link.Options
	if link.EncodeOptions(stored.Options) != "" {
		// This is a copy, since a pointer into stored would keep the whole link in memory.
		options = new(stored.Options)
	}
	return Link{
		Target:         stored.URL,
		options:        options,
		window:         stored.Window(),
		status:         int16(stored.Status),
		forwardQuery:   stored.ForwardQuery,
		turnedOff:      stored.Deleted || stored.Disabled != link.Enabled,
		unknownOptions: stored.UnknownOptions,
		generatedKey:   stored.Generated(),
	}
}

// IgnoresCase reports whether the link also answers to its key typed with capitals.
// Two generated keys can differ by case alone, so only a custom or imported key does.
func (l *Link) IgnoresCase() bool { return !l.generatedKey }

// ExtraBytes estimates the memory that the link's target and options take outside the struct.
func (l *Link) ExtraBytes() int {
	if l.options == nil {
		return len(l.Target)
	}
	// The JSON is about as long as the strings and slices that the options point to.
	return len(l.Target) + int(unsafe.Sizeof(*l.options)) + len(link.EncodeOptions(*l.options))
}

// blocked reports whether the site forbids the target. Finding out means parsing
// the target, so the result is remembered until the site changes.
func (l *Link) blocked(site *link.Site) bool {
	const blockedBit = 1
	generation := site.Generation() &^ blockedBit
	check := l.lastBlockCheck.Load()
	if check&^blockedBit != generation {
		check = generation
		if _, blocked := site.Block(l.Target); blocked {
			check |= blockedBit
		}
		l.lastBlockCheck.Store(check)
	}
	return check&blockedBit != 0
}
