package counting

import (
	"billet/internal/clicks"
)

// topLinks is the most clicked links of a total in an hour.
type topLinks struct {
	clicks clicks.NamedCounts
	cutoff int64 // a link needs more clicks than this to get in
}

// offer takes a link's running count, and returns by how many links the list grew.
func (t *topLinks) offer(name string, count int64) (growth int) {
	// Past the first few clicks, every eighth is enough for a ranking.
	if count <= t.cutoff || count > 64 && count%8 != 0 {
		return 0
	}
	if t.clicks == nil {
		t.clicks = clicks.NamedCounts{}
	}
	before := len(t.clicks)
	t.clicks[name] = count
	t.cutoff = max(t.cutoff, t.clicks.Trim(clicks.MaxShares))
	return len(t.clicks) - before
}
