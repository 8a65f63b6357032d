package link

import (
	"encoding/hex"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The limits on the sets that are read whole.
const (
	MaxDomains = 10_000
	MaxBlocks  = 100_000
	MaxTokens  = 10_000
)

// Domain is a host with keys of its own. A removed one is remembered, so that
// its short URLs answer 410 rather than fall to the default domain's links.
type Domain struct {
	Host      string    `json:"host"`
	Removed   bool      `json:"removed,omitempty"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// Name is the domain's id in the store.
func (d Domain) Name() string { return d.Host }

// Block forbids the targets on a host and its subdomains, or those of them
// whose path starts with PathPrefix.
type Block struct {
	Host       string    `json:"host"`
	PathPrefix string    `json:"path_prefix,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	CreatedBy  string    `json:"created_by"`
	CreatedAt  time.Time `json:"created_at"`
}

// Name is the block's id. It follows from what is blocked, so that adding a
// block twice makes one.
func (b Block) Name() string {
	digest := DigestOf(b.Host, canonicalPath(b.PathPrefix))
	return hex.EncodeToString(digest[:8])
}

// canonicalPath undoes the spellings that most servers read as the same path.
func canonicalPath(path string) string {
	path = unescape(path)
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	return path
}

// place is what a block forbids, with a canonical path.
type place struct{ host, prefix string }

func (b Block) place() place { return place{b.Host, canonicalPath(b.PathPrefix)} }

// Rules is a snapshot of the domains and blocks. It never changes, so it is
// read without a lock. The zero Rules holds none.
type Rules struct {
	generation uint64
	domains    map[string]Domain
	blocks     map[place]Block
	places     map[string]place // by id
	longest    map[string]int   // by host: no prefix on it is longer
}

// NewRules returns a snapshot of the given domains and blocks.
func NewRules(domains []Domain, blocks []Block) *Rules { return new(Rules).With(domains, blocks, nil) }

// Generation tells snapshots apart, so that a verdict can be kept beside a link
// without keeping the snapshot alive.
func (r *Rules) Generation() uint64 { return r.generation }

// Counts gives the number of domains, removed ones included, and of blocks.
func (r *Rules) Counts() (domains, blocks int) { return len(r.domains), len(r.blocks) }

// Domain looks up a host that was ever added.
func (r *Rules) Domain(host string) (Domain, bool) {
	d, ok := r.domains[host]
	return d, ok
}

// Hosts lists the domains that are not removed, by name.
func (r *Rules) Hosts() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.domains)), func(host string) bool { return r.domains[host].Removed })
}

// Block finds a block that forbids target.
func (r *Rules) Block(target string) (Block, bool) {
	if len(r.blocks) == 0 {
		return Block{}, false
	}
	p := Split(target)
	for host := p.Host; host != ""; _, host, _ = strings.Cut(host, ".") {
		longest, listed := r.longest[host]
		if !listed {
			continue
		}
		// Trying each prefix of the path costs the same however many blocks share the host.
		path := canonicalPath(p.Path)
		for n := range min(longest, len(path)) + 1 {
			if b, ok := r.blocks[place{host, path[:n]}]; ok {
				return b, true
			}
		}
		// The prefix /a/ also covers /a itself.
		folder, _, _ := strings.Cut(path, "?")
		if b, ok := r.blocks[place{host, folder + "/"}]; ok {
			return b, true
		}
	}
	return Block{}, false
}

// State is what l does for a visitor at now.
func (r *Rules) State(l Link, now time.Time) State {
	if l.Deleted {
		return Deleted
	}
	if _, blocked := r.Block(l.URL); blocked {
		return Blocked
	}
	if r.domains[l.Domain].Removed {
		return Disabled
	}
	return l.State(now)
}

// With returns a snapshot with domains and blocks put in, and the blocks with
// the lifted ids taken out.
func (r *Rules) With(domains []Domain, blocks []Block, lifted []string) *Rules {
	next := &Rules{
		generation: rand.Uint64(),
		domains:    cloneOrMake(r.domains),
		blocks:     cloneOrMake(r.blocks),
		places:     cloneOrMake(r.places),
		longest:    cloneOrMake(r.longest),
	}
	for _, d := range domains {
		next.domains[d.Host] = d
	}
	for _, b := range blocks {
		at := b.place()
		next.blocks[at], next.places[b.Name()] = b, at
		next.longest[b.Host] = max(next.longest[b.Host], len(at.prefix))
	}
	for _, id := range lifted {
		delete(next.blocks, next.places[id])
		delete(next.places, id)
	}
	return next
}

func cloneOrMake[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return M{}
	}
	return maps.Clone(m)
}
